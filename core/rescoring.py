"""`score`: results from saved responses, and saving what a judge adds to them."""

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from audioeval.collector import collector_paused
from audioeval.graded import Graded, grade
from audioeval.grading import JudgeLike, Judging, make_judging
from audioeval.inspecting import Filter, shown_items
from audioeval.loading import ColumnNames, PathLike
from audioeval.metrics.rules.errors import InputError
from audioeval.opening import open_submissions
from audioeval.results import Result, Results
from audioeval.scoring import summarise
from audioeval.submissions import store
from audioeval.submissions.fetching import is_fetched, named_repo
from audioeval.submissions.finding import read_controls
from audioeval.submissions.repeats import later_repeats
from audioeval.submissions.store import Submission


def score(
    path: PathLike,
    benchmark: str | None = None,
    *,
    data: PathLike | None = None,
    judge: JudgeLike | None = None,
    judge_all: bool = False,
    model: str | None = None,
    out: PathLike | None = None,
    columns: ColumnNames | None = None,
    kind: str | None = None,
    show: Filter | None = None,
) -> Results:
    """Score a submission, a tree of them, a results dataset or a file of predictions.

    It needs neither audio nor torch.
    A judge's verdicts are saved in a local submission. With `out`, a copy of the submission is saved under that folder.
    `show` adds the "unparsed", "wrong", "disputed" or "errors" items to each result.
    """
    judging = make_judging(judge, judge_all)
    # A judge's client or model does leave cycles behind.
    with nullcontext() if judging else collector_paused():
        return Results(
            _result(submission, judging, out, show, in_hub_cache=out is None and bool(named_repo(path)))
            for submission in open_submissions(path, benchmark, data, model, columns, kind)
        )


def _result(
    submission: Submission, judging: Judging | None, out: PathLike | None, show: Filter | None, in_hub_cache: bool
) -> Result:
    graded = grade(submission, judging, read_controls(submission))
    if out is not None or judging is not None:
        for control in graded.controls.values():
            _summarise_and_keep(control, out, is_judged=judging is not None)
    result = _summarise_and_keep(graded, out, is_judged=judging is not None)
    if in_hub_cache:
        result.pop("folder", None)
        if judging and graded.record.judge:
            result["notes"].append("A fetched dataset is never written to. Add --out DIR to keep new verdicts.")
    if show:
        result["items"] = shown_items(graded, show)
    return result


def _summarise_and_keep(graded: Graded, out: PathLike | None, is_judged: bool) -> Result:
    """Save a copy under `out`, or else a judge's verdicts where the submission is."""
    if out is not None:
        return _save_copy(graded, Path(out).expanduser() / graded.record.folder)
    result, folder = summarise(graded), graded.submission.folder
    if is_judged and folder is not None and not is_fetched(folder):
        with store.locked(folder):
            save_grades(graded, result)
    return result


def save_grades(graded: Graded, result: Result) -> None:
    """Write the verdicts and the scores into the submission's folder, whose lock the caller holds."""
    folder = graded.submission.folder
    assert folder is not None
    # Another judge may have finished here since the submission was read.
    store.write_verdicts(folder, store.merge_verdicts(store.read_verdicts(folder), graded.submission.verdicts))
    store.write_record(
        folder, replace(store.read_record(folder), judge=graded.record.judge, judge_all=graded.record.judge_all)
    )
    store.write_scores(folder, {key: value for key, value in result.items() if key != "folder"})


def _responses(submission: Submission) -> set[tuple[str, int, str | None]]:
    return {
        (row.id, repeat, response)
        for row in submission.rows
        if not row.failed
        for repeat, response in enumerate([row.response, *(later["response"] for later in later_repeats(row))])
    }


def _check_replaceable(folder: Path, submission: Submission) -> None:
    """Refuse a folder in which a copy of `submission` would replace responses, or the record of how they were made."""
    if store.has_record(folder):
        saved = store.read_submission(folder)
        is_alike = saved.record.response_inputs() == submission.record.response_inputs()
        if not _responses(saved) <= (_responses(submission) if is_alike else set()):
            raise InputError(f"{folder} already holds other responses. Choose another --out or --model.")


def _save_copy(graded: Graded, folder: Path) -> Result:
    with store.locked(folder):
        _check_replaceable(folder, graded.submission)
        store.write_record(folder, graded.record)
        store.write_rows(folder, graded.rows)
        graded.submission.folder = folder
        result = summarise(graded)
        save_grades(graded, result)
    return result
