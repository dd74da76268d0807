"""Putting rows to a judge. A failed row is never sent, and earns the least. A missing verdict takes no part."""

from collections.abc import Sequence

import numpy as np

from audioeval.grading.grades import Grades, Judging, Mark, references_of
from audioeval.items import Row
from audioeval.metrics.rules.judging.alignment import JUDGE_FAILED, JUDGED, aligned_tallies, judge_labels
from audioeval.metrics.rules.judging.correctness import judge_meaning
from audioeval.metrics.rules.judging.judge import Judge
from audioeval.metrics.rules.judging.prompts import Verdicts
from audioeval.metrics.rules.judging.rating import SCALE, Pair, Ratings, rate
from audioeval.metrics.rules.labels import Labels
from audioeval.metrics.rules.tally import Tally, mean

NONE_CHOSEN = "(no option)"


def align_marks(rows: Sequence[Row], marks: Sequence[Mark], judging: Judging) -> dict[str, Tally]:
    """Have the judge read the options that the rules could not, or all of them, and note its reading in `marks`.

    `aligned_accuracy` takes its reading where it has one, and `aligned_rate` is the share that then names an option.
    """
    read = Labels(references_of(rows), [mark.answer for mark in marks], [mark.step or "" for mark in marks])
    responses, questions = [row.text for row in rows], [row.question for row in rows]
    labels = judge_labels(judging.judge, read, responses, [row.choices for row in rows], questions, judging.judge_all)
    for mark, answer, step in zip(marks, labels.answers, labels.steps, strict=True):
        mark.judge_failed = step == JUDGE_FAILED
        if step == JUDGED:
            mark.verdict = NONE_CHOSEN if answer is None else str(answer)
    return dict(zip(("aligned_accuracy", "aligned_rate"), aligned_tallies(labels), strict=True))


def note_verdicts(marks: Sequence[Mark], verdicts: Verdicts[bool]) -> None:
    """Put the judge's yes or no in `marks`. A blank response fails unasked, so it has no verdict to show."""
    for mark, verdict, was_asked in zip(marks, verdicts.values, verdicts.asked, strict=True):
        mark.verdict = verdict if was_asked else None
        mark.judge_failed |= was_asked and verdict is None


def judge_answers(rows: Sequence[Row], judge: Judge) -> Verdicts[bool]:
    """Whether each response says what its reference says."""
    return judge_meaning(judge, [row.text for row in rows], references_of(rows), [row.question for row in rows])


def grade_open(rows: Sequence[Row], judging: Judging | None) -> Grades:
    """Open answers, which the judge finds right or wrong against their references."""
    if judging is None:
        return _awaiting_judge("accuracy", rows)
    verdicts = judge_answers(rows, judging.judge)
    marks = [Mark(correct=verdict) for verdict in verdicts.values]
    note_verdicts(marks, verdicts)
    return Grades("accuracy", {"accuracy": mean(verdicts.values)}, marks, needs_judge=True)


def grade_rated(rows: Sequence[Row], judging: Judging | None) -> Grades:
    """Open answers about described audio, which the judge rates from 1 to 10 beside their references."""
    if judging is None:
        return _awaiting_judge("judge_score", rows)
    return rated_grades(rows, rate_rows(rows, judging.judge))


def rate_rows(rows: Sequence[Row], judge: Judge) -> Ratings:
    """Ratings in both orders. A failed row is given the lowest score, and its reference the highest."""
    answered = [row for row in rows if not row.failed]
    ratings = rate(
        judge,
        [row.text for row in answered],
        references_of(answered),
        [row.question for row in answered],
        [str(row.meta.get("audio_description", "")) or None for row in answered],
    )
    # Without a verdict, the failed rows would be the whole score.
    has_verdict = ratings.failures < len(answered) or not answered

    def for_all_rows(order: Verdicts[Pair], on_failure: Pair) -> Verdicts[Pair]:
        unasked = (on_failure, "{:.0f} {:.0f}".format(*on_failure), False) if has_verdict else (None, None, False)
        given = zip(order.values, order.replies, order.asked, strict=True)
        return Verdicts(*map(list, zip(*(unasked if row.failed else next(given) for row in rows), strict=True)))

    lowest, highest = SCALE
    return Ratings(
        for_all_rows(ratings.reference_first, (highest, lowest)),
        for_all_rows(ratings.model_first, (lowest, highest)),
        [row.reference for row in rows],
    )


def rated_grades(rows: Sequence[Row], ratings: Ratings) -> Grades:
    tallies = ratings.tallies()
    marks = [
        Mark(judge_failed=True) if np.isnan(score) else Mark(verdict=None if row.failed else score)
        for row, score in zip(rows, ratings.per_item()["score"].tolist(), strict=True)
    ]
    scores = {
        "judge_score": tallies["score"],
        "reference_score": tallies["reference_score"].only([not row.failed for row in rows]),
        "win_rate": tallies["win_rate"],
    }
    return Grades("judge_score", scores, marks, needs_judge=True)


def _awaiting_judge(primary: str, rows: Sequence[Row]) -> Grades:
    return Grades(primary, {}, [Mark() for _ in rows], needs_judge=True)
