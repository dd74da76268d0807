"""The items behind a score: what each response was read as, and by which step."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal, TypedDict

from audioeval.graded import Graded
from audioeval.grading import Mark
from audioeval.items import Row

Filter = Literal["unparsed", "wrong", "disputed", "errors"]

FILTERS: dict[Filter, Callable[[Row, Mark], bool]] = {
    "unparsed": lambda row, mark: not row.failed and mark.unparsed,
    "wrong": lambda row, mark: not row.failed and mark.correct is False,
    "disputed": lambda row, mark: not row.failed and mark.disputed,
    "errors": lambda row, mark: row.failed,
}


class ShownItem(TypedDict):
    id: str
    question: str
    choices: list[str]
    reference: str | None
    response: str | None
    error: str | None
    answer: str | None
    step: str | None
    correct: bool | None
    official_correct: bool | None
    verdict: str | float | bool | None


def passing(graded: Graded, which: Filter) -> list[bool]:
    """For each row, whether the filter shows it."""
    by_authors = graded.record.settings.protocol is not None

    def is_shown(row: Row, mark: Mark) -> bool:
        """What is wrong goes by the rule of the primary score."""
        is_theirs = which == "wrong" and by_authors and mark.official is not None
        return FILTERS[which](row, replace(mark, correct=mark.official) if is_theirs else mark)

    return list(map(is_shown, graded.rows, graded.grades.marks))


def shown_items(graded: Graded, which: Filter) -> list[ShownItem]:
    return [
        ShownItem(
            id=row.id,
            question=row.question,
            choices=list(row.choices),
            reference=row.reference,
            response=row.response,
            error=row.error,
            answer=mark.answer,
            step=mark.step,
            correct=mark.correct,
            official_correct=mark.official,
            verdict=mark.verdict,
        )
        for row, mark, is_shown in zip(graded.rows, graded.grades.marks, passing(graded, which), strict=True)
        if is_shown
    ]
