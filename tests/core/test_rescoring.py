"""What `score` saves, and what it must leave as it is."""

from dataclasses import replace

import pytest

from audioeval import InputError, score
from audioeval.submissions import store
from support.judges import judge_by
from support.submissions import choice_rows, save_run


def verdict_counts(folder):
    return {judge: len(replies) for judge, replies in store.read_submission(folder).verdicts.items()}


@pytest.fixture
def folder(tmp_path):
    """A run with one unparsed response, and two others that differ."""
    *rows, last = choice_rows(5)
    return save_run(tmp_path / "run", "m", [*rows, replace(last, response="hmm")])


def test_two_judges_at_once_keep_each_others_verdicts(folder):
    def slow(prompt):
        score(folder, judge=judge_by(name="quick"))
        return "A"

    score(folder, judge=judge_by(slow, "slow"))
    assert verdict_counts(folder) == {"quick": 1, "slow": 1}


@pytest.mark.parametrize(("name", "kept"), [("fair", {"fair": 3}), (None, {"unnamed": 1})])
def test_a_copy_keeps_the_earlier_verdicts_of_a_named_judge(folder, tmp_path, name, kept):
    score(folder, judge=judge_by(name=name), judge_all=True, out=tmp_path / "copy")
    [result] = score(folder, judge=judge_by(name=name), out=tmp_path / "copy")
    assert verdict_counts(tmp_path / result["folder"]) == kept


def test_a_copy_is_brought_up_to_date_once_its_failed_items_are_answered(tmp_path):
    first, *rows = choice_rows(5)
    for row in (replace(first, response=None), first):
        [result] = score(save_run(tmp_path / "run", "m", [row, *rows]), out=tmp_path / "copy")
    assert result["complete"] and score(tmp_path / "copy")[0]["complete"]


def test_a_copy_never_replaces_predictions_that_are_no_submission(folder, tmp_path):
    theirs = tmp_path / "copy/m/animals/predictions.jsonl"
    theirs.parent.mkdir(parents=True)
    theirs.write_text("another tool's\n")
    with pytest.raises(InputError, match=r"holds predictions but no run\.json"):
        score(folder, out=tmp_path / "copy")
    assert theirs.read_text() == "another tool's\n"


def test_a_copy_never_replaces_a_run_of_other_settings_that_answered_alike(tmp_path):
    saved = save_run(tmp_path / "saved", "m", choice_rows(5), settings={"system": "Listen."})
    with pytest.raises(InputError, match="already holds other responses"):
        score(save_run(tmp_path / "run", "m", choice_rows(5)), out=tmp_path / "saved")
    assert store.read_record(saved).settings.system == "Listen."


@pytest.mark.parametrize("edit", [{"reference": "B"}, {"kind": "yes_no", "choices": (), "reference": "Yes"}])
def test_a_reference_that_was_edited_into_no_answer_is_named(edit, tmp_path):
    with pytest.raises(InputError, match=r"item 'q0': its answer '\w+' is not one of"):
        score(save_run(tmp_path, "m", choice_rows(5, **edit)))
