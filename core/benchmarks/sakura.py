"""SAKURA: a single-hop and a multi-hop question on each clip of four tracks."""

import re
from collections.abc import Iterator, Sequence
from string import ascii_lowercase

from audioeval.benchmark import Benchmark
from audioeval.benchmarks._sakura_data import TRACKS, read_track
from audioeval.data.cells import cell_option
from audioeval.data.source import Source
from audioeval.grading import Grades, Judging, grade_choice
from audioeval.grading.by_judge import note_verdicts
from audioeval.items import Item, Row
from audioeval.metrics.rules.errors import InputError
from audioeval.metrics.rules.judging.correctness import judge_selection
from audioeval.metrics.rules.official import sakura as official
from audioeval.metrics.rules.tally import macro
from audioeval.prompts import lettered
from audioeval.protocols import AuthorsProtocol

_HOPS = ("single", "multi")


def load(source: Source) -> Iterator[Item]:
    tracks = {track: read_track(source, track) for track in TRACKS if source.subset in (track, "all", *_HOPS)}
    if not any(tracks.values()):
        raise InputError(
            f"{source.data} has no data/{next(iter(tracks))}/metadata.csv. Give the root of SAKURA's repository, or "
            "its Hub datasets in folders of their own names, such as AnimalQA."
        )
    for track, entries in tracks.items():
        for clip, record in entries:
            for hop in [source.subset] if source.subset in _HOPS else _HOPS:
                item_id = f"{clip.name.removesuffix('.wav')}/{hop}"
                question, *choices = (part.strip() for part in re.split(r"\([a-d]\)", record[f"{hop}_instruction"]))
                with source.faults_of(f"sakura, item {item_id!r}"):
                    reference = cell_option(record[f"{hop}_answer"], choices)
                    groups = {"track": track, "hop": hop, "track_hop": f"{track}/{hop}"}
                    yield Item(item_id, (clip,), question, reference, "choice", tuple(choices), groups)


def prompt(item: Item | Row) -> str:
    return f"{item.question} {lettered(item.choices, '({lower}) {text}', ' ')}"


def grade(rows: Sequence[Row], judging: Judging | None) -> Grades:
    grades = grade_choice(rows, judging)
    if judging is not None:
        labels = [f"({ascii_lowercase[row.choices.index(row.reference or '')]}) {row.reference}" for row in rows]
        responses, questions = [row.text for row in rows], [prompt(row) for row in rows]
        verdicts = judge_selection(judging.judge, responses, labels, questions)
        note_verdicts(grades.marks, verdicts)
        grades = grades.with_official([official.verdict(reply) for reply in verdicts.replies])
    tracks = [row.groups.get("track") for row in rows]
    by_hop = {
        f"{prefix}{hop}_hop_accuracy": macro(tally.only([row.groups.get("hop") == hop for row in rows]), tracks)
        for prefix in ("", "official_")
        if (tally := grades.tallies.get(f"{prefix}accuracy"))
        for hop in _HOPS
    }
    return grades.with_tallies(**by_hop)


BENCHMARK = Benchmark(
    name="sakura",
    summary="Single-hop and multi-hop questions on animal, emotion, gender and language",
    licence="None stated",
    citation="Yang, Ho, Piao and Lee, 2025. SAKURA. arXiv:2505.13237",
    subsets={"all": 4000, **dict.fromkeys(TRACKS, 1000), **dict.fromkeys(_HOPS, 2000)},
    load=load,
    prompt=prompt,
    grade=grade,
    shuffle=True,
    authors=AuthorsProtocol(
        needs_judge=True,
        caveat="The authors' decoding is unconfirmed, so it is audioeval's. Their judge is gpt-4o-2024-11-20, with a "
        "prompt in other words, and they report the two hops apart.",
    ),
)
