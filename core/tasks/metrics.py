"""The metrics of ours that a task can name. None opens a file or an address, so any submission may name one too."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from audioeval import limits
from audioeval.benchmark import Scoring
from audioeval.grading import Grader, Grades, Judging, Mark, grade_by_kind, grade_rated
from audioeval.items import Item, Kind, Row
from audioeval.metrics.rules.classification import count_classes
from audioeval.metrics.rules.errors import InputError
from audioeval.metrics.rules.extraction.reasoning import without_reasoning
from audioeval.metrics.rules.labels import STRATEGIES, Labels, read_labels
from audioeval.metrics.rules.tally import Tally, mean
from audioeval.metrics.rules.transcription import transcription_tallies
from audioeval.metrics.rules.translation import bleu, chrf
from audioeval.metrics.rules.unspaced import UNSPACED_CHARACTER

REFERENCE_COUNT = "reference_count"  # In the `meta` of a row whose reference has a line for each of several.


@dataclass(frozen=True)
class Metric:
    """`settings` has each one's allowed values, the default first. Without `grade`, `judged` scores.

    `by_character` is the setting, and its value, for a script that has no spaces.
    """

    kind: Kind
    grade: Callable[..., Grades] | None = None
    settings: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    by_character: tuple[str, str] | None = None
    judged: Grader = grade_by_kind


def metric_scoring(name: str, settings: Mapping[str, Any]) -> Scoring:
    """The metric with all its settings, so that a later change of a default moves no saved score."""
    if name not in METRICS:
        raise InputError(f"`metric` is {name!r:.60}, not one of {', '.join(METRICS)}. Any other goes under `module`")
    allowed = METRICS[name].settings
    chosen = {setting: values[0] for setting, values in allowed.items()}
    for setting, value in settings.items():
        if setting not in allowed:
            raise InputError(f"`settings.{setting:.60}` is no setting of {name}, which has {list(allowed) or 'none'}")
        if value not in allowed[setting]:
            raise InputError(f"`settings.{setting}` is {value!r:.60}, not one of {list(allowed[setting])}")
        chosen[setting] = allowed[setting][allowed[setting].index(value)]
    return Scoring(metric=name, settings=chosen)


def check_fit(name: str, settings: Mapping[str, Any], items: Sequence[Item]) -> None:
    """Counting words in a script without spaces gives a believable score that means nothing."""
    if (needed := METRICS[name].by_character) and needed[0] not in settings:
        text = "".join((item.reference or "")[:200] for item in items[:200])
        if 2 * len(UNSPACED_CHARACTER.findall(text)) > sum(map(str.isalpha, text)):
            raise InputError(f"the answers have no spaces between words, so set `settings.{needed[0]}` to {needed[1]}")


def grade_with_metric(scoring: Scoring, rows: Sequence[Row], judging: Judging | None) -> Grades:
    try:
        settings = metric_scoring(scoring.metric, scoring.settings).settings
    except InputError as error:
        raise InputError(f"The scoring in run.json is not one that this audioeval has: {error}.") from None
    metric = METRICS[scoring.metric]
    return metric.grade(rows, **settings) if metric.grade else metric.judged(rows, judging)


def all_references(row: Row) -> list[str]:
    reference = row.reference or ""
    return reference.split("\n") if REFERENCE_COUNT in row.meta else [reference]


def answers_of(rows: Sequence[Row]) -> list[str]:
    return [without_reasoning(row.text).strip() for row in rows]


def read_classes(rows: Sequence[Row], strategy: str = "extract") -> tuple[Labels, list[Mark]]:
    """Each response as one of its item's options or, where it has none, as one of the distinct references."""
    references = [row.reference or "" for row in rows]
    choices, questions = [row.choices for row in rows], [row.question for row in rows]
    labels = read_labels(answers_of(rows), references, choices, questions, strategy)
    return labels, [
        Mark(None if answer is None else str(answer), step, correct, unparsed=answer is None or step == "other_label")
        for answer, step, correct in zip(labels.answers, labels.steps, labels.correct(), strict=True)
    ]


def _grade_accuracy(rows: Sequence[Row], strategy: str) -> Grades:
    labels, marks = read_classes(rows, strategy)
    return Grades("accuracy", {"accuracy": mean(labels.correct())}, marks)


def _grade_f1(average: str, rows: Sequence[Row], strategy: str) -> Grades:
    labels, marks = read_classes(rows, strategy)
    answers = labels.answers
    if average == "weighted":  # A label that is no class weighs nothing, and a model can write thousands of them.
        answers = [None if mark.unparsed else answer for answer, mark in zip(answers, marks, strict=True)]
    limits.check_rows("The table of items by class", len(rows), 3 * len({*labels.references, *answers}))
    tallies = count_classes(labels.references, answers).tallies()
    averaged = {name: tally for name, tally in tallies.items() if name.startswith(average)}
    return Grades(f"{average}_f1", averaged | {"accuracy": mean(labels.correct())}, marks)


def _grade_words(rows: Sequence[Row], normalizer: str, unit: str) -> Grades:
    answers = [None if row.failed else answer for row, answer in zip(rows, answers_of(rows), strict=True)]
    tallies = transcription_tallies([row.reference or "" for row in rows], answers, normalizer, unit)
    return Grades("war", tallies, [Mark(answer) for answer in answers])


def _grade_translation(score: Callable[..., Tally], rows: Sequence[Row], **settings: Any) -> Grades:
    name, answers = score.__name__, answers_of(rows)
    tally = score(answers, list(map(all_references, rows)), **settings)
    return Grades(name, {name: tally}, [Mark(answer) for answer in answers])


_STRATEGY, _LOWERCASE = {"strategy": STRATEGIES}, {"lowercase": (False, True)}
METRICS = {
    "extract_accuracy": Metric("short_answer", _grade_accuracy, _STRATEGY),
    "weighted_f1": Metric("short_answer", partial(_grade_f1, "weighted"), _STRATEGY),
    "macro_f1": Metric("short_answer", partial(_grade_f1, "macro"), _STRATEGY),
    "word_accuracy": Metric(
        "transcription",
        _grade_words,
        {"normalizer": ("basic", "whisper", "none", "audiomarathon"), "unit": ("word", "character")},
        ("unit", "character"),
    ),
    # sacreBLEU's other tokenizers download a model or need MeCab.
    "bleu": Metric(
        "open",
        partial(_grade_translation, bleu),
        {"tokenize": ("13a", "intl", "zh", "char", "none"), **_LOWERCASE},
        ("tokenize", "char"),
    ),
    "chrf": Metric("open", partial(_grade_translation, chrf), {"word_order": (0, 1, 2), **_LOWERCASE}),
    "yes_proportion": Metric("yes_no"),
    "gpt_alignment": Metric("choice"),
    "judge_score": Metric("open", judged=grade_rated),
}
