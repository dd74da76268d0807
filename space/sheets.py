"""An entry's items in columns, so that a page can filter and pair them without reading or grading a row."""

import string
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import xxhash
from numpy.typing import NDArray

from audioeval.graded import Graded, group_positions, shared_positions
from audioeval.grading import Mark
from audioeval.inspecting import FILTERS, passing
from audioeval.items import Row
from audioeval.metrics.rules.bootstrap import Codes
from audioeval.metrics.rules.tally import Tally
from audioeval.space.cache import Cache

Flags = NDArray[np.bool_]
Hashes = NDArray[np.uint64]
Confusion = dict[tuple[str, str | None], int]

ROWS_PER_PART = 100
_MOST_CLASSES = 12


@dataclass(frozen=True)
class Sheet:
    """Every array has an entry per item, in order of id.

    `questions` is equal for two items only if they ask the same, and `outcomes` only if they were answered alike.
    `flags` has the filters of `audioeval score --show`. `scored` leaves out the items that a paired test does.
    `confusion` counts pairs of the reference and the answer, where None is no answer.
    """

    questions: Hashes
    outcomes: Hashes
    flags: dict[str, Flags]
    scored: Flags
    primary: Tally | None
    clips: Codes
    groups: dict[str, dict[str, Codes]]
    confusion: Confusion


def sheet_parts(graded: Graded) -> dict[str, object]:
    """What to cache so that `Cache.get(key, "sheet")`, `search_texts` and `read_rows` work."""
    pairs = list(zip(graded.rows, graded.grades.marks, strict=True))
    sheet = Sheet(
        questions=_hashes((row.id, row.question, sorted(row.choices), row.reference) for row in graded.rows),
        outcomes=_hashes((mark.answer, mark.correct, mark.answer is None and mark.verdict) for _, mark in pairs),
        flags={name: np.array(passing(graded, name), dtype=bool) for name in FILTERS},
        scored=np.isin(np.arange(len(pairs)), shared_positions([graded])[0]),
        primary=graded.primary,
        clips=graded.clips,
        groups=group_positions(graded.rows),
        confusion=_confusion(pairs),
    )
    texts = [" ".join((row.id, row.question, *row.choices, row.reference or "")).casefold() for row in graded.rows]
    starts = range(0, len(pairs), ROWS_PER_PART)
    return {"sheet": sheet, "texts": texts} | {f"rows {at}": pairs[at : at + ROWS_PER_PART] for at in starts}


def search_texts(cache: Cache, key: str) -> list[str]:
    """Each item's id, question, options and reference, in lower case."""
    return cache.get(key, "texts")


def read_rows(cache: Cache, key: str, positions: Sequence[int]) -> list[tuple[Row, Mark]]:
    parts = {at: cache.get(key, f"rows {at}") for at in {at - at % ROWS_PER_PART for at in positions}}
    return [parts[at - at % ROWS_PER_PART][at % ROWS_PER_PART] for at in positions]


def _hashes(values: Iterable[object]) -> Hashes:
    return np.array([xxhash.xxh3_64_intdigest(ascii(value).encode()) for value in values], dtype=np.uint64)


def _confusion(pairs: Sequence[tuple[Row, Mark]]) -> Confusion:
    """Options count by their text where the items share a few classes, and otherwise by the letter that they had."""
    closed = [(row, mark) for row, mark in pairs if row.kind in ("choice", "yes_no") and row.reference is not None]
    by_letter = len({choice for row, _ in closed for choice in row.choices}) > _MOST_CLASSES

    def label(row: Row, answer: str) -> str:
        letters = dict(zip(row.choices, string.ascii_uppercase, strict=False)) if by_letter else {}
        return letters.get(answer, "other") if row.kind == "choice" and by_letter else answer

    counts = Counter(
        (label(row, row.reference or ""), None if mark.answer is None else label(row, mark.answer))
        for row, mark in closed
    )
    return dict(counts) if len({name for pair in counts for name in pair}) <= 3 * _MOST_CLASSES else {}
