"""Speech-IFEval: whether a response obeys a constraint on its form, whatever the quality of its answer."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from audioeval.benchmark import Benchmark
from audioeval.benchmarks._speech_ifeval_data import audio_files, question_files
from audioeval.data.cells import cell_text
from audioeval.data.source import Source
from audioeval.data.tables import Record, read_table
from audioeval.grading import Grades, Judging, Mark, merge
from audioeval.grading.by_judge import note_verdicts
from audioeval.items import Item, Row
from audioeval.metrics.rules.instructions.rules import follows, read_rule
from audioeval.metrics.rules.judging.correctness import judge_reasoning
from audioeval.metrics.rules.official import speech_ifeval as official
from audioeval.metrics.rules.tally import mean
from audioeval.protocols import AuthorsProtocol

REASONING, TEXT = "chain_of_thought", "text"
FILES = {
    "closed_ended": "closed_ended_questions",
    "creative_writing": "creative_writing",
    REASONING: "chain-of-thought",
}
_PARTS_BY_METRIC = {"open": "creative_writing", "cot": REASONING}
_COLUMNS = ("audio_filepath", "textual_audio", "instruction", "dataset", "metric")


def load(source: Source) -> Iterator[Item]:
    paths = question_files(source, [stem for part, stem in FILES.items() if source.subset in (part, "all", TEXT)])
    audio = None if source.subset == TEXT else audio_files(source, paths[0])
    for path in paths:
        table = read_table(path).require(*_COLUMNS)
        for index, record in enumerate(table.records):
            with source.faults_of(table.where(index)):
                item = _item(record, index)
                if audio is None:
                    heard = f"Speech Input: {cell_text(record.get('textual_audio'))}\n\n{item.question}"
                    yield replace(item, question=heard, meta=item.meta | {"instruction": item.question})
                elif source.subset in ("all", item.groups["part"]):
                    yield replace(item, clips=(audio.clip(f"audios/{record.get('audio_filepath')}"),))


def _item(record: Record, index: int) -> Item:
    part = _PARTS_BY_METRIC.get(cell_text(record.get("metric")), "closed_ended")
    question, dataset = cell_text(record.get("instruction")), cell_text(record.get("dataset"))
    if part == REASONING:  # These rows have no id of their own.
        return Item(f"cot-{index}", (), question, "", "open", groups={"part": part, "dataset": dataset})
    rule: Record = {name: record[name] for name in ("instruction_id_list", "kwargs") if name in record}
    read_rule(rule)
    groups = {"part": part, "constraint": "+".join(rule["instruction_id_list"]), "dataset": dataset}
    return Item(cell_text(record.get("id")), (), question, cell_text(record.get("label")), "open", (), groups, rule)


def grade(rows: Sequence[Row], judging: Judging | None) -> Grades:
    parts = [row.groups.get("part", "") for row in rows]
    graded = [
        (positions, grader([rows[at] for at in positions], judging))
        for grader, wanted in ((_grade_constraints, False), (_grade_reasoning, True))
        if (positions := [at for at, part in enumerate(parts) if (part == REASONING) == wanted])
    ]
    grades = merge(graded, len(rows))
    # A mean of just the parts that have verdicts would not be IFrate.
    has_all = all(any(mark.correct is not None for mark in part.marks) for _, part in graded)
    for prefix, verdicts in (
        ("", [mark.correct for mark in grades.marks]),
        ("official_", [mark.official for mark in grades.marks]),
    ):
        rates = {f"{prefix}{name}_rate": mean(verdicts).only([part == name for part in parts]) for name in FILES}
        overall = {f"{prefix}ifrate": official.ifrate(verdicts, parts)} if has_all else {}
        grades = grades.with_tallies(**overall, **rates)
    return grades


def _grade_constraints(rows: Sequence[Row], judging: Judging | None) -> Grades:
    rules = [read_rule(row.meta) for row in rows]
    marks = [
        Mark(correct=follows(row.text, rule), official=official.followed(row.text, rule))
        for row, rule in zip(rows, rules, strict=True)
    ]
    return Grades("ifrate", {}, marks)


def _grade_reasoning(rows: Sequence[Row], judging: Judging | None) -> Grades:
    marks = [Mark() for _ in rows]
    if judging is not None:
        instructions = [str(row.meta.get("instruction", row.question)) for row in rows]
        verdicts = judge_reasoning(judging.judge, [row.text for row in rows], instructions)
        for mark, verdict, reply in zip(marks, verdicts.values, verdicts.replies, strict=True):
            theirs = official.shows_reasoning(reply)
            # Their script stops at a reply in another form, such as a bare "yes", so it gives no other verdict.
            mark.correct, mark.official = verdict, verdict if theirs is None else theirs
        note_verdicts(marks, verdicts)
    return Grades("ifrate", {}, marks, needs_judge=True)


BENCHMARK = Benchmark(
    name="speech_ifeval",
    summary="Constraints on a response's form, in closed-ended, creative and chain-of-thought tasks",
    licence="None stated; the audio keeps the terms of its corpora, IEMOCAP among them",
    citation="Lu, Kuan and Lee, 2025. Speech-IFEval. arXiv:2505.19037",
    subsets={"all": 1533, "closed_ended": 933, "creative_writing": 400, REASONING: 200, TEXT: 1533},
    load=load,
    grade=grade,
    system="Follow the given instructions.",
    max_new_tokens=2048,
    backbone_subset=TEXT,
    authors=AuthorsProtocol(
        caveat="The authors' judge is gpt-4o-2024-11-20 at its default temperature, with a prompt in other words."
    ),
)
