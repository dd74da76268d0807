"""Descriptions and the candidates made for them, from paths or from a table."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from audioeval.custom import local_clip
from audioeval.data.cells import cell_text, column_key
from audioeval.data.columns import HEADERS, find_columns
from audioeval.data.records import RecordReader
from audioeval.data.splits import with_named_clips
from audioeval.data.tables import Table, read_table
from audioeval.items import Clip
from audioeval.metrics.rules.errors import InputError

_COLUMNS = {
    "text": ("text", "prompt", "description", "caption"),
    "audio": ("audio", "candidates"),
    "generator": ("generator", "system", "model"),
}


@dataclass(frozen=True)
class Candidate:
    """One clip, under the name that the user knows it by. `generator` is what made it, if a table says."""

    name: str
    clip: Clip
    generator: str | None = None


def file_candidates(paths: Sequence[str]) -> list[Candidate]:
    if not paths:
        raise InputError("There is no audio to score. Give one or more files, or a table of prompts.")
    if missing := [path for path in paths if not Path(path).expanduser().is_file()]:
        raise InputError(f"{missing[0]} is not a file. Give audio files, or a table of prompts.")
    return [Candidate(path, local_clip(Path.cwd(), path)) for path in dict.fromkeys(paths)]


def table_candidates(path: Path, columns: Mapping[str, str] | None = None) -> dict[str, list[Candidate]]:
    """Each description's candidates. A row has one candidate, or a list of them."""
    headers = [*HEADERS, *(name for names in _COLUMNS.values() for name in names), *(columns or {}).values()]
    table = with_named_clips(read_table(path, headers))
    named = _named_columns(table, columns or {})
    roles = {"question": named["text"]} | ({"audio": named["audio"]} if "audio" in named else {})
    reader = RecordReader(table, find_columns(table, ["audio"], roles), partial(local_clip, path.parent.absolute()))
    found: dict[str, dict[Candidate, None]] = defaultdict(dict)
    for index, record in enumerate(table.records):
        try:
            if not (text := reader.read(record, "question", cell_text)):
                raise InputError(f"column {named['text']!r}: the cell is empty")
            generator = cell_text(record.get(named["generator"])) if "generator" in named else ""
            found[text] |= dict.fromkeys(
                Candidate(_name(clip), clip, generator or None) for clip in reader.clips(record)
            )
        except InputError as error:
            raise reader.fault(index, error) from None
    return {text: list(candidates) for text, candidates in found.items()}


def _named_columns(table: Table, chosen: Mapping[str, str]) -> dict[str, str]:
    if unknown := [role for role in chosen if role not in _COLUMNS]:
        raise InputError(f"--column {unknown[0]}=... names no role. The roles are {', '.join(_COLUMNS)}.")
    table.require(*chosen.values())
    by_key = {column_key(column): column for column in table.columns}
    named = {role: by_key[name] for role, names in _COLUMNS.items() for name in reversed(names) if name in by_key}
    if "text" not in (named := named | dict(chosen)):
        raise InputError(
            f"{table.name} has no 'text' column. It has {table.columns!r:.400}. Rename one, or pass --column text=NAME."
        )
    return named


def _name(clip: Clip) -> str:
    """Spans of one recording are different candidates."""
    if clip.start_s is None and clip.end_s is None:
        return clip.name
    return f"{clip.name}#t={clip.start_s or 0},{clip.end_s or ''}"
