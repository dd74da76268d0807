"""Scoring with any `evaluate` module, which gives a score of some items but no statistics to sum."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from audioeval.benchmark import Scoring
from audioeval.grading import Grades, Mark
from audioeval.items import Item, Row
from audioeval.metrics.rules.bootstrap import Codes
from audioeval.metrics.rules.errors import InputError
from audioeval.metrics.rules.tally import Floats, Tally, mean
from audioeval.seeding import rank
from audioeval.tasks.metrics import all_references, answers_of, read_classes
from audioeval.tasks.modules import OpenModule, described, opened_module

_BLOCKS = 40
_MOST_JACKKNIFED = 1000
_TRIED_ITEMS = 32
# A hyphen or a full stop that follows a word, as in "MOS-4", is no part of the number.
_NUMBER = re.compile(r"(?:(?<!\w)-)?(?:\d{1,30}(?:\.\d+)?|(?<![\w.])\.\d+)(?:[eE][-+]?\d{1,2})?")

# The score of the rows at some positions, or a score for each of them.
Compute = Callable[[Codes], float | Floats]


@dataclass(frozen=True)
class _Recomputed(Tally):
    """A score that is worked out anew for each choice of its items."""

    positions: Codes | None = None
    values_of: Callable[[tuple[int, ...]], Floats] | None = None

    def take(self, positions: ArrayLike) -> Tally:
        assert self.positions is not None and self.values_of is not None
        return _recomputed(self.values_of, self.positions[np.asarray(positions, dtype=np.intp)], self.scale)


def grade_with_module(scoring: Scoring, rows: Sequence[Row]) -> Grades:
    """A module that the user has not opened gives only a note."""
    assert scoring.module is not None
    name, best, worst = scoring.module.score, scoring.module.best, scoring.module.worst
    # Whatever ranks or compares takes the higher primary score for the better.
    primary = name if best > worst else f"{best + worst:g}_minus_{name}"
    if (module := opened_module(scoring)) is None:
        note = (
            f"There is no score: it needs the evaluate module {scoring.metric!r:.80}, and no code that a submission "
            "names is run. If you trust it, give a task file with that module and its settings as --benchmark."
        )
        return Grades(primary, {}, [Mark() for _ in rows], notes=[note])
    predictions, references, marks = _inputs(module, rows)
    if None in predictions:
        note = f"There is no score: {scoring.metric} takes numbers, and some responses do not hold exactly one."
        return Grades(primary, {}, marks, notes=[note])
    compute, everything = _computer(module, predictions, references), np.arange(len(rows))
    whole, scale = compute(everything), (min(best, worst), max(best, worst))

    @cache
    def values_of(positions: tuple[int, ...]) -> Floats:
        chosen = np.array(positions, dtype=np.intp)
        if isinstance(whole, np.ndarray):
            return whole[chosen]
        value = whole if np.array_equal(chosen, everything) else _or_nan(compute, chosen)
        return value + _influences(compute, chosen, rows)

    tallies = {name: _recomputed(values_of, everything, scale)}
    if primary != name:
        tallies[primary] = _recomputed(lambda positions: best + worst - values_of(positions), everything, scale)
    return Grades(primary, tallies, marks)


def try_module(scoring: Scoring, items: Sequence[Item]) -> None:
    """Score a few right and wrong answers, so that a fault in the task file shows before a model has run."""
    module, tried = opened_module(scoring), items[:: max(len(items) // _TRIED_ITEMS, 1)]
    assert module is not None and scoring.module is not None
    if not tried:
        return
    for item in items if module.takes_numbers else ():
        if _only_number(item.reference or "") is None:
            raise InputError(f"the module takes numbers, but the answer of item {item.id!r} is {item.reference!r:.80}")
    rows = [Row.of(item, response=None) for item in tried]
    rows = [replace(row, response=all_references(row)[0]) for row in rows]
    right, references, _ = _inputs(module, rows)
    perfect, mixed_up = (
        np.mean(_computer(module, given, references)(np.arange(len(rows)))) for given in (right, right[1:] + right[:1])
    )
    if (perfect - mixed_up) * (scoring.module.best - scoring.module.worst) < 0:
        raise InputError(
            f"right answers score {perfect:g} and wrong ones {mixed_up:g}, so swap `module.best` and `module.worst`"
        )


def _inputs(module: OpenModule, rows: Sequence[Row]) -> tuple[list[Any], list[Any], list[Mark]]:
    """Predictions and references in the form that the module declares: classes, numbers or text."""
    if module.dtype("predictions").startswith("int"):
        labels, marks = read_classes(rows)
        codes = {label: code for code, label in enumerate(sorted(set(map(str, labels.references))))}
        if all(label.isdecimal() for label in codes):
            codes = {label: int(label) for label in codes}
        return [codes.get(mark.answer or "", -1) for mark in marks], [codes[str(r)] for r in labels.references], marks
    answers = answers_of(rows)
    if module.takes_numbers:
        numbers = [_only_number(answer) for answer in answers]
        marks = [Mark(answer, unparsed=number is None) for answer, number in zip(answers, numbers, strict=True)]
        return numbers, [_only_number(row.reference or "") for row in rows], marks
    marks = read_classes(rows)[1] if rows[0].choices else [Mark(answer) for answer in answers]
    lists = [all_references(row) for row in rows]
    takes_lists = any(hasattr(form.get("references"), "feature") for form in module.forms)
    if not takes_lists and any(len(several) > 1 for several in lists):
        raise InputError(f"{module.scoring.metric} takes one reference for each item, but the data has several.")
    as_lists = takes_lists and (module.dtype("references") != "string" or any(len(several) > 1 for several in lists))
    return [mark.answer or "" for mark in marks], lists if as_lists else [first for first, *_ in lists], marks


def _only_number(text: str) -> float | None:
    found = _NUMBER.findall(text.replace("\N{MINUS SIGN}", "-"))
    return float(found[0]) if len(found) == 1 else None


def _computer(module: OpenModule, predictions: list[Any], references: list[Any]) -> Compute:
    assert module.scoring.module is not None
    metric, name = module.scoring.metric, module.scoring.module.score

    def compute(positions: Codes) -> float | Floats:
        try:
            result = module.evaluator.compute(
                predictions=[predictions[at] for at in positions],
                references=[references[at] for at in positions],
                **module.settings,
            )
        except Exception as error:  # It is anyone's code, and can fail in any way.
            raise InputError(f"The module {metric} failed with {described(error)}. Check `settings`.") from error
        score = result.get(name) if isinstance(result, dict) else result
        if isinstance(score, Real):
            return float(score) if math.isfinite(score) else math.nan
        if isinstance(score, list) and len(score) == len(positions) and all(isinstance(one, Real) for one in score):
            return np.array(score, dtype=float)
        raise InputError(f"`module.score` is {name!r}, which is no number in what {metric} returns: {result!r:.300}.")

    return compute


def _or_nan(compute: Compute, positions: Codes) -> float:
    """A module that scores all the items may have no score for a few, as a correlation has none for one."""
    try:
        return float(compute(positions)) if len(positions) else math.nan
    except InputError:
        return math.nan


def _influences(compute: Compute, positions: Codes, rows: Sequence[Row]) -> Floats:
    """A number per item. They sum to zero, and their mean varies under resampling as much as the score does.

    The clips are dealt into blocks, and one item of each carries its block's pull on the score. Two models get the same
    blocks, which pairs them. Few items are scored without each block in turn (the jackknife). With many, a block is
    large enough to be scored alone, which costs one more pass in all.
    """
    influences = np.zeros(len(positions))
    clips = sorted({rows[at].clip for at in positions}, key=lambda clip: rank("block", clip))
    count = min(_BLOCKS, len(clips))
    if count < 2:
        return influences
    places = {clip: place % count for place, clip in enumerate(clips)}
    blocks = np.array([places[rows[at].clip] for at in positions])
    if len(positions) <= _MOST_JACKKNIFED:
        pulls = (1 - count) * np.array([_or_nan(compute, positions[blocks != block]) for block in range(count)])
    else:
        pulls = np.array([_or_nan(compute, positions[blocks == block]) for block in range(count)])
    if not np.isnan(pulls).any():
        carriers = np.unique(blocks, return_index=True)[1]
        # The bootstrap corrects for the number of clips, where it is the blocks that are few.
        widening = math.sqrt(count / (count - 1) * (len(clips) - 1) / len(clips))
        influences[carriers] = (pulls - pulls.mean()) * widening * len(positions) / count
    return influences


def _recomputed(values_of: Callable[[tuple[int, ...]], Floats], positions: Codes, scale: tuple[float, float]) -> Tally:
    tally = mean(values_of(tuple(positions.tolist())), scale)
    return _Recomputed(tally.stats, tally.formula, scale, positions, values_of)
