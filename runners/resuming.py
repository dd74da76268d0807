"""Deciding which saved responses still hold, without ever discarding one."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from audioeval.items import Row
from audioeval.metrics.rules.errors import InputError
from audioeval.runners.answering import Trial, audio_hash, by_clips
from audioeval.runners.prefetch import prefetch
from audioeval.submissions import store
from audioeval.submissions.record import RunRecord, first_difference

logger = logging.getLogger(__name__)


def continued_record(folder: Path, record: RunRecord) -> RunRecord:
    """The record for running `record` in `folder`. Responses saved there under other settings refuse the run."""
    if not store.has_record(folder):
        return record
    saved = store.read_record(folder)
    before, now = saved.response_inputs(), record.response_inputs()
    if (changed := first_difference(before, now)) is None:
        # A sample taken after a larger run leaves that run whole.
        limit = saved.limit and record.limit and max(saved.limit, record.limit)
        return replace(record, limit=limit, judge=saved.judge, judge_all=saved.judge_all, runtime=saved.runtime)
    if all(row.failed for row in store.read_submission(folder).rows) and not store.read_superseded(folder):
        return record
    raise InputError(
        f"{folder} holds responses made with {changed} = {before.get(changed)!r:.80}, but this run has "
        f"{now.get(changed)!r:.80}. Choose another --out or --name, or delete that folder."
    )


def restore(folder: Path, record: RunRecord, trials: Sequence[Trial]) -> dict[str, Row]:
    """Leave in the folder just the saved rows that answer `trials`, and return them by id.

    A response holds while its id, prompt and audio content are the same. Its reference and groups are brought up to
    date. The others move to the superseded file, from which they return if the data does.
    """
    planned, record = record, continued_record(folder, record)  # Another run may have used the folder meanwhile.
    if record.limit != planned.limit:
        raise InputError(f"Another run has taken more items in {folder} since this one began. Run the command again.")
    current = store.read_submission(folder).rows if (folder / store.RECORD).exists() else []
    saved = {
        (row.id, row.prompt, row.audio_hash): row
        for row in [*store.read_superseded(folder), *current]
        if not row.failed
    }
    saved_ids = {row.id for row in saved.values()}
    groups = by_clips([trial for trial in trials if trial.item.id in saved_ids])
    kept, unused = {}, dict(saved)
    for group, content in zip(groups, prefetch(audio_hash, (group[0].clips for group in groups)), strict=True):
        for trial in group:
            if row := unused.pop((trial.item.id, trial.prompt, content), None):
                kept[row.id] = row
    if displaced := sum((row.id, row.prompt, row.audio_hash) in unused for row in current):
        logger.warning(
            "%d saved responses do not match this data. They are kept in %s.", displaced, folder / store.SUPERSEDED
        )
    if unused:
        # Rows that are about to move back must be somewhere on disk at every moment.
        store.write_superseded(folder, saved.values())
    held = {row.id: row for row in current if row.failed} | kept
    rows = {trial.item.id: held[trial.item.id].answering(trial.item) for trial in trials if trial.item.id in held}
    store.write_record(folder, record)
    store.write_rows(folder, rows.values())
    store.write_superseded(folder, unused.values())
    return rows
