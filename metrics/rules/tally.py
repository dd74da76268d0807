"""A score as per-item statistics and a formula over their sums.

A score, its groups, its interval and a paired test differ only in which items they sum, so each rule is written once.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
RATE = (0.0, 1.0)


@dataclass(frozen=True)
class Tally:
    """One score of some items.

    `stats` has a row per item. `formula` maps sums of rows, shaped (..., columns), to scores shaped (...), with NaN
    where the score is undefined. An item that takes no part has a row of zeros. `scale` is the score's usual range.
    """

    stats: Floats
    formula: Callable[[Floats], Floats]
    scale: tuple[float, float] = RATE

    def value(self) -> float | None:
        """The score of all the items, or None where it is undefined."""
        score = float(self.formula(self.stats.sum(axis=0)))
        return None if np.isnan(score) else score

    def only(self, keep: ArrayLike) -> "Tally":
        """The same score, with no part for the items where `keep` is false."""
        return replace(self, stats=self.stats * np.asarray(keep, dtype=bool)[:, None])

    def take(self, positions: ArrayLike) -> "Tally":
        """The same score of just the items at `positions`, in that order."""
        return replace(self, stats=self.stats.take(np.asarray(positions, dtype=np.intp), axis=0))

    def spread(self, positions: ArrayLike, size: int) -> "Tally":
        """The same score, with its items placed at `positions` among `size` items."""
        stats = np.zeros((size, self.stats.shape[1]))
        stats[np.asarray(positions, dtype=np.intp)] = self.stats
        return replace(self, stats=stats)


def divide(numerator: ArrayLike, denominator: ArrayLike, empty: float = np.nan) -> Floats:
    """Divide elementwise, giving `empty` where the denominator is zero."""
    top, bottom = np.broadcast_arrays(np.asarray(numerator, dtype=float), np.asarray(denominator, dtype=float))
    return np.divide(top, bottom, out=np.full(top.shape, empty), where=bottom != 0)


def ratio(numerators: ArrayLike, denominators: ArrayLike, scale: tuple[float, float] = RATE) -> Tally:
    """The sum of one per-item quantity over the sum of another."""
    stats = np.column_stack([np.asarray(numerators, dtype=float), np.asarray(denominators, dtype=float)])
    return Tally(stats, _quotient, scale)


def _quotient(sums: Floats) -> Floats:
    return divide(sums[..., 0], sums[..., 1])


def mean(values: ArrayLike | Sequence[float | None], scale: tuple[float, float] = RATE) -> Tally:
    """The mean of per-item values. An item whose value is None or NaN takes no part."""
    numbers = np.asarray(values, dtype=float)
    present = ~np.isnan(numbers)
    return ratio(np.where(present, numbers, 0.0), present, scale)


def combine(parts: Sequence[Tally], formula: Callable[..., Floats], scale: tuple[float, float] = RATE) -> Tally:
    """A score computed from other scores of the same items: `formula` gets one argument per part."""
    edges = np.cumsum([part.stats.shape[1] for part in parts])[:-1]
    formulas = [part.formula for part in parts]

    def combined(sums: Floats) -> Floats:
        return formula(*(score(columns) for score, columns in zip(formulas, np.split(sums, edges, -1), strict=True)))

    return Tally(np.hstack([part.stats for part in parts]), combined, scale)


def subtract(first: Tally, second: Tally) -> Tally:
    """One score minus another of the same items."""
    if first.formula is second.formula is _quotient and np.array_equal(first.stats[:, 1], second.stats[:, 1]):
        # Far fewer clips differ in their difference than in their pair of scores, which makes resampling cheaper.
        return ratio(first.stats[:, 0] - second.stats[:, 0], first.stats[:, 1])
    return combine([first, second], np.subtract)


def average(parts: Sequence[Tally]) -> Tally:
    """The plain mean of those of `parts` that are defined."""

    def mean_of_defined(*scores: Floats) -> Floats:
        return divide(np.nansum(scores, axis=0), np.sum(~np.isnan(scores), axis=0))

    return combine(parts, mean_of_defined, parts[0].scale)


def macro(tally: Tally, labels: Sequence[Hashable]) -> Tally:
    """The plain mean of a score over the groups that `labels`, one per item, divide the items into."""
    return average([tally.only([label == group for label in labels]) for group in dict.fromkeys(labels)])
