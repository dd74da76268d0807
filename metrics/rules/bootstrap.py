"""Intervals and paired tests, from a seeded bootstrap over clips.

The bootstrap gives a score's standard error. Wilson's formula turns that into an interval, because percentiles of the
resamples are too narrow for small samples and near the ends of the scale.
"""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from audioeval.metrics.rules.tally import Floats, Tally, subtract

RESAMPLES = 2000
_MOST_KINDS = 1000
_MOST_CLIPS_PER_KIND = 6  # Up to this, picking clips one by one is cheaper than drawing a count for each kind.
_RESAMPLES_AT_ONCE = 64
_Z = NormalDist().inv_cdf(0.975)
_ROUNDING = 1e-9

Codes = NDArray[np.intp]


@dataclass(frozen=True)
class Estimate:
    """A score and its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Difference(Estimate):
    """A paired difference, with the two-sided p-value of its being zero."""

    p_value: float


def clip_codes(clips: Sequence[Hashable]) -> Codes:
    """Number each item's clip, which is the form in which the functions here take clips."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(clip, len(numbers)) for clip in clips], dtype=np.intp)


def estimate(tally: Tally, clips: Codes, resamples: int = RESAMPLES, seed: int = 0) -> Estimate | None:
    """The score with its interval, or None where the score is undefined."""
    value = tally.value()
    if value is None:
        return None
    error, clip_count = _standard_error(tally, clips, resamples, seed)
    bottom, top = tally.scale
    share = (value - bottom) / (top - bottom)
    # An error rate can pass one end of its usual scale, and a speedup has only one.
    is_below, is_above = share < -_ROUNDING, share > 1 + _ROUNDING or math.isinf(top)
    if error >= _ROUNDING and (is_below or is_above):
        margin = _Z * _widening(clip_count) * error
        low, high = value - margin, value + margin
        return Estimate(value, low, min(high, top)) if is_below else Estimate(value, max(low, bottom), high)
    if error >= _ROUNDING and _ROUNDING < share < 1 - _ROUNDING:
        size = share * (1 - share) / (_widening(clip_count) * error / (top - bottom)) ** 2
    else:  # Every clip scored alike, or all at one end, which shows no more than that many single questions would.
        size = float(clip_count)
    within = min(max(share, 0.0), 1.0)
    low, high = _wilson(within, size)
    return Estimate(value, value - (within - low) * (top - bottom), value + (high - within) * (top - bottom))


def paired_difference(
    first: Tally, second: Tally, clips: Codes, resamples: int = RESAMPLES, seed: int = 0
) -> Difference | None:
    """`first` minus `second`, two scores of the same items in the same order. None where either is undefined."""
    difference = subtract(first, second)
    value = difference.value()
    if value is None:
        return None
    error, clip_count = _standard_error(difference, clips, resamples, seed)
    item_count = int(difference.stats.any(axis=1).sum())
    return _tested(value, error, clip_count, item_count, first.scale[1] - first.scale[0])


def _tested(value: float, error: float, clip_count: int, item_count: int, width: float) -> Difference:
    if error < _ROUNDING:
        # No clip differed from the rest, which only bounds the share of clips that might, even the other way.
        error = (width + abs(value)) * _wilson(0.0, clip_count)[1] / _Z
    else:
        # One imagined flip each way (Bonett and Price) keeps a handful of real flips from looking certain.
        error = math.sqrt((_widening(clip_count) * error) ** 2 + 2 * (width / item_count) ** 2)
    reach = max(width, abs(value))
    low, high = max(value - _Z * error, -reach), min(value + _Z * error, reach)
    return Difference(value, low, high, math.erfc(abs(value) / error / math.sqrt(2)))


@dataclass(frozen=True)
class Resampled:
    """A score, and what it is on each of a fixed series of resamples. It is small enough to cache for every model."""

    value: float
    scores: Floats
    clip_count: int
    item_count: int
    width: float


def resample(tally: Tally, clips: Codes, resamples: int = 500, seed: int = 0) -> Resampled | None:
    """Scores of the same `clips` meet the same resamples, which pairs any two of them."""
    value = tally.value()
    if value is None:
        return None
    generator, sums = np.random.default_rng(seed), _sums_by_clip(tally, clips)
    units = sums if len(sums) <= _MOST_KINDS else _bundled(sums[generator.permutation(len(sums))])
    scores = tally.formula(_even_draws(len(units), resamples, seed) @ units)
    return Resampled(value, np.nan_to_num(scores, nan=value), len(sums), len(clips), tally.scale[1] - tally.scale[0])


def rank_ranges(models: Sequence[Resampled]) -> list[tuple[int, int]]:
    """Each model's best and worst plausible rank, where a higher score is better.

    A rival moves a bound only if the paired difference is significant after Holm's correction over all the rivals.
    """
    scores = np.array([model.scores for model in models])
    ranges = []
    for index, model in enumerate(models):
        errors = (scores[index] - scores).std(axis=1).tolist()
        leads = [
            _tested(model.value - rival.value, error, model.clip_count, model.item_count, model.width)
            for rival, error in zip(models, errors, strict=True)
            if rival is not model
        ]
        clear = [
            lead.value
            for lead, p_value in zip(leads, holm([lead.p_value for lead in leads]), strict=True)
            if p_value < 0.05
        ]
        ranges.append((1 + sum(lead < 0 for lead in clear), len(models) - sum(lead > 0 for lead in clear)))
    return ranges


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's correction, which bounds the chance of any false alarm among all the tests."""
    corrected, floor = list(p_values), 0.0
    for rank, index in enumerate(np.argsort(p_values, kind="stable")):
        floor = max(floor, min(1.0, p_values[index] * (len(p_values) - rank)))
        corrected[index] = floor
    return corrected


def _standard_error(tally: Tally, clips: Codes, resamples: int, seed: int) -> tuple[float, int]:
    """The spread of the score over resampled clips, and the number of clips that take part in it."""
    sums = _sums_by_clip(tally, clips)
    sums = sums[sums.any(axis=1)]
    if len(sums) < 2:
        return 0.0, 1
    generator = np.random.default_rng(seed)
    kinds, counts = _like_clips(sums, generator)
    scores = tally.formula(_draws(counts, resamples, generator) @ kinds)
    scores = scores[~np.isnan(scores)]
    return (float(scores.std()) if len(scores) else 0.0), len(sums)


def _like_clips(sums: Floats, generator: np.random.Generator) -> tuple[Floats, Codes]:
    """The distinct rows and how often each occurs. Where they are few, they are far cheaper to draw than clips."""
    # A random projection tells rows apart, and sorts them whatever order the items came in.
    keys = (sums * generator.random(sums.shape[1])).sum(axis=1)
    _, first, counts = np.unique(keys, return_index=True, return_counts=True)
    if len(first) <= _MOST_KINDS:
        return sums[first], counts
    return _bundled(sums[generator.permutation(np.repeat(first, counts))]), np.ones(_MOST_KINDS, dtype=np.intp)


def _draws(counts: Codes, resamples: int, generator: np.random.Generator) -> Floats:
    """How many clips of each kind each resample holds, where the data holds `counts`."""
    size, kinds = int(counts.sum()), len(counts)
    if size > _MOST_CLIPS_PER_KIND * kinds:
        return generator.multinomial(size, counts / size, size=resamples).astype(float)
    kind_of_clip = np.repeat(np.arange(kinds), counts)
    draws = np.empty((resamples, kinds))
    for block in np.array_split(draws, resamples // _RESAMPLES_AT_ONCE + 1):
        cells = kind_of_clip[generator.integers(size, size=(len(block), size))] + kinds * np.arange(len(block))[:, None]
        block[:] = np.bincount(cells.ravel(), minlength=block.size).reshape(block.shape)
    return draws


def _sums_by_clip(tally: Tally, clips: Codes) -> Floats:
    order = np.argsort(clips, kind="stable")
    starts = np.flatnonzero(np.diff(clips[order], prepend=-1))
    return np.add.reduceat(tally.stats.take(order, axis=0), starts, axis=0)


def _bundled(shuffled: Floats) -> Floats:
    """Random bundles of clips vary as much in total as the clips do, and are fewer to draw from."""
    edges = np.arange(_MOST_KINDS + 1) * len(shuffled) // _MOST_KINDS
    sizes = np.diff(edges)
    # Bundles differ in size by one clip, which must not count as variation in the score.
    return np.add.reduceat(shuffled, edges[:-1], axis=0) + np.outer(sizes.mean() - sizes, shuffled.mean(axis=0))


@lru_cache(maxsize=16)
def _even_draws(size: int, resamples: int, seed: int) -> Floats:
    return _draws(np.ones(size, dtype=np.intp), resamples, np.random.default_rng(seed))


def _widening(clip_count: int) -> float:
    """How much wider few clips make an interval: Student's t over z, and the bootstrap's bias of (n - 1) / n."""
    freedom = clip_count - 1
    t_over_z = 1 + (_Z**2 + 1) / (4 * freedom) + (5 * _Z**4 + 16 * _Z**2 + 3) / (96 * freedom**2)
    return t_over_z * math.sqrt(clip_count / freedom)


def _wilson(share: float, size: float) -> tuple[float, float]:
    pull = _Z**2 / size
    centre = (share + pull / 2) / (1 + pull)
    margin = _Z * math.sqrt(share * (1 - share) / size + pull / (4 * size)) / (1 + pull)
    return (centre - margin if share > 0 else 0.0), (centre + margin if share < 1 else 1.0)
