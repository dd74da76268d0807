"""Scores as the entries that the Hub reads from `.eval_results/*.yaml` in a model's repo."""

import logging
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

import yaml

from audioeval.benchmark import Benchmark
from audioeval.custom import CUSTOM
from audioeval.data.hub import check_repo_id
from audioeval.data.source import Source
from audioeval.exporting.score_table import Run
from audioeval.metrics.rules.errors import InputError
from audioeval.registry import get_benchmark, get_subset
from audioeval.submissions.privacy import Scrubber
from audioeval.submissions.record import RunRecord

logger = logging.getLogger(__name__)


def eval_results(runs: Sequence[Run], dataset: str | None = None, source_url: str | None = None) -> str:
    """An entry for each primary score and each of the authors'. `dataset` overrides the benchmark's own id."""
    from huggingface_hub import EvalResultEntry, eval_result_entries_to_yaml

    if dataset is not None:
        check_repo_id(dataset)
    if len(models := sorted({run.record.model for run in runs})) > 1:
        raise InputError(f"Entries go in one model's repo, and these are of {models!r:.200}. Choose one with --model.")
    entries, left_out, scrubber = [], [], Scrubber()
    for run in runs:
        home = dataset or _dataset_of(run.record)
        if (reason := _reason_against(run)) or home is None:
            reason = reason or "it is no single dataset on the Hub, so name one with --dataset OWNER/NAME"
            left_out.append(f"{run.name} on {run.record.benchmark} gets no entry: {reason}.")
            continue
        entries += [
            EvalResultEntry(
                dataset_id=home,
                # An entry has no field for the metric.
                task_id=re.sub(r"\W+", "_", "_".join(filter(None, (run.record.benchmark, run.record.variant, name)))),
                value=score["value"],
                dataset_revision=run.record.data.revisions.get(home),
                source_url=source_url,
                notes=f"audioeval, 95% interval [{score['low']:.4f}, {score['high']:.4f}], "
                + scrubber.setting(run.result["signature"]),
            )
            for name, score in run.result["scores"].items()
            if name in (run.result["primary"], f"official_{run.result['primary']}")
        ]
    if not entries:
        raise InputError(left_out[0])
    for message in left_out:
        logger.warning("%s", message)
    return yaml.safe_dump(eval_result_entries_to_yaml(entries), sort_keys=False, allow_unicode=True, width=1000)


def _dataset_of(record: RunRecord) -> str | None:
    """The dataset with the benchmark's questions. A run on a local copy does not record it, so the loader is asked."""
    if record.rules == CUSTOM.name:
        return next(iter(record.data.revisions), None)
    benchmark = get_benchmark(record.rules)
    homes = {subset: _first_opened(benchmark, subset) for subset in benchmark.subsets}
    # If a subset needs no dataset, the questions are ours. If "all" joins several datasets, none stands for it.
    if None in homes.values() or ("all" in homes and len(set(homes.values())) > 1):
        return None
    return homes[get_subset(benchmark, record.benchmark.partition(":")[2])]


class _Opened(Exception):
    pass


class _Probe(Source):
    def open(self, repo: str, revision: str | None = None) -> NoReturn:
        raise _Opened(repo)


def _first_opened(benchmark: Benchmark, subset: str) -> str | None:
    with suppress(InputError):  # A benchmark that is not on the Hub asks for --data.
        try:
            next(iter(benchmark.load(_Probe(subset))), None)
        except _Opened as opened:
            return opened.args[0]
    return None


def _reason_against(run: Run) -> str | None:
    """The Hub shows an entry as the model's score, and has no way to qualify one."""
    if not run.result["complete"]:
        return "it is partial"
    is_as_published = run.record.variant == run.record.settings.protocol
    return None if is_as_published else "it is a variant, and not the model as published"
