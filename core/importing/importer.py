"""Deciding what a file of predictions is, and what to score it against."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from audioeval.benchmark import LoadedBenchmark
from audioeval.custom import CUSTOM, local_clip, read_own_table
from audioeval.data.cells import column_key
from audioeval.data.columns import NO_COLUMN, find_columns, headers_for, unwrapped
from audioeval.data.kinds import KINDS, named_kind
from audioeval.data.records import RecordReader
from audioeval.data.tables import SUFFIXES, Table, read_table, table_stem, table_suffix
from audioeval.importing import air_bench, au_harness, audiobench, lmms_eval, mmau, plain, sakura
from audioeval.importing.joining import as_shown, matched_by_clip, matched_by_id
from audioeval.importing.log import Log
from audioeval.importing.own_items import load_items, read_items, without_questions
from audioeval.importing.responses import prompts_by_id, responses_by_id
from audioeval.items import Item, Kind, Row
from audioeval.loading import ColumnNames, PathLike, load_benchmark, resolve_benchmark
from audioeval.metrics.rules.errors import InputError
from audioeval.registry import find_benchmark
from audioeval.submissions.record import RunRecord, Settings
from audioeval.submissions.store import Submission, storable

_FORMATS = (lmms_eval, audiobench, au_harness, sakura, air_bench, mmau)


def import_predictions(
    path: Path,
    benchmark: str | None = None,
    data: PathLike | None = None,
    columns: ColumnNames | None = None,
    kind: str | None = None,
) -> Submission:
    """Rows that hold their own references are scored against those. Others are joined to `benchmark`.

    `kind` is that of every question, for a file or a table that does not make it evident.
    """
    if kind is not None and named_kind(kind) is None:
        raise InputError(f"Unknown --kind {kind!r}. Choose from {', '.join(KINDS)}.")
    stated, columns = named_kind(kind or ""), dict(columns or {})
    log = _read_log(path, columns)
    name = benchmark or log.benchmark
    if name is not None and table_suffix(Path(name)) in SUFFIXES and Path(name).expanduser().is_file():
        loaded = _own_table(name, _held_by(log.table, columns, held=False), columns, stated)
        return _joined(path, log, _reader(path, log.table, _held_by(log.table, columns)), loaded)
    if name is None:
        return _alone(path, log, _reader(path, log.table, columns, stated or log.kind, alone=True), None)
    if stated:
        raise InputError(f"{name} knows the kinds of its questions. Leave out --kind.")
    reader = _reader(path, log.table, columns, log.kind)
    if _stands_alone(log, reader, name):
        alone = _alone(path, log, reader, name)
        # A known release needs no checking, and may well be another than the one that --data holds.
        if data is None or alone.record.data.version or not _can_join(log, reader):
            return alone
    _check_joinable(log, reader, name)
    return _joined(path, log, reader, load_benchmark(name, data))


def _read_log(path: Path, columns: ColumnNames) -> Log:
    table = read_table(path, [*headers_for(columns), *au_harness.COLUMNS])
    logs = (tool.read(path, table) for tool in _FORMATS)
    return next(filter(None, logs), None) or plain.read(path, unwrapped(table), headers_for(columns))


def _reader(
    path: Path, table: Table, chosen: ColumnNames, kind: Kind | None = None, alone: bool = False
) -> RecordReader:
    """No audio is read, so no span of it matters."""
    columns = find_columns(table, ["response"], {**chosen, "start_s": NO_COLUMN, "end_s": NO_COLUMN})
    if alone:
        table, columns, kind = without_questions(table, columns, kind)
    return RecordReader(table, columns, partial(local_clip, path.parent.absolute()), kind)


def _stands_alone(log: Log, reader: RecordReader, name: str) -> bool:
    _, benchmark, _ = resolve_benchmark(name)
    roles = {*reader.columns.roles, *(["choices"] if reader.columns.options else [])}
    if log.benchmark is not None and log.benchmark.partition(":")[0] == benchmark.name:
        return log.is_question_file or "answer" in roles
    return bool(benchmark.standalone_roles) and roles.issuperset(benchmark.standalone_roles)


def _alone(path: Path, log: Log, reader: RecordReader, name: str | None) -> Submission:
    if name is not None:
        label, benchmark, subset = resolve_benchmark(name)
    else:
        label, benchmark, subset = storable(log.dataset or "custom"), CUSTOM, "all"
        label = f"custom-{label}" if find_benchmark(label.partition(":")[0]) else label
    if "answer" not in reader.columns.roles and not log.is_question_file:
        raise InputError(f"{path} has no answers to score against. Pass --benchmark NAME, or --column answer=NAME.")
    ids = reader.ids()
    responses = responses_by_id(reader, ids)
    if log.is_question_file:
        loaded = load_items(path, label, benchmark, subset)
    else:
        loaded = read_items(reader, label, benchmark, subset)
    return _submission(path, log, loaded, loaded.items, responses, prompts_by_id(reader, ids))


def _can_join(log: Log, reader: RecordReader) -> bool:
    return _has_ids(log, reader) or "audio" in reader.columns.roles


def _has_ids(log: Log, reader: RecordReader) -> bool:
    return log.has_ids and "id" in reader.columns.roles


def _check_joinable(log: Log, reader: RecordReader, name: str) -> None:
    if not _can_join(log, reader):
        own = "Leave out --benchmark to use its own answers" if "answer" in reader.columns.roles else "Add the ids"
        raise InputError(
            f"{log.table.name} has no id column to match its rows to {name} by, and their order is never trusted. "
            f"{own}, or pass --column id=NAME."
        )


def _joined(path: Path, log: Log, reader: RecordReader, loaded: LoadedBenchmark) -> Submission:
    _check_joinable(log, reader, loaded.name)
    if _has_ids(log, reader):
        reader, matched = matched_by_id(reader, loaded)
    else:
        matched = matched_by_clip(reader, loaded)
    ids = [item.id for item in matched]
    responses = responses_by_id(reader, ids)
    shown = as_shown(reader, matched, loaded.name)
    shuffle = any(theirs.choices != ours.choices for theirs, ours in zip(shown, matched, strict=True))
    by_id = dict(zip(ids, shown, strict=True))
    items = [item for ours in loaded if (item := by_id.get(ours.id))]
    # Beside the benchmark's own text, a tool's normalised responses need our normaliser like any others.
    submission = _submission(path, replace(log, meta={}), loaded, items, responses, prompts_by_id(reader, ids))
    return replace(submission, record=replace(submission.record, settings=Settings(shuffle=shuffle)))


def _own_table(name: str, needed: ColumnNames, columns: ColumnNames, kind: Kind | None) -> LoadedBenchmark:
    """A user's table, which needs no audio or questions to be scored against. It must have the `needed` columns."""
    path = Path(name).expanduser()
    table = read_own_table(path, columns)
    chosen = {**needed, **_held_by(table, columns), "response": NO_COLUMN}
    table, found, kind = without_questions(table, find_columns(table, ["answer"], chosen), kind)
    reader = RecordReader(table, found, partial(local_clip, path.parent.absolute()), kind)
    return read_items(reader, *resolve_benchmark(name))


def _held_by(table: Table, columns: ColumnNames, held: bool = True) -> dict[str, str]:
    """With two files, --column applies to whichever has the column. The response is always the predictions'."""
    keys = {*map(column_key, table.columns), column_key(NO_COLUMN)}
    return {role: name for role, name in columns.items() if (role == "response" or column_key(name) in keys) == held}


def _submission(
    path: Path,
    log: Log,
    loaded: LoadedBenchmark,
    items: list[Item],
    responses: Mapping[str, str | None],
    prompts: Mapping[str, str],
) -> Submission:
    rows = []
    for item in items:
        row = Row.of(item, prompt=prompts.get(item.id), response=responses.get(item.id))
        if row.failed:
            row.error = "The file has no response."
        if log.meta:
            row.meta = row.meta | log.meta
        rows.append(row)
    record = RunRecord(
        model=storable(log.model or table_stem(path)),
        benchmark=loaded.name,
        rules=loaded.benchmark.name,
        data=loaded.data,
        imported_from=log.tool or "a table",
        excerpt=log.excerpt,
    )
    return Submission(record, rows)
