"""`export`: saved responses in one of the formats that others take."""

import logging
import os
from collections.abc import Sequence

from audioeval.exporting.authors import AUTHORS_FORMATS, authors_file
from audioeval.exporting.eval_results import eval_results
from audioeval.exporting.score_table import Run, score_table
from audioeval.exporting.tables import as_csv, as_latex, as_markdown
from audioeval.loading import ColumnNames, PathLike
from audioeval.metrics.rules.errors import InputError
from audioeval.metrics.rules.inputs import check_setting
from audioeval.opening import open_submissions
from audioeval.submissions.fetching import named_repo
from audioeval.submissions.store import Submission

logger = logging.getLogger(__name__)

_TABLES = {"csv": as_csv, "markdown": as_markdown, "latex": as_latex}
FORMATS = (*_TABLES, "eval-results", *AUTHORS_FORMATS)


def export(
    path: PathLike | Sequence[PathLike],
    format: str,
    *,
    benchmark: str | None = None,
    model: str | None = None,
    data: PathLike | None = None,
    columns: ColumnNames | None = None,
    dataset: str | None = None,
) -> str:
    """The text of the file. `path`, of which there may be several, and the keywords are those of `score`."""
    check_setting("format", format, FORMATS)
    if dataset is not None and format != "eval-results":
        raise InputError("--dataset is only for --format eval-results.")
    paths = [path] if isinstance(path, str | os.PathLike) else path
    submissions = [found for each in paths for found in open_submissions(each, benchmark, data, model, columns)]
    if format in AUTHORS_FORMATS:
        return authors_file(_only_one(submissions, format), format)
    runs = [Run.of(submission) for submission in submissions]
    if format in _TABLES:
        for run in (run for run in runs if run.score is None):
            logger.warning("%s has no score on %s. %s", run.name, run.record.benchmark, " ".join(run.result["notes"]))
        return _TABLES[format](score_table(runs))
    return eval_results(runs, dataset, _source_url(paths[0]) if len(paths) == 1 else None)


def _only_one(submissions: Sequence[Submission], rules: str) -> Submission:
    fitting = [submission for submission in submissions if submission.record.rules == rules] or submissions
    if len(fitting) > 1:
        held = [submission.record.folder for submission in fitting]
        raise InputError(f"--format {rules} takes one run on {rules}, and these are {held!r:.300}. Give one's folder.")
    return fitting[0]


def _source_url(path: PathLike) -> str | None:
    from huggingface_hub import constants

    named = named_repo(path)
    return None if named is None else f"{constants.ENDPOINT}/datasets/{named[0]}"
