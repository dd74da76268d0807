"""Opening whatever holds responses: a submission, a tree of them, a results dataset, or a file of predictions."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from audioeval.collector import collector_paused
from audioeval.importing import import_predictions
from audioeval.loading import ColumnNames, PathLike, resolve_benchmark, trust_task
from audioeval.metrics.rules.errors import InputError
from audioeval.registry import SUITES, find_benchmark
from audioeval.submissions.fetching import local_or_fetched
from audioeval.submissions.finding import submission_folders
from audioeval.submissions.record import RunRecord
from audioeval.submissions.store import PREDICTIONS, RECORD, Submission, read_record, read_submission
from audioeval.tasks.finding import task_file


@collector_paused()
def open_submissions(
    path: PathLike,
    benchmark: str | None = None,
    data: PathLike | None = None,
    model: str | None = None,
    columns: ColumnNames | None = None,
    kind: str | None = None,
) -> list[Submission]:
    """For a file, `benchmark` and `model` say what it holds. In a tree they choose among its submissions."""
    place = local_or_fetched(path)
    if place.name in (RECORD, PREDICTIONS) and (place.parent / RECORD).is_file():
        place = place.parent
    if place.is_file():
        submission = import_predictions(place, benchmark, data, columns, kind)
        return [replace(submission, record=replace(submission.record, model=model)) if model else submission]
    if not place.is_dir():
        raise InputError(
            f"{path} does not exist. Give a submission's folder, a folder of them, or a file of predictions."
        )
    if kind is not None:
        raise InputError("--kind is for a file of predictions. A submission's rows state their own kinds.")
    wanted = None if benchmark is None else _chooser(benchmark)
    records = {folder: read_record(folder) for folder in submission_folders(place)}
    if not records:
        raise InputError(
            f"{path} holds no submission: no folder in it has a {RECORD}. For a file of predictions, name the file."
        )
    chosen = [
        folder
        for folder, record in records.items()
        if model in (None, record.model, record.folder.partition("/")[0]) and (wanted is None or wanted(record))
    ]
    if not chosen:
        held = sorted({f"{record.model} on {record.benchmark}" for record in records.values()})
        raise InputError(
            f"{path} holds nothing of {model or 'any model'} on {benchmark or 'any benchmark'}. It has {held!r:.300}."
        )
    return [read_submission(folder) for folder in chosen]


def _chooser(benchmark: str) -> Callable[[RunRecord], bool]:
    """Whether a run is of `benchmark`, written as for `run`. A declared benchmark's bare name takes in its subsets."""
    if task_file(benchmark):
        names = [trust_task(benchmark)]
    elif benchmark in SUITES:
        names = list(SUITES[benchmark])
    elif Path(benchmark).expanduser().is_file() or (":" in benchmark and find_benchmark(benchmark.partition(":")[0])):
        names = [benchmark, resolve_benchmark(benchmark)[0]]
    else:
        return lambda record: benchmark in (record.benchmark, record.rules)
    return lambda record: record.benchmark in names
