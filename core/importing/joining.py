"""Matching a file's rows to a benchmark's items, and making sure that they answer those very items."""

import logging
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from unicodedata import normalize

from audioeval.benchmark import LoadedBenchmark
from audioeval.data.cells import cell_text
from audioeval.data.inline_options import inline_options
from audioeval.data.kinds import yes_or_no
from audioeval.data.records import RecordReader
from audioeval.data.tables import Record
from audioeval.figures import counted
from audioeval.items import Clip, Item
from audioeval.metrics.rules.errors import InputError

logger = logging.getLogger(__name__)


def matched_by_id(reader: RecordReader, loaded: LoadedBenchmark) -> tuple[RecordReader, list[Item]]:
    """The rows that have an item, and each one's item. Others may answer what the benchmark leaves out as faulty."""
    ids, items = reader.ids(), {normalize("NFC", item.id): item for item in loaded}
    unknown = list(dict.fromkeys(item_id for item_id in ids if item_id not in items))
    if len(unknown) > sum(loaded.data.excluded.values()) or len(unknown) == len(set(ids)):
        raise InputError(
            f"{reader.table.name} has {counted(len(unknown), 'id')} that {loaded.name} lacks: {unknown[:3]!r:.200}. "
            f"Its ids look like {loaded[0].id!r:.100}. Check the benchmark and its release."
        )
    if unknown:
        logger.warning("%s has no items with the ids %.200r, so their rows are left out.", loaded.name, unknown)
        reader = reader.keeping([index for index, item_id in enumerate(ids) if item_id in items])
    return reader, [items[item_id] for item_id in ids if item_id in items]


def matched_by_clip(reader: RecordReader, loaded: LoadedBenchmark) -> list[Item]:
    """Each row's item, for a file with no ids: the only one with its clip's file name and, if need be, its question."""
    items = defaultdict(list)
    for item in loaded:
        items[_file_names(item.clips)].append(item)
    matched = []
    for index, record in enumerate(reader.table.records):
        try:
            clips, question = reader.clips(record), reader.read(record, "question", cell_text)
        except InputError as error:
            raise reader.fault(index, error) from None
        found = items.get(_file_names(clips), [])
        for narrowed in (lambda item: item.clips[0].name == clips[0].name, lambda item: item.question == question):  # noqa: B023
            found = list(filter(narrowed, found)) or found
        if len(found) != 1:
            raise reader.fault(
                index, f"{len(found)} items of {loaded.name} have the clip {clips[0].name!r:.100}. Add an id column"
            )
        matched.append(found[0])
    return matched


def _file_names(clips: Iterable[Clip]) -> tuple[str, ...]:
    return tuple(normalize("NFC", posixpath.basename(clip.name)) for clip in clips)


def as_shown(reader: RecordReader, items: list[Item], label: str) -> list[Item]:
    """The items with their options in the order that the file shows, since that is what its letters mean.

    A row whose own question, options or answer differ from its item's was made from other data, and is refused.
    """
    if not (reader.columns.options or reader.columns.roles.keys() & {"question", "choices", "answer"}):
        return items
    shown, differences = [], []
    for index, (record, item) in enumerate(zip(reader.table.records, items, strict=True)):
        try:
            shown.append(_as_shown(reader, record, item))
        except InputError as error:
            differences.append(reader.fault(index, error))
    if differences:
        raise InputError(
            f"The file differs from {label} in {counted(len(differences), 'row')}, so it answers another release or "
            f"other data. {differences[0]} Give that release as --data, "
            "or leave out --benchmark to use the file's own answers."
        )
    return shown


def _as_shown(reader: RecordReader, record: Record, item: Item) -> Item:
    question = reader.read(record, "question", cell_text)
    if reader.columns.has_bare_questions and question != item.question:
        theirs, ours = _words(question), _words(item.question)
        if theirs not in ours and ours not in theirs:
            raise InputError(f"asks {question!r:.80}, not {item.question!r:.80}")
    if item.choices:
        item = _with_order(item, reader.choices(record), question)
    answer = reader.read(record, "answer", cell_text)
    if answer and item.reference is not None and answer not in (item.reference, item.meta.get("published")):
        if item.kind == "choice":
            answer = reader.read(record, "answer", lambda cell: reader.option(cell, item.choices))
        if _words(yes_or_no(answer) or answer) != _words(yes_or_no(item.reference) or item.reference):
            raise InputError(f"has the answer {answer!r:.80}, not {item.reference!r:.80}")
    return item


def _with_order(item: Item, choices: tuple[str, ...], prompt: str) -> Item:
    if not choices and (inline := inline_options(prompt)):
        choices = inline.choices
    if not choices or choices == item.choices:
        return item
    theirs, ours = [_words(choice) for choice in choices], [_words(choice) for choice in item.choices]
    if sorted(theirs) != sorted(ours):
        raise InputError(f"has the options {list(choices)!r:.150}, not {list(item.choices)!r:.150}")
    if theirs == ours or sorted(choices) == sorted(item.choices):
        return item if theirs == ours and set(choices) != set(item.choices) else replace(item, choices=choices)
    by_words = defaultdict(list)
    for words, choice in zip(ours, item.choices, strict=True):
        by_words[words].append(choice)
    return replace(item, choices=tuple(by_words[words].pop(0) for words in theirs))


def _words(text: str) -> str:
    """The text without the case, spacing and end punctuation that differ between copies."""
    return re.sub(r"\s+", " ", normalize("NFKC", text).casefold()).strip(" .?!")
