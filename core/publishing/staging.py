"""From local submissions to the tree that goes to the Hub: parsed, scrubbed and written afresh."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from audioeval.custom import CUSTOM
from audioeval.graded import grade
from audioeval.metrics.rules.errors import InputError
from audioeval.registry import get_benchmark
from audioeval.scoring import summarise
from audioeval.submissions import store
from audioeval.submissions.finding import read_controls, submission_folders
from audioeval.submissions.privacy import Scrubber
from audioeval.submissions.store import Submission


def gather(roots: Iterable[Path], scrubber: Scrubber) -> dict[str, Submission]:
    """The scrubbed submissions under `roots` and their control runs, by their folder on the Hub."""
    found: dict[str, Submission] = {}
    origins: dict[str, Path | None] = {}
    for root in roots:
        mains = [store.read_submission(folder) for folder in submission_folders(root)]
        parts = [part for main in mains if main.rows for part in (main, *read_controls(main)) if part.rows]
        if not parts:
            problem = "holds no submission with responses" if root.exists() else "does not exist"
            raise InputError(
                f"{root} {problem}. Give the --out folder of `audioeval run`, "
                "or make one from a file with `audioeval score FILE --out DIR`."
            )
        for part in parts:
            clean = scrubber.submission(part)
            place = clean.record.folder
            if found.setdefault(place, clean) != clean:
                raise InputError(f"{origins[place]} and {part.folder} would both be {place} on the Hub. Push one.")
            origins[place] = part.folder
    return found


def gated_benchmarks(submissions: Iterable[Submission]) -> list[str]:
    names = {submission.record.rules for submission in submissions} - {CUSTOM.name}
    return [name for name in sorted(names) if get_benchmark(name).gated]


def refuse_gated(repo: str, gated: Sequence[str], is_public: bool) -> None:
    if gated and is_public:
        raise InputError(
            f"{gated[0]} is gated, and its rows hold its questions and answers, so they cannot go to {repo} in public. "
            "Use a private repo, or leave that benchmark out."
        )


def write_staged(folder: Path, submission: Submission) -> None:
    """Each row also names its model and variant, which `load_dataset` cannot tell from the folder."""
    record = submission.record
    folder.mkdir(parents=True, exist_ok=True)
    store.write_record(folder, record)
    store.write_rows(folder, submission.rows)
    store.write_verdicts(folder, submission.verdicts)
    opening = json.dumps({"model": record.model, "variant": record.variant}, separators=(",", ":"))[:-1].encode()
    lines = (folder / store.PREDICTIONS).read_bytes().splitlines(keepends=True)
    (folder / store.PREDICTIONS).write_bytes(b"".join(opening + b"," + line[1:] for line in lines))


def what_is_lost(held: Submission, new: Submission) -> str | None:
    """What the Hub's submission has and the new one lacks, if anything."""
    theirs, ours = (sum(not row.failed for row in run.rows) * run.record.settings.repeats for run in (held, new))
    if held.record.model != new.record.model:
        return f"the responses of another model, {held.record.model!r:.80}"
    if theirs > ours:
        return f"{theirs:,} responses, and this run has {ours:,}"
    if held.record.judge and not new.record.judge:
        return "a judge's verdicts, and this run has none"
    if held != new and not summarise(grade(new))["complete"] and summarise(grade(held))["complete"]:
        return "a complete run, and this one is partial"
    if others := _questions(held) - _questions(new):
        return f"responses to {len(others):,} questions that this run lacks"
    return None


def _questions(submission: Submission) -> set[tuple[str, str]]:
    """Two tables or files can share a name, and so a folder."""
    return {(row.id, row.question) for row in submission.rows if not row.failed}
