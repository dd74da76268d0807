"""Filling one submission's folder: restore what is saved, ask for the rest, and save each row as it finishes."""

import platform
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import islice

import audioeval
from audioeval.items import Row
from audioeval.metrics.rules.errors import InputError, RunStopped
from audioeval.results import Throughput
from audioeval.runners.answering import Trial, answer, by_clips, stand_in
from audioeval.runners.backend import Backend, prepare
from audioeval.runners.options import Progress
from audioeval.runners.planning import Plan
from audioeval.runners.resuming import restore
from audioeval.runners.workers import Workers
from audioeval.submissions import store

# A model that fails on so many of its first items, and has answered none, will not answer the rest either.
_OPENING_ITEMS = 20


@dataclass(frozen=True)
class _Share:
    """What one worker is to ask, and where it starts from."""

    worker: int
    trials: list[Trial]
    done: int  # The saved rows that count towards its progress.
    has_answered: bool  # Whether the folder already holds a response.


@dataclass
class _Work:
    """What one worker did in this run, as opposed to what it found saved."""

    items: int = 0
    audio_s: float = 0.0
    seconds: float = 0.0


def fill(plan: Plan, backend: Backend, workers: Workers, progress: Progress | None) -> Throughput | None:
    """Answer the plan's trials that have no response yet. Returns the throughput, or None if nothing was answered."""
    workers.refuse_unlike(plan.record)
    with ExitStack() as stack:
        saved: dict[str, Row] = {}
        if workers.leads:
            stack.enter_context(store.locked(plan.folder))
            saved = restore(plan.folder, plan.record, plan.trials)
        failed = workers.gather({row_id: row.failed for row_id, row in saved.items()})[0]
        if not all(workers.gather((plan.folder / store.RECORD).is_file())):
            raise InputError(f"Not every worker can see {plan.folder}. Give --out a folder that all of them share.")
        pending = [trial for trial in plan.trials if trial.item.id in plan.wanted and failed.get(trial.item.id, True)]
        if not pending:
            return None
        # Items that failed before go last, so that they cannot hold up the others.
        pending.sort(key=lambda trial: trial.item.id in failed)
        # Each worker has about the same share, so the first one's progress stands for all.
        done = (len(plan.wanted) - len(pending)) // workers.count
        share = _Share(workers.index, workers.share(pending), done, has_answered=not all(failed.values()))
        throughput = _throughput(workers.gather(_work(plan, backend, share, progress)))
        if workers.leads:
            _finish(plan, backend, workers.count, throughput)
        return throughput


def _work(plan: Plan, backend: Backend, share: _Share, progress: Progress | None) -> _Work:
    trials, done = share.trials, share.done
    work, total = _Work(), done + len(trials)
    # The first that are asked, and not the first to come back: a refusal overtakes the answers in a batch.
    opening = set(islice((trial.item.id for group in by_clips(trials) for trial in group), _OPENING_ITEMS))

    def save(row: Row) -> None:
        nonlocal done
        append(row)
        if not row.failed:
            work.items += 1
            work.audio_s += row.duration_s or 0.0
        opening.discard(row.id)
        if not (opening or work.items or share.has_answered) and done + 1 < total:
            raise RunStopped(
                f"Stopped {plan.label}, since its first {_OPENING_ITEMS} items all failed. Item {row.id!r}: {row.error}"
            )
        done += 1
        if progress:
            progress(plan.label, done, total)

    if progress:
        progress(plan.label, done, total)
    if trials:
        prepare(backend, stand_in(trials[0], plan.record.settings))
    with store.journal(plan.folder, share.worker) as append:
        try:
            work.seconds = answer(backend, trials, plan.record.settings, save)
        except InputError as error:
            if not work.items:
                raise
            # The settings have worked, so it is a service that has failed.
            raise RunStopped(
                f"{error}\n{work.items:,} new responses are saved, and the same command resumes."
            ) from error
    return work


def _throughput(works: list[_Work]) -> Throughput | None:
    items, seconds = sum(work.items for work in works), max(work.seconds for work in works)
    if not items:
        return None
    audio_s = sum(work.audio_s for work in works)
    return {"items": items, "seconds": seconds, "items_per_s": items / seconds, "audio_s_per_s": audio_s / seconds}


def describe_software() -> dict[str, str]:
    return {"audioeval": audioeval.__version__, "python": platform.python_version(), "platform": platform.platform()}


def _finish(plan: Plan, backend: Backend, worker_count: int, throughput: Throughput | None) -> None:
    """Fold the journals into one file in the benchmark's order, the same however the run was split or interrupted."""
    saved = store.read_submission(plan.folder)
    rows = {row.id: row for row in saved.rows}
    store.write_rows(plan.folder, (rows[trial.item.id] for trial in plan.trials if trial.item.id in rows))
    if throughput:
        runtime = {**describe_software(), **backend.runtime(), "workers": worker_count, "throughput": throughput}
        store.write_record(plan.folder, replace(saved.record, runtime=runtime))
