"""The one reader of tables: CSV, TSV, JSON, JSONL, Parquet and xlsx, gzipped or not."""

import csv
import gzip
import io
import zipfile
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Any

from audioeval import limits
from audioeval.data.cells import column_key
from audioeval.data.delimited import read_delimited
from audioeval.data.grids import grid_records
from audioeval.data.json_files import json_records, parse_document
from audioeval.metrics.rules.errors import InputError

SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".parquet", ".xlsx")
_BLOCK_BYTES = 1 << 20

Record = dict[str, Any]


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

            return Table.of(path, *grid_records(path, read_sheet(path, _read_bytes(path), known), known))
        with _open_text(path) as file:
            if suffix in (".json", ".jsonl"):
                return Table.of(path, *json_records(path, file))
            return Table.of(path, *grid_records(path, read_delimited(path, file, known), known))


def read_json(path: Path) -> Any:
    """Read a file that holds one JSON value of any shape."""
    with _reading(path), _open_text(path) as file:
        return parse_document(path, file.read())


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
