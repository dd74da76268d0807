"""Turning the records of a user's own table into items."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from string import ascii_uppercase
from typing import Any, TypeVar
from unicodedata import normalize

from audioeval.data.cells import cell_choices, cell_list, cell_option, cell_seconds, cell_text
from audioeval.data.columns import Columns
from audioeval.data.inline_options import inline_options
from audioeval.data.kinds import KINDS, evident_kind, named_kind, yes_or_no
from audioeval.data.tables import Record, Table
from audioeval.items import Clip, Item, Kind
from audioeval.metrics.rules.choices import named_option
from audioeval.metrics.rules.errors import InputError

Value = TypeVar("Value")

_LETTERS = frozenset(ascii_uppercase)
_NAMES_AN_OPTION = re.compile(r"\(?[A-Ja-j]\)(?:\s|$)")


class RecordReader:
    """Reads a table's records by role.

    `find_clip` turns a path in the audio column into a clip. `kind`, if given, is that of every row.
    """

    def __init__(
        self, table: Table, columns: Columns, find_clip: Callable[[str], Clip], kind: Kind | None = None
    ) -> None:
        self.table, self.columns, self._kind = table, columns, kind
        # Rows share their clips and group values, so each is worked out, and held in memory, once.
        self._clips_at = cache(partial(_clips_in, find_clip))
        self._find_clip = find_clip
        self._group_value = cache(_group_value)

    def keeping(self, indices: Sequence[int]) -> "RecordReader":
        return RecordReader(self.table.keeping(indices), self.columns, self._find_clip, self._kind)

    def items(self, faults: list[str]) -> Iterator[Item]:
        """The sound rows' items. Each other row adds a message to `faults`."""
        for index in range(len(self.table.records)):
            try:
                yield self.item(index)
            except InputError as error:
                faults.append(str(error))

    def item(self, index: int) -> Item:
        try:
            return self._item(self.table.records[index], self.id(index))
        except InputError as error:
            raise self.fault(index, error) from None

    def fault(self, index: int, problem: object) -> InputError:
        item_id = self.table.records[index].get(self.columns.roles["id"]) if "id" in self.columns.roles else None
        named = "" if item_id in (None, "") else f" (id {item_id!r:.60})"
        return InputError(f"{self.table.where(index)}{named}, {problem}.")

    def id(self, index: int) -> str:
        """The row's own id, or else its place among the rows."""
        return self.read(self.table.records[index], "id", _id) if "id" in self.columns.roles else str(index + 1)

    def ids(self) -> list[str]:
        if "id" in self.columns.roles:
            return self.column("id", _id)
        return list(map(str, range(1, len(self.table.records) + 1)))

    def column(self, role: str, read: Callable[[Any], Value]) -> list[Value]:
        """Every row's cell for a role, or an error that names the first faulty row."""
        column, values = self.columns.roles[role], []
        try:
            for record in self.table.records:
                values.append(read(record.get(column)))
        except InputError as error:
            raise self.fault(len(values), f"column {column!r}: {error}") from None
        return values

    def read(self, record: Record, role: str, read: Callable[[Any], Value]) -> Value:
        column = self.columns.roles.get(role)
        try:
            return read(record.get(column) if column else None)
        except InputError as error:
            raise InputError(f"column {column or role!r}: {error}") from None

    def choices(self, record: Record) -> tuple[str, ...]:
        """The options that have columns of their own."""
        if self.columns.options:
            return cell_choices([record.get(column) for column in self.columns.options])
        return self.read(record, "choices", cell_choices) if "choices" in self.columns.roles else ()

    def option(self, cell: Any, choices: tuple[str, ...]) -> str:
        """The option that an answer names. Where it could name two, the way that the other rows answer decides."""
        text = _filled(cell)
        if text in choices and not (text in _LETTERS or text.isdecimal()):
            return choices[choices.index(text)]
        if text in _LETTERS and self._answers_are_letters and ascii_uppercase.index(text) < len(choices):
            return choices[ascii_uppercase.index(text)]
        if text.isdecimal() and self._answers_are_indices:
            return cell_option(int(text), choices)
        if (index := named_option(text, choices)) is None:
            index = named_option(normalize("NFKC", text), [normalize("NFKC", choice) for choice in choices])
        if index is None and text.isdecimal():
            raise InputError(
                f"{text:.40} is no option's text, and no answer is 0 to show that they are indices from 0. "
                "Give the option's text or its letter"
            )
        return cell_option(cell if isinstance(cell, int) or index is None else choices[index], choices)

    @cached_property
    def _answers_are_letters(self) -> bool:
        return self._all_answers(_LETTERS.__contains__, proof=_LETTERS.__contains__)

    @cached_property
    def _answers_are_indices(self) -> bool:
        return self._all_answers(lambda text: text.isdecimal() and len(text) <= 2, proof="0".__eq__)

    def _all_answers(self, fits: Callable[[str], bool], proof: Callable[[str], bool]) -> bool:
        """Whether every answer to a choice `fits` a form, and one that passes `proof` is not an option's text."""
        proven = False
        for record in self.table.records:
            try:
                answer = self.read(record, "answer", cell_text)
                if proven and fits(answer):
                    continue
                choices = self._asked(record, None)[1]
            except InputError:
                continue
            if choices and not fits(answer):
                return False
            proven = proven or (bool(choices) and proof(answer) and answer not in choices)
        return proven

    def _item(self, record: Record, item_id: str) -> Item:
        roles = self.columns.roles
        kind = self._kind or (self.read(record, "kind", _stated_kind) if "kind" in roles else None)
        question, choices = self._asked(record, kind)
        kind, reference = self.read(record, "answer", lambda cell: self._answer(cell, kind, question, choices))
        description = self.read(record, "audio_description", cell_text) if "audio_description" in roles else ""
        groups = {}
        for name in self.columns.groups:
            cell = record.get(name)
            if value := self._group_value(cell) if isinstance(cell, str) else _group_value(cell):
                groups[name] = value
        meta = {"audio_description": description} if description else {}
        return Item(item_id, self.clips(record), question, reference, kind, choices, groups, meta)

    def _asked(self, record: Record, kind: Kind | None) -> tuple[str, tuple[str, ...]]:
        """The question and its options, which are taken out of the question if its answer is one of those in it."""
        question = self.read(record, "question", _filled) if "question" in self.columns.roles else ""
        choices = self.choices(record)
        if choices and not self.columns.has_bare_questions:
            inline = inline_options(question)
            return (inline.question if inline and inline.choices == choices else question), choices
        if not choices and kind in (None, "choice") and (inline := inline_options(question)):
            answer = self.read(record, "answer", cell_text)
            if kind or named_option(answer, inline.choices) is not None or _NAMES_AN_OPTION.match(answer):
                return inline.question, inline.choices
        return question, choices

    def _answer(self, cell: Any, kind: Kind | None, question: str, choices: tuple[str, ...]) -> tuple[Kind, str]:
        if kind == "choice" or (kind is None and choices):
            if not choices:
                raise InputError("the question has no options to choose from. Add a choices column")
            return "choice", self.option(cell, choices)
        text = cell_text(cell)
        if kind is None and _names_a_missing_option(text, question):
            raise InputError(f"{text!r:.80} names an option, but the options cannot be told. Add a choices column")
        kind = kind or evident_kind(question, text)
        if kind == "transcription" and cell is not None:
            return kind, text  # Silence has an empty transcript.
        return kind, (yes_or_no(text) if kind == "yes_no" else None) or _filled(cell)

    def clips(self, record: Record) -> tuple[Clip, ...]:
        roles = self.columns.roles
        if "audio" not in roles:
            return ()
        is_text = isinstance(record.get(roles["audio"]), str)
        clips = self.read(record, "audio", self._clips_at if is_text else partial(_clips_in, self._find_clip))
        if "start_s" not in roles and "end_s" not in roles:
            return clips
        start_s, end_s = self.read(record, "start_s", cell_seconds), self.read(record, "end_s", cell_seconds)
        if end_s is not None and end_s <= (start_s or 0.0):
            raise InputError(f"column {roles['end_s']!r}: the clip ends at {end_s:g} s, which is not after its start")
        return tuple(replace(clip, start_s=start_s, end_s=end_s) for clip in clips)


def _clips_in(find_clip: Callable[[str], Clip], cell: Any) -> tuple[Clip, ...]:
    entries = [cell] if isinstance(cell, dict) else cell_list(cell) or [cell]
    return tuple([entry if isinstance(entry, Clip) else find_clip(_path(entry)) for entry in entries])


def _path(cell: Any) -> str:
    path = _filled(cell.get("path", cell) if isinstance(cell, dict) else cell)
    if "\0" in path:
        raise InputError(f"{path!r:.80} is not a path")
    return path.replace("\\", "/")


def _id(cell: Any) -> str:
    return normalize("NFC", _filled(cell))


def _group_value(cell: Any) -> str:
    return normalize("NFC", cell_text(cell))


def _filled(cell: Any) -> str:
    if text := cell_text(cell):
        return text
    raise InputError("the cell is empty")


def _stated_kind(cell: Any) -> Kind | None:
    kind = named_kind(text := cell_text(cell))
    if text and kind is None:
        raise InputError(f"{cell!r:.40} is not one of {', '.join(KINDS)}. If it is a group, pass --column kind=-")
    return kind


def _names_a_missing_option(answer: str, question: str) -> bool:
    if answer in _LETTERS:
        return bool(re.search(r"\bA[.)]\s", question) and re.search(r"\bB[.)]\s", question))
    return bool(_NAMES_AN_OPTION.match(answer))
