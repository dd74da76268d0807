"""IFEval-Audio: a rule checks each response's form, and a judge its meaning."""

from collections.abc import Iterator, Sequence

from audioeval.benchmark import Benchmark
from audioeval.data.cells import cell_text
from audioeval.data.source import Source
from audioeval.data.splits import read_split, with_named_clips
from audioeval.data.tables import read_table
from audioeval.grading import Grades, Judging, Mark
from audioeval.grading.by_judge import judge_answers, note_verdicts
from audioeval.items import Clip, Item, Row
from audioeval.metrics.rules.errors import InputError
from audioeval.metrics.rules.instructions.following import following_tallies
from audioeval.metrics.rules.instructions.rules import follows, read_rule
from audioeval.metrics.rules.official import ifeval_audio as official
from audioeval.protocols import AuthorsProtocol

_RULE = ("rule", "rule_content")
_COLUMNS = ("context", "instruction", "answer", "instruction_type", *_RULE)


def load(source: Source) -> Iterator[Item]:
    files = source.open("YichenG170/AudioLLMInstructionFollowing")
    if source.has_file(files):
        table = with_named_clips(read_table(source.file(files), _COLUMNS)).require(*_COLUMNS)
    else:
        table = read_split(files, *_COLUMNS, split="train")
    for index, record in enumerate(table.records):
        with source.faults_of(table.where(index)):
            audio = record.get("context")
            yield Item(
                str(index),
                (audio if isinstance(audio, Clip) else files.clip(cell_text(audio)),),
                cell_text(record.get("instruction")),
                cell_text(record.get("answer")),
                "open",
                groups={"dimension": cell_text(record.get("instruction_type"))},
                meta={name: record.get(name) for name in _RULE},
            )


def grade(rows: Sequence[Row], judging: Judging | None) -> Grades:
    followed = [_followed(row) for row in rows]
    checkable = [obeys is not None for obeys in followed]
    # An empty text passes most of the authors' checks, so a failed item is not put to them.
    checks = [not row.failed and official.rule_check(row.text, *map(row.meta.get, _RULE)) for row in rows]
    marks = [Mark(None if obeys is None else "followed" if obeys else "not followed") for obeys in followed]
    tallies = following_tallies(followed) | official.official_tallies(checks)
    if judging is not None:
        verdicts = judge_answers(rows, judging.judge)
        note_verdicts(marks, verdicts)
        for mark, obeys, check, right in zip(marks, followed, checks, verdicts.values, strict=True):
            if right is not None:
                mark.correct, mark.official = obeys and right, bool(check) and right
        tallies = following_tallies(followed, verdicts.values) | official.official_tallies(checks, verdicts.replies)
        tallies["osr"] = tallies["osr"].only(checkable)
    left_out = f"{checkable.count(False):,} items have a rule that cannot be checked, and no part in ifr and osr."
    return Grades("osr", tallies, marks, needs_judge=True, notes=[] if all(checkable) else [left_out])


def _followed(row: Row) -> bool | None:
    """None for a faulty rule, such as an unknown id, which is the same for every model."""
    try:
        rule = read_rule(row.meta)
    except InputError:
        return None
    return follows(row.text, rule)


BENCHMARK = Benchmark(
    name="ifeval_audio",
    summary="Instructions on a response's form, checked by rule, with its meaning checked by a judge",
    licence="Unconfirmed; treat as non-commercial, and do not redistribute",
    citation="Gao et al., 2025. IFEval-Audio. arXiv:2505.16774",
    subsets={"train": 280},
    load=load,
    grade=grade,
    gated=True,
    authors=AuthorsProtocol(
        long_audio="truncate",
        caveat="The authors fix no decoding, and give several models only a clip's first 30 s; here a clip is cut "
        "where the model's processor would. Their judge is Llama-3-70B-Instruct, with a prompt in other words.",
    ),
)
