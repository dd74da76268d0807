"""The user's own table or Hub dataset as a benchmark."""

import hashlib
import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from unicodedata import normalize

from audioeval.benchmark import Benchmark
from audioeval.data.columns import find_columns, headers_for, unwrapped
from audioeval.data.records import RecordReader
from audioeval.data.source import Source
from audioeval.data.splits import read_card, read_tables, split_files, with_named_clips
from audioeval.data.tables import SUFFIXES, Table, read_table, table_stem, table_suffix
from audioeval.items import Clip, Item
from audioeval.metrics.rules.errors import InputError
from audioeval.tasks.class_labels import names_in_dataset, names_in_parquet, with_class_names

CUSTOM = Benchmark(name="custom", summary="Your own table or Hub dataset", licence="", citation="", load=lambda _: ())
_REQUIRED = ("audio", "question", "answer")
_ABSOLUTE = re.compile(r"[/~]|[A-Za-z]+:/")
_HUB_DATASET = re.compile(r"(?P<repo>\w[\w.-]*/[\w.-]+)(?::(?P<split>[\w.-]+))?")


def open_custom(name: str, columns: Mapping[str, str] | None = None) -> tuple[str, Benchmark] | None:
    """The label and the benchmark for a table's path or `OWNER/DATASET[:SPLIT]`. None for a bare name."""
    path = Path(name).expanduser()
    if path.is_file():
        return table_stem(path), replace(CUSTOM, load=partial(load_table, path, columns))
    if table_suffix(path) not in SUFFIXES and not path.is_dir() and (hub := _HUB_DATASET.fullmatch(name)):
        return name, replace(CUSTOM, load=partial(_load_dataset, hub["repo"], hub["split"], columns))
    if path.is_dir():
        raise InputError(f"{name} is a folder. Give the table in it, or a benchmark's name with --data {name}.")
    if path.suffix or len(path.parts) > 1:
        raise InputError(f"{name} does not exist. Check the path, or run `audioeval list` to see the benchmarks.")
    return None


def read_own_table(path: Path, columns: Mapping[str, str] | None) -> Table:
    table = read_table(path, headers_for(columns))
    if table_suffix(path) != ".parquet":
        return unwrapped(table)
    return with_class_names(with_named_clips(table), names_in_parquet(path))


def load_table(path: Path, columns: Mapping[str, str] | None, source: Source) -> Iterator[Item]:
    table = read_own_table(path, columns)
    root = source.data if source.data and source.data.is_dir() else path.parent
    reader = RecordReader(table, find_columns(table, _REQUIRED, columns), partial(local_clip, root.absolute()))
    return reader.items(source.faults)


def _load_dataset(repo: str, split: str | None, columns: Mapping[str, str] | None, source: Source) -> Iterator[Item]:
    files = source.open(repo)
    names = split_files(files, split, None)
    table = read_tables(files, names)
    table = with_class_names(table, names_in_dataset(files.path(names[0]), read_card(files), None))
    return RecordReader(table, find_columns(table, _REQUIRED, columns), files.clip).items(source.faults)


def local_clip(root: Path, written: str) -> Clip:
    """The clip at a path relative to `root`. Its name keeps an absolute path's folders to itself."""
    return Clip(_clip_name(root, normalize("NFC", written)), partial(_read_local, root, written), str(root))


def _clip_name(root: Path, written: str) -> str:
    if not _ABSOLUTE.match(written):
        return posixpath.normpath(written)
    home = normalize("NFC", root.as_posix()).rstrip("/") + "/"
    path = posixpath.normpath(os.path.expanduser(written))  # noqa: PTH111 (pathlib raises for an unknown user)
    if path.startswith(home):
        return path.removeprefix(home)
    # What follows a question mark in an address can be a secret.
    name = posixpath.basename(path.partition("?")[0])
    return f"{hashlib.sha256(path.replace(name, '').encode()).hexdigest()[:8]}/{name}"


def _read_local(root: Path, written: str) -> bytes:
    """macOS and Linux spell an accent in a file's name differently, and a copied table or folder keeps its spelling."""
    forms = dict.fromkeys([written, normalize("NFC", written), normalize("NFD", written)])
    paths = [root / os.path.expanduser(form) for form in forms]  # noqa: PTH111
    return next((path for path in paths if path.exists()), paths[0]).read_bytes()
