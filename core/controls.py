"""Control runs: the same questions without the right audio, or with the options rotated, and what they show."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from audioeval.graded import Graded, shared_positions
from audioeval.items import Clip, Item
from audioeval.metrics.rules.bootstrap import Codes, clip_codes, estimate, paired_difference
from audioeval.metrics.rules.errors import InputError
from audioeval.metrics.rules.tally import Floats, Tally, combine, divide, mean
from audioeval.option_order import movable_count, rotations, unrotated_id
from audioeval.results import Score, as_score
from audioeval.seeding import rank

_SIGNED = (-1.0, 1.0)


def swapped_clips(items: Sequence[Item]) -> dict[tuple[Clip, ...], tuple[Clip, ...]]:
    """For each item's audio, another item's. The pairing is random, since neighbours often share their answer."""
    names = {item.clips: item.clip for item in items}
    if len(names) < 2:
        raise InputError("--control swap needs at least two different clips. Use --control silence.")
    order = sorted(names, key=lambda clips: rank("swap", names[clips], [clip.start_s for clip in clips]))
    return dict(zip(order, [*order[1:], order[0]], strict=True))


def control_scores(graded: Graded) -> dict[str, Score]:
    """The scores that a run's controls add to its result."""
    controls = {name: control for name, control in graded.controls.items() if control.grades.tallies}
    scores: dict[str, Score | None] = {}
    without_audio = [name for name in ("silence", "swap") if name in controls]
    for name, score_name in zip(without_audio, ("audio_gain", "audio_gain_swap"), strict=False):
        scores[score_name] = _gain(graded, controls[name])
    if "backbone" in controls:
        for prefix in ("", "official_"):
            rate = prefix + graded.grades.primary.removeprefix("official_")
            scores[f"{prefix}forgetting_rate"] = _forgetting_rate(graded, controls["backbone"], rate)
    if "rotate" in controls:
        scores |= _rotation_scores(graded, controls["rotate"])
    return {name: score for name, score in scores.items() if score is not None}


def coverage_notes(graded: Graded) -> list[str]:
    """A control that was sampled or interrupted gives scores of fewer items than the result's own."""
    notes = []
    for name, control in graded.controls.items():
        asked = {unrotated_id(row.id) if name == "rotate" else row.id for row in control.rows}
        due = {row.id for row in graded.rows if name != "rotate" or row.kind == "choice"}
        if due - asked:
            notes.append(
                f"The {name} control covers only {len(due & asked):,} of these {len(due):,} items. "
                "Run it again to add the rest."
            )
    return notes


def _paired(graded: Graded, control: Graded, name: str) -> tuple[Tally, Tally, Codes] | None:
    own, other = shared_positions([graded, control])
    if name not in graded.grades.tallies or name not in control.grades.tallies or not len(own):
        return None
    return graded.grades.tallies[name].take(own), control.grades.tallies[name].take(other), graded.clips[own]


def _gain(graded: Graded, control: Graded) -> Score | None:
    paired = _paired(graded, control, graded.grades.primary)
    difference = paired and paired_difference(*paired)
    return as_score(difference, paired[0].scale) if paired and difference else None


def _forgetting_rate(graded: Graded, backbone: Graded, name: str) -> Score | None:
    """The change in a score from the text-only backbone's, as a share of the backbone's."""
    if (paired := _paired(graded, backbone, name)) is None:
        return None
    own, other, clips = paired
    found = estimate(combine([own, other], lambda ours, theirs: divide(ours - theirs, theirs), _SIGNED), clips)
    return as_score(found) if found else None


def _rotation_scores(graded: Graded, rotated: Graded) -> dict[str, Score]:
    turns = defaultdict(list)
    for row, mark in zip(rotated.rows, rotated.grades.marks, strict=True):
        turns[unrotated_id(row.id)].append((row, mark))
    rows = [
        row for row in graded.rows if sum(not turn.failed for turn, _ in turns[row.id]) == len(rotations(row.choices))
    ]
    if not rows:
        return {}
    # Per item: how much more often each position was chosen than by a model that follows the options' text.
    excess = np.zeros((len(rows), max(len(row.choices) for row in rows) + 1))
    for position, row in enumerate(rows):
        movable = movable_count(row.choices)
        for turn, mark in turns[row.id]:
            if mark.answer in turn.choices[:movable]:
                excess[position, turn.choices.index(mark.answer)] += 1
                excess[position, :movable] -= 1 / movable
                excess[position, -1] += 1
    tallies = {
        "rotation_accuracy": mean([all(mark.correct for _, mark in turns[row.id]) for row in rows]),
        "position_bias": Tally(excess, _misplaced_share),
    }
    clips = clip_codes([row.clip for row in rows])
    return {name: as_score(found) for name, tally in tallies.items() if (found := estimate(tally, clips))}


def _misplaced_share(sums: Floats) -> Floats:
    """The share of answers that would have to move for every position to be chosen equally often."""
    return divide(np.abs(sums[..., :-1]).sum(axis=-1).round(9) / 2, sums[..., -1])
