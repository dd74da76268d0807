"""Several entries on the same items: paired differences, disagreements and word differences."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Literal

import numpy as np
from rapidfuzz.distance import Levenshtein

from audioeval.differences import RESAMPLES
from audioeval.metrics.rules.bootstrap import Codes, Difference, holm, paired_difference
from audioeval.metrics.rules.normalizers import load_normalizer
from audioeval.metrics.rules.tally import Tally
from audioeval.metrics.rules.unspaced import space_out
from audioeval.space.sheets import Flags, Sheet

Change = Literal["same", "missing", "added"]

_RESAMPLING_BUDGET = 200_000
_FEWEST_RESAMPLES = 500


@dataclass(frozen=True)
class Pairing:
    """`positions` says where each sheet has the items that all of them ask alike, in the first one's order."""

    sheets: Sequence[Sheet]
    positions: Sequence[Codes]

    def __len__(self) -> int:
        return len(self.positions[0])

    def flagged(self, name: str) -> Flags:
        """Which items a filter keeps: "disagree", or one that any of the sheets has flagged."""
        if name == "disagree":
            outcomes = np.array([sheet.outcomes[own] for sheet, own in self._each()])
            return (outcomes != outcomes[0]).any(axis=0)
        return np.any([sheet.flags[name][own] for sheet, own in self._each()], axis=0)

    def in_group(self, column: str, value: str) -> Flags:
        member = np.zeros(len(self.sheets[0].questions), dtype=bool)
        member[self.sheets[0].groups.get(column, {}).get(value, [])] = True
        return member[self.positions[0]]

    def difference(self, other: int, among: Flags | None = None) -> tuple[int, Difference] | None:
        """The number of items, and the first sheet's primary score minus that of sheet `other`."""
        a, b, in_a, in_b = self.sheets[0], self.sheets[other], self.positions[0], self.positions[other]
        keep = a.scored[in_a] & b.scored[in_b] & (True if among is None else among)
        if a.primary is None or b.primary is None or not keep.any():
            return None
        first, second = a.primary.take(in_a[keep]), b.primary.take(in_b[keep])
        found = paired_difference(first, second, a.clips[in_a[keep]], _affordable_resamples(first, second))
        return None if found is None else (int(keep.sum()), found)

    def group_differences(self, other: int, column: str) -> dict[str, tuple[int, Difference]]:
        """The difference in each group of a column, with p-values corrected for the number of its groups."""
        tests = {
            value: found
            for value in self.sheets[0].groups.get(column, {})
            if (found := self.difference(other, self.in_group(column, value)))
        }
        corrected = holm([found.p_value for _, found in tests.values()])
        return {
            value: (size, Difference(found.value, found.low, found.high, p_value))
            for (value, (size, found)), p_value in zip(tests.items(), corrected, strict=True)
        }

    def _each(self) -> list[tuple[Sheet, Codes]]:
        return list(zip(self.sheets, self.positions, strict=True))


def _affordable_resamples(first: Tally, second: Tally) -> int:
    """As many as `audioeval compare` takes for right-or-wrong items, and fewer where each resample costs more."""
    stats = np.hstack([first.stats, second.stats])
    distinct_rows = len(np.unique(stats @ np.sqrt(np.arange(stats.shape[1]) + 2)))
    return int(np.clip(_RESAMPLING_BUDGET // (distinct_rows + stats.shape[1]), _FEWEST_RESAMPLES, RESAMPLES))


def pair(sheets: Sequence[Sheet]) -> Pairing:
    """Items pair only if their id, question, options and reference all agree. Sheets are in order of id."""
    first = sheets[0].questions
    if all(np.array_equal(first, sheet.questions) for sheet in sheets):
        return Pairing(sheets, [np.arange(len(first))] * len(sheets))
    shared = reduce(np.intersect1d, [sheet.questions for sheet in sheets])
    return Pairing(sheets, [np.flatnonzero(np.isin(sheet.questions, shared)) for sheet in sheets])


def word_differences(reference: str, transcript: str) -> list[tuple[Change, str]]:
    """The transcript as runs of words, without case or punctuation, with those that it misses put back."""
    normalize = load_normalizer("basic")
    expected, heard = (space_out(normalize(text)).split() for text in (reference, transcript))
    runs: list[tuple[Change, list[str]]] = []
    for edit in Levenshtein.opcodes(expected, heard):
        before, after = expected[edit.src_start : edit.src_end], heard[edit.dest_start : edit.dest_end]
        runs += [("same", after)] if edit.tag == "equal" else [("missing", before), ("added", after)]
    return [(change, " ".join(words)) for change, words in runs if words]
