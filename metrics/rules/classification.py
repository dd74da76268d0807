"""Precision, recall and F1 by class, weighted and macro, as scikit-learn defines them with `zero_division=0`.

A prediction of None is unparsed: it lowers its reference's recall and touches no precision.
"""

import struct
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass
from itertools import chain
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from audioeval.metrics.rules.tally import Floats, Tally, divide

Indices = NDArray[np.intp]
Marks = tuple[Indices, Indices]
UNPARSED = -1


def _precision(hits: Floats, support: Floats, predicted: Floats) -> Floats:
    return divide(hits, predicted, empty=0.0)


def _recall(hits: Floats, support: Floats, predicted: Floats) -> Floats:
    return divide(hits, support, empty=0.0)


def _f1(hits: Floats, support: Floats, predicted: Floats) -> Floats:
    return divide(2 * hits, support + predicted, empty=0.0)


Measure = Callable[[Floats, Floats, Floats], Floats]
MEASURES: dict[str, Measure] = {"f1": _f1, "precision": _precision, "recall": _recall}


def _averaged(measure: Measure, weighted: bool) -> Callable[[Floats], Floats]:
    def formula(sums: Floats) -> Floats:
        hits, support, predicted = np.split(sums, 3, axis=-1)
        # A class that these items neither have nor were given is no part of their macro mean.
        weights = support if weighted else support + predicted > 0
        return divide((measure(hits, support, predicted) * weights).sum(axis=-1), weights.sum(axis=-1))

    return formula


@dataclass(frozen=True)
class ClassCounts:
    """`counts[item, kind, class]`, where the kinds are hits, references and predictions."""

    classes: list[Hashable]
    counts: Floats

    def tallies(self) -> dict[str, Tally]:
        """`weighted_f1`, `weighted_precision`, `weighted_recall` and their three `macro_` counterparts."""
        stats = self.counts.reshape(len(self.counts), 3 * len(self.classes))
        return {
            f"{average}_{name}": Tally(stats, _averaged(measure, average == "weighted"))
            for average in ("weighted", "macro")
            for name, measure in MEASURES.items()
        }

    def f1(self, label: Hashable) -> Tally:
        """One class's F1, undefined where the class is neither a reference nor a prediction."""

        def formula(sums: Floats) -> Floats:
            return np.where(sums.any(axis=-1), _f1(*np.moveaxis(sums, -1, 0)), np.nan)

        if label not in self.classes:
            return Tally(np.zeros((len(self.counts), 3)), formula)
        return Tally(self.counts[:, :, self.classes.index(label)], formula)

    def per_class(self) -> dict[Hashable, dict[str, float]]:
        """Each class's `f1`, `precision`, `recall` and `support` (its number of references)."""
        hits, support, predicted = self.counts.sum(axis=0)
        columns = {name: measure(hits, support, predicted).tolist() for name, measure in MEASURES.items()}
        columns["support"] = support.astype(int).tolist()
        return {label: {name: column[at] for name, column in columns.items()} for at, label in enumerate(self.classes)}


class _Codes(dict[Hashable, int]):
    """Numbers the labels as they first appear."""

    def __init__(self) -> None:
        super().__init__({None: UNPARSED})

    def __missing__(self, label: Hashable) -> int:
        self[label] = code = len(self) - 1
        return code

    def of(self, labels: Sequence[Hashable]) -> Indices:
        # One getter for all is the fastest lookup, but it gives a tuple only for two keys or more.
        codes = itemgetter(*labels)(self) if len(labels) > 1 else [self[label] for label in labels]
        return np.frombuffer(struct.pack(f"{len(codes)}n", *codes), dtype=np.intp)  # Twice as fast as numpy's own ways.

    def classes(self) -> list[Hashable]:
        return list(self)[1:]


def _count(classes: list[Hashable], size: int, kinds: Sequence[Marks], by_item: bool) -> ClassCounts:
    """Count from the (items, classes) of the hits, of the references and of the predictions."""
    rows, width = size if by_item else 1, len(classes)
    counts = [
        np.bincount(items * width + codes if by_item else codes, minlength=rows * width).reshape(rows, width)
        for items, codes in kinds
    ]
    return ClassCounts(classes, np.stack(counts, axis=1).astype(float))


def count_classes(
    references: Sequence[Hashable], predictions: Sequence[Hashable | None], by_item: bool = True
) -> ClassCounts:
    """Count one label per item. Without `by_item` the items are summed into one row, which scores the same."""
    codes = _Codes()
    expected, given = codes.of(references), codes.of(predictions)
    right, parsed = np.flatnonzero(given == expected), np.flatnonzero(given != UNPARSED)
    kinds = (right, given[right]), (np.arange(len(expected)), expected), (parsed, given[parsed])
    return _count(codes.classes(), len(expected), kinds, by_item)


def count_label_sets(
    references: Sequence[Collection[Hashable]], predictions: Sequence[Collection[Hashable]], by_item: bool = True
) -> ClassCounts:
    """Count any number of labels per item. A label repeated within an item counts once."""
    codes = _Codes()
    sides = [
        (np.repeat(np.arange(len(rows)), list(map(len, rows))), codes.of(list(chain.from_iterable(rows))))
        for rows in (references, predictions)
    ]
    width = len(codes.classes())
    # Asked for counts, numpy sorts, which on these nearly sorted cells is many times faster than its hashing.
    expected, given = (np.unique_counts(items * width + labels).values for items, labels in sides)
    kinds = [
        np.divmod(cells, width) for cells in (np.intersect1d(expected, given, assume_unique=True), expected, given)
    ]
    return _count(codes.classes(), len(references), kinds, by_item)


def class_tallies(references: Sequence[Hashable], predictions: Sequence[Hashable | None]) -> dict[str, Tally]:
    """`accuracy`, and the weighted and macro scores of `ClassCounts.tallies`, for one label per item."""
    tallies = count_classes(references, predictions).tallies()
    # With one label per item, weighted recall is the share of items that are right.
    return {"accuracy": tallies["weighted_recall"], **tallies}
