"""Scores that this machine has computed, kept by content, so that a push need not rescore a whole dataset."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from audioeval.exporting.score_table import Run
from audioeval.metrics.rules.cache import cache_folder
from audioeval.publishing.package import code_digest
from audioeval.submissions.fetching import SUBMISSION_FILES
from audioeval.submissions.finding import control_folders
from audioeval.submissions.store import read_record, read_submission


def score_afresh(folder: Path) -> Run:
    run = Run.of(read_submission(folder))
    with suppress(OSError):  # Without the cache, a push is only slower.
        entry = _entry(folder)
        entry.parent.mkdir(parents=True, exist_ok=True)
        entry.write_text(json.dumps([run.result, run.needs_judge]))
    return run


def recall_or_score(folder: Path) -> Run:
    try:
        result, needs_judge = json.loads(_entry(folder).read_text())
    except (OSError, ValueError):
        return score_afresh(folder)
    return Run(read_record(folder), result, needs_judge)


def _entry(folder: Path) -> Path:
    digest = hashlib.sha256(code_digest().encode())
    for home in (folder, *control_folders(folder).values()):
        for path in (home / name for name in SUBMISSION_FILES):
            digest.update(hashlib.sha256(path.read_bytes()).digest() if path.is_file() else b"-")
    return cache_folder() / "card" / f"{digest.hexdigest()}.json"
