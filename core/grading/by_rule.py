"""The kinds of question that rules can grade."""

from collections.abc import Sequence

from audioeval.grading.by_judge import align_marks
from audioeval.grading.grades import Grades, Judging, Mark, references_of
from audioeval.items import Row
from audioeval.metrics.rules.choices import grade_choices
from audioeval.metrics.rules.extraction.reasoning import without_reasoning
from audioeval.metrics.rules.extraction.short_answer import read_short_answer, short_answer_matches
from audioeval.metrics.rules.extraction.yes_no import read_yes_no
from audioeval.metrics.rules.tally import mean
from audioeval.metrics.rules.transcription import count_edits
from audioeval.metrics.rules.yes_no import yes_no_tallies


def grade_choice(rows: Sequence[Row], judging: Judging | None) -> Grades:
    read = grade_choices(
        [row.text for row in rows], references_of(rows), [row.choices for row in rows], [row.question for row in rows]
    )
    marks = [
        Mark(None if answer is None else row.choices[answer], step, correct, unparsed=answer is None)
        for row, answer, step, correct in zip(rows, read.answers, read.steps, read.correct, strict=True)
    ]
    grades = Grades("accuracy", {"accuracy": mean(read.correct)}, marks)
    return grades if judging is None else grades.with_tallies(**align_marks(rows, marks, judging))


def grade_yes_no(rows: Sequence[Row], judging: Judging | None) -> Grades:
    reads = [read_yes_no(row.text, row.question, row.choices or None) for row in rows]
    marks = [
        Mark(read.answer, read.step, read.answer == row.reference, unparsed=read.answer is None)
        for row, read in zip(rows, reads, strict=True)
    ]
    tallies = yes_no_tallies(references_of(rows), [read.answer for read in reads])
    return Grades(
        "accuracy",
        {name: tallies[name] for name in ("accuracy", "weighted_f1", "yes_f1", "no_f1", "yes_proportion")},
        marks,
    )


def grade_short_answer(rows: Sequence[Row], judging: Judging | None) -> Grades:
    marks = []
    for row, reference in zip(rows, references_of(rows), strict=True):
        read, correct = (
            read_short_answer(row.text, row.question),
            short_answer_matches(row.text, reference, row.question),
        )
        marks.append(Mark(read.answer, read.step, correct, unparsed=read.answer is None and not correct))
    return Grades("accuracy", {"accuracy": mean([mark.correct for mark in marks])}, marks)


def grade_transcription(rows: Sequence[Row], judging: Judging | None) -> Grades:
    """Chinese, Japanese and Thai have no spaces, so each of their characters counts as a word."""
    if all(row.meta.get("normalised") for row in rows):  # By another tool. A second pass would move its figure.
        edits = count_edits(references_of(rows), [row.response for row in rows], "none")
        return Grades("war", edits.tallies(), [Mark(row.text) for row in rows])
    transcripts = [None if row.failed else without_reasoning(row.text) for row in rows]
    edits = count_edits(references_of(rows), transcripts, unit="mixed")
    return Grades("war", edits.tallies(), [Mark(transcript) for transcript in transcripts])
