"""A submission as the file that MMAU's or MMAR's own scorer reads."""

import json
import logging
from typing import Any

from audioeval.items import Row
from audioeval.metrics.rules.errors import InputError
from audioeval.submissions.store import Submission

logger = logging.getLogger(__name__)

# The key under which each script looks for the response, and the groups that it cannot do without.
_SCRIPTS = {"mmau": ("model_output", ("task", "difficulty")), "mmar": ("answer_prediction", ("modality", "category"))}
AUTHORS_FORMATS = tuple(_SCRIPTS)


def authors_file(submission: Submission, format: str) -> str:
    """A JSON array for the format "mmau" or "mmar", with each item's raw response. Save it as NAME.json.

    The scripts leave an item without a response out of the total, and crash on null. So a failed item gets an empty
    response, and an unfinished run is refused. The text is ASCII, since they read it in the locale's encoding.
    """
    record, rows = submission.record, submission.rows
    if record.rules != format:
        raise InputError(f"--format {format} needs responses to {format}, but these answer {record.benchmark}.")
    if len(rows) < record.size:
        raise InputError(
            f"Only {len(rows):,} of {record.size:,} items have a row, and the authors' scorer would ignore the rest. "
            "Finish the run first."
        )
    if record.settings.repeats > 1:
        logger.warning(
            "The file has only the first of %d repeats, so its score is not their mean.", record.settings.repeats
        )
    return json.dumps([_entry(row, format) for row in rows], indent=2) + "\n"


def _entry(row: Row, format: str) -> dict[str, Any]:
    key, needed = _SCRIPTS[format]
    entry = {**row.groups, "id": row.id, "question": row.question, "choices": row.choices}
    if row.reference is None:  # MMAU's Space, which holds the withheld answers, reads another key than its script.
        return entry | {"model_prediction": row.text}
    if missing := [name for name in needed if name not in row.groups]:
        raise InputError(
            f"Item {row.id!r} has no {missing[0]}, which the authors' scorer needs. Use their question file as --data."
        )
    return entry | {"answer": row.reference, key: row.text}
