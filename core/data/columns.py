"""Which of a table's columns holds what, under the names that people give them."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from string import ascii_lowercase

from audioeval.data.cells import cell_text, column_key
from audioeval.data.kinds import named_kind
from audioeval.data.tables import Table
from audioeval.metrics.rules.errors import InputError

TRANSCRIPT_NAMES = ("hypothesis", "hyp", "pred_text")
# The names in each inner tuple are equally good, and earlier tuples are better.
SYNONYMS: dict[str, tuple[tuple[str, ...], ...]] = {
    "id": (("id",), ("item_id", "question_id", "uniq_id", "uid", "qid"), ("sample_id", "utt_id", "utterance_id")),
    "audio": (
        ("audio",),
        ("audio_path", "audio_file", "audio_filepath", "wav", "wav_path"),
        ("path", "file", "file_name", "filename", "file_path", "filepath", "clip"),
        ("context", "audio_id"),
    ),
    "question": (("question",), ("instruction", "query", "question_text"), ("prompt",)),
    "answer": (
        ("answer",),
        ("reference", "references", "ref", "answer_gt", "ground_truth", "gold", "gold_answer", "correct_answer"),
        ("label", "target"),
    ),
    "choices": (("choices",), ("options", "answer_choices")),
    "kind": (("kind",),),
    "start_s": (("start_s",), ("start", "start_time")),
    "end_s": (("end_s",), ("end", "end_time")),
    "audio_description": (("audio_description",),),
    # Beside a response, a prediction is usually what some parser made of it.
    "response": (
        ("raw_response", "raw_output"),
        ("response",),
        ("model_output", "model_response"),
        ("model_prediction", "answer_prediction", "prediction", "predictions", "pred", "output", "model_answer"),
        TRANSCRIPT_NAMES,
    ),
}
HEADERS = [name for ranks in SYNONYMS.values() for names in ranks for name in names]
NO_COLUMN = "-"
_OPTION_STEMS = ("choice_", "option_", "choice", "option")
_MOST_GROUPS = 100


@dataclass(frozen=True)
class Columns:
    """The table's own name for each role that it has, its one-option-each columns, and those to group scores by."""

    roles: dict[str, str]
    options: list[str]
    groups: list[str]

    @cached_property
    def has_bare_questions(self) -> bool:
        """Whether the question column is named so. Any other may hold whole prompts, worded anyhow and with options."""
        return column_key(self.roles.get("question")) == "question"


def headers_for(chosen: Mapping[str, str] | None) -> list[str]:
    """The names by which `read_table` finds the header of a user's table."""
    return [*HEADERS, *(chosen or {}).values()]


def unwrapped(table: Table) -> Table:
    """The rows of a JSON file such as `{"version": 2, "data": [{...}, {...}]}`. Any other table is unchanged."""
    content = table.records[0]
    lists = [key for key, cell in content.items() if isinstance(cell, list) and cell and isinstance(cell[0], dict)]
    is_row = any(column_key(key) in HEADERS for key in content if key not in lists)
    return Table.of(table.name, content[lists[0]]) if len(table.records) == len(lists) == 1 and not is_row else table


def find_columns(table: Table, required: Collection[str], chosen: Mapping[str, str] | None = None) -> Columns:
    """Match columns to roles. `chosen` maps a role to the column that the user named for it, or to `NO_COLUMN`."""
    names, chosen = table.columns, chosen or {}
    if unknown := [role for role in chosen if role not in SYNONYMS]:
        raise InputError(f"--column {unknown[0]}=... names no role. The roles are {', '.join(SYNONYMS)}.")
    roles = {role: _chosen_column(table, column) for role, column in chosen.items() if column != NO_COLUMN}
    for role in SYNONYMS:
        free = [name for name in names if name not in roles.values()]
        column = None if role in chosen else _usual_column(table, free, role)
        if column and _can_be(role, table, column):
            roles[role] = column
    if missing := [role for role in required if role not in roles]:
        raise InputError(
            f"{table.name} has no {missing[0]!r} column. It has {names!r:.400}. "
            f"Rename one, or pass --column {missing[0]}=NAME."
        )
    if "audio" in required:
        _check_span(table, roles, chosen)
    others = [name for name in names if name not in roles.values()]
    options = [] if "choices" in roles or "choices" in chosen else _option_columns(table, others)
    others = [name for name in others if name not in options and column_key(name) not in set(HEADERS) - {"kind"}]
    return Columns(roles, options, [name for name in others if _can_group(table, name)])


def _chosen_column(table: Table, name: str) -> str:
    if (column := table.column_named(name)) is None:
        raise InputError(f"{table.name} has no column {name!r}. It has {table.columns!r:.400}.")
    return column


def _usual_column(table: Table, names: list[str], role: str) -> str | None:
    keys = [column_key(name) for name in names]
    for synonyms in SYNONYMS[role]:
        found = [name for name, key in zip(names, keys, strict=True) if key in synonyms]
        if len(found) > 1:
            raise InputError(
                f"In {table.name}, both {found[0]!r} and {found[1]!r} could be the {role}. Pass --column {role}=NAME."
            )
        if found:
            return found[0]
    return None


def _can_be(role: str, table: Table, column: str) -> bool:
    """A `kind` that names no kind of question, or a `start` without a digit, is about something else."""
    cells = (str(record.get(column)) for record in table.records)
    if role == "kind":
        return any(map(named_kind, set(cells)))
    return role not in ("start_s", "end_s") or any(re.search(r"\d", cell) for cell in cells)


def _check_span(table: Table, roles: Mapping[str, str], chosen: Mapping[str, str]) -> None:
    """A start with no end is as often where a clip was cut from its source, or when an event in it begins."""
    found = [role for role in ("start_s", "end_s") if role in roles]
    if len(found) == 1 and (role := found[0]) not in chosen and column_key(roles[role]) != role:
        raise InputError(
            f"In {table.name}, {roles[role]!r} may or may not say where to cut each clip. "
            f"Pass --column {role}={roles[role]} to cut there, or --column {role}={NO_COLUMN} to use whole clips."
        )


def _option_names() -> Iterator[list[str]]:
    """Each way to name one column per option, in order."""
    for stem in ("", *_OPTION_STEMS):
        yield [stem + letter for letter in ascii_lowercase]
    for stem in _OPTION_STEMS:
        for first in (0, 1):
            yield [f"{stem}{first + place}" for place in range(len(ascii_lowercase))]


def _option_columns(table: Table, names: list[str]) -> list[str]:
    by_key = {column_key(name).strip("().:"): name for name in names}
    for keys in _option_names():
        size = next((place for place, key in enumerate(keys) if key not in by_key), len(keys))
        if size > 1:
            if size + 1 < len(keys) and keys[size + 1] in by_key:
                raise InputError(f"{table.name} has the option {by_key[keys[size + 1]]!r}, but not the one before it.")
            return [by_key[key] for key in keys[:size]]
    return []


def _can_group(table: Table, name: str) -> bool:
    """Free text and serial numbers would give a group for each item."""
    values = set()
    try:
        for record in table.records:
            cell = record.get(name)
            values.add(cell if isinstance(cell, str) else cell_text(cell))
            if len(values) > _MOST_GROUPS:
                return False
    except InputError:
        return False
    return True
