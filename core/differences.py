"""Paired tests of like runs: the difference between two, or the ranks of several."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NotRequired, TypedDict

import numpy as np

from audioeval.graded import Graded, group_positions, shared_positions
from audioeval.metrics.rules.bootstrap import Codes, estimate, holm, paired_difference, rank_ranges, resample
from audioeval.metrics.rules.errors import InputError
from audioeval.metrics.rules.tally import RATE, Tally

RESAMPLES = 10_000


class GroupDifference(TypedDict):
    """A minus B. A group's `p_value` is corrected for the number of groups, and its interval is not."""

    n: int
    difference: float
    low: float
    high: float
    p_value: float


class Comparison(GroupDifference):
    """`flipped` has the ids of the items that only A, or only B, got right."""

    benchmark: str
    score: str
    a: str
    b: str
    a_value: float
    b_value: float
    groups: dict[str, dict[str, GroupDifference]]
    flipped: dict[str, list[str]]
    notes: list[str]
    scale: NotRequired[list[float]]


class Place(TypedDict):
    model: str
    value: float
    low: float
    high: float
    rank_low: int
    rank_high: int


class Ranking(TypedDict):
    """More than two models, best first. `pairs` compares each with each."""

    benchmark: str
    score: str
    n: int
    ranking: list[Place]
    pairs: list[Comparison]
    notes: list[str]
    scale: NotRequired[list[float]]


@dataclass(frozen=True, eq=False)
class Entrant:
    """A graded run, under the name that it has in a comparison."""

    name: str
    graded: Graded

    @property
    def benchmark(self) -> str:
        return self.graded.record.benchmark

    @cached_property
    def lack(self) -> str | None:
        """Why it has no primary score."""
        if self.graded.primary is not None and self.graded.primary.value() is not None:
            return None
        grades = self.graded.grades
        fixes = ["Score it with --judge first."] if grades.needs_judge else grades.notes
        return " ".join([f"{self.name} has no {grades.primary} on {self.benchmark} to compare.", *fixes])

    @property
    def primary(self) -> Tally:
        if self.graded.primary is None or self.lack:
            raise InputError(self.lack)
        return self.graded.primary

    def is_right(self, position: int) -> bool | None:
        """By the rule of the primary score. None also where the item's repeats disagree."""
        marks = [grades.marks[position] for grades in self.graded.repeats or [self.graded.grades]]
        verdicts = {mark.official if self.graded.record.settings.protocol else mark.correct for mark in marks}
        return verdicts.pop() if len(verdicts) == 1 else None


def compare_two(a: Entrant, b: Entrant, *, by_group: bool = True) -> Comparison:
    """The paired test of two like submissions, on the items that both answered."""
    in_a, in_b = shared_positions([a.graded, b.graded])
    first, second, clips = a.primary.take(in_a), b.primary.take(in_b), a.graded.clips[in_a]

    def test(positions: Codes) -> GroupDifference | None:
        found = paired_difference(first.take(positions), second.take(positions), clips[positions], RESAMPLES)
        if found is None:
            return None
        return GroupDifference(
            n=len(positions), difference=found.value, low=found.low, high=found.high, p_value=found.p_value
        )

    overall, a_value, b_value = test(np.arange(len(clips))), first.value(), second.value()
    if overall is None or a_value is None or b_value is None:
        raise _nothing_shared([a, b])
    rows = [a.graded.rows[position] for position in in_a]
    groups = {
        column: {value: found for value, positions in values.items() if (found := test(positions))}
        for column, values in (group_positions(rows) if by_group else {}).items()
        if len(values) > 1
    }
    tests = [found for values in groups.values() for found in values.values()]
    for found, corrected in zip(tests, holm([found["p_value"] for found in tests]), strict=True):
        found["p_value"] = corrected
    right = [(row.id, a.is_right(i), b.is_right(j)) for row, i, j in zip(rows, in_a, in_b, strict=True)]
    comparison = Comparison(
        benchmark=a.benchmark,
        score=a.graded.grades.primary,
        a=a.name,
        b=b.name,
        a_value=a_value,
        b_value=b_value,
        **overall,
        groups=groups,
        flipped={
            "a_only": [item_id for item_id, ours, theirs in right if ours and theirs is False],
            "b_only": [item_id for item_id, ours, theirs in right if theirs and ours is False],
        },
        notes=_coverage_notes([a, b], len(rows)),
    )
    if first.scale != RATE:
        comparison["scale"] = list(first.scale)
    return comparison


def rank(entrants: Sequence[Entrant]) -> Ranking:
    positions = shared_positions([entrant.graded for entrant in entrants])
    tallies = [entrant.primary.take(own) for entrant, own in zip(entrants, positions, strict=True)]
    clips = entrants[0].graded.clips[positions[0]]
    resampled = [draws for tally in tallies if (draws := resample(tally, clips))]
    estimates = [found for tally in tallies if (found := estimate(tally, clips))]
    if len(resampled) < len(entrants):
        raise _nothing_shared(entrants)
    places = [
        Place(model=entrant.name, value=found.value, low=found.low, high=found.high, rank_low=best, rank_high=worst)
        for entrant, found, (best, worst) in zip(entrants, estimates, rank_ranges(resampled), strict=True)
    ]
    ranking = Ranking(
        benchmark=entrants[0].benchmark,
        score=entrants[0].graded.grades.primary,
        n=len(clips),
        ranking=sorted(places, key=lambda place: -place["value"]),
        pairs=[compare_two(a, b, by_group=False) for a, b in combinations(entrants, 2)],
        notes=_coverage_notes(entrants, len(clips)),
    )
    if tallies[0].scale != RATE:
        ranking["scale"] = list(tallies[0].scale)
    return ranking


def _coverage_notes(entrants: Sequence[Entrant], shared: int) -> list[str]:
    size = max(entrant.graded.record.size for entrant in entrants)
    return (
        [f"Only {shared:,} of {size:,} items were answered by every model, and only those are compared."]
        if shared < size
        else []
    )


def _nothing_shared(entrants: Sequence[Entrant]) -> InputError:
    names = " and ".join(entrant.name for entrant in entrants)
    return InputError(f"{names} have no scored item of {entrants[0].benchmark} in common.")
