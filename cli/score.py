"""`audioeval score`."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from audioeval.cli import flags
from audioeval.cli.model_work import model_work
from audioeval.cli.terminal import say

if TYPE_CHECKING:
    from audioeval.inspecting import ShownItem
    from audioeval.metrics.rules.judging.judge import Judge

_MOST_CHARACTERS_SHOWN = 600


def score(
    paths: flags.Paths,
    benchmark: flags.ChosenBenchmark = None,
    data: flags.Data = None,
    column: flags.Column = None,
    kind: Annotated[
        Literal["choice", "yes_no", "short_answer", "transcription", "open"] | None,
        typer.Option(help="The kind of every question, where a file does not make it evident."),
    ] = None,
    model: flags.ChosenModel = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save a copy as a submission under this folder.")
    ] = None,
    judge: flags.Judge = None,
    judge_all: flags.JudgeAll = False,
    base_url: flags.BaseUrl = None,
    show: Annotated[
        Literal["unparsed", "wrong", "disputed", "errors"] | None,
        typer.Option(help="List these items too. Disputed ones are where the authors' rule disagrees with ours."),
    ] = None,
    groups: flags.Groups = False,
    as_json: flags.Json = False,
) -> None:
    """Score saved responses. It needs no audio and no model."""
    from audioeval.cli.report import report
    from audioeval.rescoring import score as score_path

    columns = flags.column_names(column)
    with _opened_judge(judge, base_url) as opened:
        score_one = partial(score_path, data=data, columns=columns, kind=kind, model=model, out=out, show=show)
        results = [result for path in paths for result in score_one(path, benchmark, judge=opened, judge_all=judge_all)]
    if not as_json:
        for result in results:
            for item in result.get("items", []):
                _print_item(result["model"], item)
    report(results, as_json, groups)


@contextmanager
def _opened_judge(judge: str | None, base_url: str | None) -> Iterator["Judge | None"]:
    """Without a judge, scoring loads nothing that a model needs."""
    if judge is None:
        yield None
        return
    from audioeval.runners.judges import open_judge

    with model_work():
        yield open_judge(judge, base_url)


def _print_item(model: str, item: "ShownItem") -> None:
    say(f"{item['id']} ({model})", "bold")
    marks = {True: "right", False: "wrong", None: None}
    lines = {
        "question": item["question"],
        "options": " | ".join(item["choices"]) or None,
        "reference": item["reference"],
        "response": item["response"],
        "error": item["error"],
        "read as": item["step"] and f"{item['answer'] or 'no answer'} ({item['step']})",
        "ours": marks[item["correct"]],
        "authors'": marks[item["official_correct"]],
        "judge": item["verdict"],
    }
    for label, value in lines.items():
        if value is not None:
            say(f"  {label:<10} {_shortened(' '.join(str(value).split()))}")
    say()


def _shortened(text: str) -> str:
    """Keep both ends, since a long response usually gives its answer last."""
    half = _MOST_CHARACTERS_SHOWN // 2
    return text if len(text) <= _MOST_CHARACTERS_SHOWN else f"{text[:half]} ... {text[-half:]}"
