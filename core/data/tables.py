"""The one reader of tables: CSV, TSV, JSON, JSONL, Parquet and xlsx, gzipped or not."""

import csv
import gzip
import io
import json
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, count
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from audioeval import limits
from audioeval.metrics.rules.errors import InputError

SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".parquet", ".xlsx")
HEADER_SEARCH_ROWS = 20
_BLOCK_BYTES = 1 << 20

Record = dict[str, Any]
Grid = Sequence[Sequence[Any]]


@dataclass(frozen=True)
class Table:
    """A file's records. `numbers` are their rows as an editor shows them, for error messages."""

    name: str
    records: list[Record]
    numbers: Sequence[int]

    @classmethod
    def of(cls, name: object, records: Any, numbers: Sequence[int] | None = None) -> "Table":
        """The table of a JSON list, whose members must be objects."""
        if not isinstance(records, list) or not records:
            raise InputError(f"{name} has no rows.")
        table = cls(str(name), records, numbers or range(1, len(records) + 1))
        for index, record in enumerate(records):
            if not isinstance(record, dict):
                raise InputError(f"{table.where(index)}: expected an object with a key per column, got {record!r:.60}.")
        limits.check_rows(name, len(records), len(table.columns))
        return table

    @cached_property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(chain.from_iterable(self.records)))

    def column_named(self, name: str) -> str | None:
        """The table's own spelling of a column's name, if it has that column."""
        spellings = (column for column in self.columns if column_key(column) == column_key(name))
        return name if name in self.columns else next(spellings, None)

    def require(self, *columns: str) -> "Table":
        """This table, or an error that names the columns that it, or one of its rows, lacks, and those that it has."""
        present = self.columns
        if missing := [column for column in columns if column not in present]:
            raise InputError(f"{self.name} lacks the columns {missing}. It has {present!r:.400}.")
        needed = set(columns)
        for index, record in enumerate(self.records):
            if not record.keys() >= needed:
                raise InputError(f"{self.where(index)}, lacks the keys {sorted(needed - record.keys())}.")
        return self

    def keeping(self, indices: Sequence[int]) -> "Table":
        return Table.of(self.name, [self.records[at] for at in indices], [self.numbers[at] for at in indices])

    def where(self, index: int) -> str:
        return f"{self.name}, row {self.numbers[index]}"


def column_key(name: object) -> str:
    """A column's name without the case and spacing that vary between copies of a file."""
    return re.sub(r"[\s_-]+", "_", str(name).strip().casefold())


def table_suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def table_stem(path: Path) -> str:
    return Path(path.stem).stem if _is_gzipped(path) else path.stem


def read_table(path: Path, headers: Collection[str] = ()) -> Table:
    """Read a table. CSV and xlsx cells stay text, empty rows are skipped, and Parquet's audio cells become clips.

    `headers` are column names to look for, by which a spreadsheet's sheet, header row and delimiter are found.
    A JSON file that is one object gives one record.
    """
    suffix = table_suffix(path)
    if suffix not in SUFFIXES:
        raise InputError(f"{path} is not a table. Its name must end in one of {', '.join(SUFFIXES)}, or that and .gz.")
    known = {column_key(header) for header in headers}
    with _reading(path):
        if suffix == ".parquet":
            from audioeval.data.parquet import read_parquet

            return Table.of(path, read_parquet(path, _read_bytes(path) if _is_gzipped(path) else path))
        if suffix == ".xlsx":
            from audioeval.data.sheets import read_sheet

            return _from_grid(path, read_sheet(path, _read_bytes(path), known), known)
        with _open_text(path) as file:
            if suffix in (".json", ".jsonl"):
                return _read_json_table(path, file)
            from audioeval.data.delimited import read_delimited

            return _from_grid(path, read_delimited(path, file, known), known)


def read_json(path: Path) -> Any:
    """Read a file that holds one JSON value of any shape."""
    with _reading(path), _open_text(path) as file:
        return _parse_document(path, file.read())


def header_likeness(cells: Sequence[Any], known: set[str]) -> tuple[int, bool]:
    """Of several rows, the header has the most known names, or else is the first that is more than a title."""
    return len(known.intersection(map(column_key, cells))), sum(bool(str(cell).strip()) for cell in cells) > 1


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8 (in Excel, as 'CSV UTF-8').") from None
    except RecursionError:
        raise limits.too_deep(path) from None
    except MemoryError:
        raise InputError(f"{path} does not fit in this machine's memory. Split it.") from None
    except (OSError, EOFError, ValueError, csv.Error, zlib.error, zipfile.BadZipFile) as error:
        problem = " ".join(str(getattr(error, "strerror", None) or error).split()).rstrip(".")
        raise InputError(f"Cannot read {path}: {problem:.300}.") from error


def _is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _open_bytes(path: Path) -> gzip.GzipFile | io.BufferedReader:
    """Measure the content before any of it is kept, since a gzip file's own record of its size cannot be trusted."""
    if not _is_gzipped(path):
        limits.check_bytes(path, path.stat().st_size)
        return path.open("rb")
    with gzip.open(path) as file:
        for _ in iter(partial(file.read, _BLOCK_BYTES), b""):
            limits.check_unpacked(path, file.tell())
    return gzip.open(path)


def _read_bytes(path: Path) -> bytes:
    with _open_bytes(path) as file:
        return file.read()


def _open_text(path: Path) -> io.TextIOWrapper:
    return io.TextIOWrapper(_open_bytes(path), encoding="utf-8-sig")


def _read_json_table(path: Path, file: io.TextIOWrapper) -> Table:
    """Tools write both one document and an object per line under either file ending, so the first line decides."""
    first = next((line.strip() for line in iter(file.readline, "") if line.strip()), "{}")
    is_lines = first.startswith("{") and first.endswith("}")
    del first
    file.seek(0)
    if is_lines:
        return _read_json_lines(path, file)
    content = _parse_document(path, file.read())
    return Table.of(path, [content] if isinstance(content, dict) else content)


def _read_json_lines(path: Path, lines: Iterable[str]) -> Table:
    objects, numbers = [], []
    for number, line in enumerate(lines, start=1):
        if not line.isspace():
            objects.append(_parse_line(path, number, line))
            numbers.append(number)
            limits.check_rows(path, len(numbers))
            if line.count("[") + line.count("{") > limits.MOST_LEVELS:
                limits.check_nesting(f"{path}, line {number},", objects[-1:])
    return Table.of(path, objects, numbers)


def _parse_line(path: Path, number: int, line: str) -> Any:
    """pydantic's parser shares repeated keys and values among the lines, which halves their time and memory.

    It refuses half of an emoji, as a response that was cut off can end with, so Python's own has the last word.
    """
    try:
        return from_json(line)
    except ValueError:
        try:
            return json.loads(line)
        except json.JSONDecodeError as error:
            raise _not_json(path, number, error) from None


def _parse_document(path: Path, text: str) -> Any:
    objects = count(1)

    def counted(record: Record) -> Record:
        limits.check_rows(path, next(objects))
        return record

    try:
        content = json.loads(text, object_hook=counted)
    except json.JSONDecodeError as error:
        raise _not_json(path, error.lineno, error) from None
    limits.check_nesting(path, [content])
    return content


def _not_json(path: Path, line: int, error: json.JSONDecodeError) -> InputError:
    return InputError(f"{path}, line {line}, is not JSON: {error.msg.removesuffix(' at')} at column {error.colno}.")


def _from_grid(path: Path, grid: Grid, known: set[str]) -> Table:
    if not grid:
        return Table.of(path, [])
    top = max(range(min(len(grid), HEADER_SEARCH_ROWS)), key=lambda row: header_likeness(grid[row], known))
    header = [str(cell).strip() for cell in grid[top]]
    limits.check_rows(path, len(grid) - top - 1, len(header))
    if repeated := [name for name, uses in Counter(header).items() if name and uses > 1]:
        raise InputError(f"{path} has two columns named {repeated[0]!r:.80}. Rename or remove one.")
    records, numbers, empty = [], [], dict.fromkeys(header, "")
    for number, cells in enumerate(grid[top + 1 :], start=top + 2):
        record = empty.copy()
        record.update(zip(header, cells, strict=False))
        record.pop("", None)
        # Files that were joined end to end repeat their header.
        if cells != grid[top] and "".join(map(str, record.values())).strip():
            records.append(record)
            numbers.append(number)
    return Table.of(path, records, numbers)
