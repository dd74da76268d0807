"""Reading and writing a submission's folder, so that an interruption at any moment loses no finished row."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from audioeval import limits
from audioeval.data.tables import read_json
from audioeval.items import Row
from audioeval.metrics.rules.errors import InputError
from audioeval.submissions.record import FORMAT_VERSION, RunRecord
from audioeval.submissions.repeats import later_repeats

RECORD = "run.json"
PREDICTIONS = "predictions.jsonl"
VERDICTS = "verdicts.jsonl"
SCORES = "scores.json"
SUPERSEDED = "superseded.jsonl"
UNNAMED_JUDGE = "unnamed"
_JOURNALS = "predictions.worker*.jsonl"
_MOST_DETAILS_BYTES = limits.MOST_SAVED_ROW_BYTES // 4  # Repeats may take half of a row, and its texts the rest.


@dataclass(frozen=True)
class _Verdict:
    judge: str
    prompt_hash: str
    reply: str


_RECORD, _ROW, _VERDICT = TypeAdapter(RunRecord), TypeAdapter(Row), TypeAdapter(_Verdict)
_DETAILS = TypeAdapter(dict[str, Any])
Line = TypeVar("Line")
VerdictsByJudge = dict[str, dict[str, str]]


@dataclass
class Submission:
    """One model's rows on one benchmark. `verdicts` has each judge's replies by prompt hash."""

    record: RunRecord
    rows: list[Row]
    verdicts: VerdictsByJudge = field(default_factory=dict)
    folder: Path | None = None


def has_record(folder: Path) -> bool:
    """Whether a folder that is to be written holds a run. Predictions without a record are refused."""
    # Looked for in the opposite order to their writing, since another worker may be writing them now.
    has_predictions = (folder / PREDICTIONS).exists()
    if (folder / RECORD).exists():
        return True
    if has_predictions:
        raise InputError(f"{folder} holds predictions but no {RECORD}. Choose another --out, or move them.")
    return False


def read_record(folder: Path) -> RunRecord:
    path = folder / RECORD
    content = read_json(path)
    version = content.get("format_version") if isinstance(content, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, but this audioeval reads up to {FORMAT_VERSION}. Upgrade audioeval."
        )
    if version != FORMAT_VERSION:
        raise InputError(f"{path} is not an audioeval run record: it has no valid format_version.")
    try:
        return _RECORD.validate_python(content)
    except ValidationError as error:
        raise InputError(f"{path} is damaged: {_first_problem(error)}.") from None


def read_submission(folder: Path) -> Submission:
    """Open a folder, finished or not. Of several rows with one id, the latest counts."""
    record = read_record(folder)
    paths = [folder / PREDICTIONS, *sorted(folder.glob(_JOURNALS))]
    rows = {row.id: row for path in paths for row in _read_lines(path, _ROW)}
    limits.check_rows(folder, len(rows))
    return Submission(record, list(rows.values()), read_verdicts(folder), folder)


def read_verdicts(folder: Path) -> VerdictsByJudge:
    verdicts: VerdictsByJudge = {}
    for verdict in _read_lines(folder / VERDICTS, _VERDICT):
        verdicts.setdefault(verdict.judge, {})[verdict.prompt_hash] = verdict.reply
    return verdicts


def merge_verdicts(earlier: VerdictsByJudge, later: VerdictsByJudge) -> VerdictsByJudge:
    """Nothing says that two unnamed judges are the same one, so their verdicts are never mixed."""
    return earlier | {
        judge: ({} if judge == UNNAMED_JUDGE else earlier.get(judge, {})) | replies for judge, replies in later.items()
    }


def read_superseded(folder: Path) -> list[Row]:
    """Responses to questions or audio that the data no longer has, kept in case it has them again."""
    return list(_read_lines(folder / SUPERSEDED, _ROW))


def write_superseded(folder: Path, rows: Iterable[Row]) -> None:
    _replace_or_remove(folder / SUPERSEDED, [_ROW.dump_json(row) for row in rows])


def write_record(folder: Path, record: RunRecord) -> None:
    _replace(folder / RECORD, [_RECORD.dump_json(record, indent=2)])


def write_rows(folder: Path, rows: Iterable[Row]) -> None:
    """Make `rows` the folder's only rows. Call it only with the journals' rows among them."""
    _replace(folder / PREDICTIONS, map(_ROW.dump_json, rows))
    for path in [*folder.glob(_JOURNALS), folder / SCORES]:
        path.unlink(missing_ok=True)


def write_verdicts(folder: Path, verdicts: VerdictsByJudge) -> None:
    lines = [
        _VERDICT.dump_json(_Verdict(judge, prompt_hash, storable(reply)))
        for judge, replies in sorted(verdicts.items())
        for prompt_hash, reply in sorted(replies.items())
    ]
    _replace_or_remove(folder / VERDICTS, lines)


def write_scores(folder: Path, result: object) -> None:
    _replace(folder / SCORES, [json.dumps(result, indent=2).encode()])


def storable(text: str) -> str:
    """The text with any lone surrogate replaced, since UTF-8 cannot hold one."""
    return text.encode(errors="replace").decode()


def details_fault(details: Mapping[str, Any]) -> str | None:
    """Why a row with these details could not be saved and read back, if so. One such row would block its folder."""
    if not details:
        return None
    try:
        size = len(_DETAILS.dump_json(dict(details)))
        limits.check_nesting("details", [details])
    except (InputError, ValueError):
        return f"the reply's details are not JSON values in valid Unicode, at most {limits.MOST_LEVELS} levels deep"
    if size > _MOST_DETAILS_BYTES:
        return f"the reply's details take {size / 1e6:.3g} MB, and the limit is {_MOST_DETAILS_BYTES / 1e6:g} MB"
    return None


@contextmanager
def journal(folder: Path, worker: int) -> Iterator[Callable[[Row], None]]:
    """Give a function that saves one row at once. Each worker has its own file, which `write_rows` folds in."""
    with (folder / _JOURNALS.replace("*", str(worker))).open("ab") as file:

        def append(row: Row) -> None:
            file.write(_ROW.dump_json(row) + b"\n")
            file.flush()

        yield append


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other writers out of the folder. The system releases the lock when its process dies."""
    from filelock import FileLock, Timeout

    try:
        folder.mkdir(parents=True, exist_ok=True)
        held = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another run is writing to {folder}. Wait for it to end, or choose another --out.") from None
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}. Choose another --out.") from error
    with held:
        yield


def _read_lines(path: Path, adapter: TypeAdapter[Line]) -> Iterator[Line]:
    if not path.is_file():
        return
    limits.check_bytes(path, path.stat().st_size)
    with path.open("rb") as file:
        for number, line in enumerate(iter(lambda: file.readline(limits.MOST_SAVED_ROW_BYTES + 1), b""), start=1):
            limits.check_rows(path, number)
            if len(line) > limits.MOST_SAVED_ROW_BYTES:
                raise InputError(
                    f"{path}, line {number}, is longer than the limit of {limits.MOST_SAVED_ROW_BYTES / 1e6:g} MB."
                )
            try:
                yield _within_limits(adapter.validate_json(line.removeprefix(b"\xef\xbb\xbf")), path, number)
            except ValidationError as error:
                # A line with no end was being written when its process was killed.
                if line.strip() and line.endswith(b"\n"):
                    raise InputError(
                        f"{path}, line {number}, is damaged: {_first_problem(error)}. Mend or delete that line."
                    ) from None


def _within_limits(line: Line, path: Path, number: int) -> Line:
    if isinstance(line, Row):
        for response in (line.response, *(repeat["response"] for repeat in later_repeats(line))):
            if fault := limits.response_fault(response):
                raise InputError(f"{path}, line {number}: {fault}.")
        if line.meta or line.details:
            limits.check_nesting(f"{path}, line {number},", [line.meta, line.details])
    return line


def _first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    return " ".join([*map(str, problem["loc"]), problem["msg"].lower()])


def _replace_or_remove(path: Path, lines: list[bytes]) -> None:
    if lines:
        _replace(path, lines)
    else:
        path.unlink(missing_ok=True)


def _replace(path: Path, lines: Iterable[bytes]) -> None:
    """Write beside the file and rename, so that it is always either wholly old or wholly new."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.writelines(line + b"\n" for line in lines)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
