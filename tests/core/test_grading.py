"""What the rules make of rows that have no response."""

import pytest

from audioeval.grading import grade_by_kind
from support.grading import make_row, values


@pytest.mark.parametrize("meta", [{}, {"normalised": True}])
@pytest.mark.parametrize(("response", "earned"), [("", 1), (None, 0)])
def test_a_failed_item_is_no_transcript_of_silence(meta, response, earned):
    found = values(grade_by_kind([make_row(0, "", response, "transcription", meta=meta)], None))
    assert (found["war"], found["mean_war"]) == (earned, earned)
