"""`audioeval rubric`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from audioeval.cli import flags
from audioeval.cli.model_work import model_work
from audioeval.cli.terminal import interval, print_json, print_table, say
from audioeval.figures import figure

if TYPE_CHECKING:
    from audioeval.rubrics.ranking import Ranked, Scored


def rubric(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="The audio model that listens, as `run` takes it.")],
    audio: Annotated[
        list[str], typer.Argument(metavar="AUDIO...", help="The candidates, or one table with `text` and `audio`.")
    ],
    text: Annotated[str | None, typer.Option(help="What the audio should be, in English or Chinese.")] = None,
    judge: flags.Judge = None,
    rubric: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Use the rubrics in this file or folder, with no judge.")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to save rubrics and answers.")] = Path("rubrics"),
    column: Annotated[
        list[str] | None, typer.Option(metavar="NAME=THEIRS", help="A table's text, audio or generator column.")
    ] = None,
    name: flags.Name = None,
    prompt: flags.Prompt = None,
    system: flags.System = None,
    max_new_tokens: flags.MaxNewTokens = None,
    long_audio: flags.LongAudio = None,
    dtype: flags.Dtype = "auto",
    revision: flags.Revision = None,
    adapter: flags.Adapter = None,
    processor: flags.Processor = None,
    device_map: flags.DeviceMap = None,
    trust_remote_code: flags.TrustRemoteCode = False,
    base_url: flags.BaseUrl = None,
    judge_base_url: flags.JudgeBaseUrl = None,
    as_json: flags.Json = False,
) -> None:
    """Rank generated audio by how much of its description it has. It shows what each candidate missed."""
    # Every other flag is a keyword of the same name in `audioeval.runners.rubric`.
    settings = {key: value for key, value in locals().items() if key not in ("column", "as_json")}
    from audioeval import runners

    with model_work() as progress:
        entries = runners.rubric(columns=flags.column_names(column), progress=progress, **settings)
    if as_json:
        print_json(entries)
    else:
        for entry in entries:
            _print_entry(entry)
        _print_generators(entries)
    if any(entry["error"] or any(each["error"] for each in entry["candidates"]) for entry in entries):
        raise typer.Exit(1)


def _print_entry(entry: "Ranked") -> None:
    say(entry["text"], "bold")
    if entry["error"]:
        say(f"{entry['error']}\n", "yellow")
        return
    print_table(["rank", "audio", "score", "yes", "no", "unparsed"], map(_cells, entry["candidates"]), left=2)
    say()
    for each in entry["candidates"]:
        if lines := _shortfalls(each):
            say("\n  ".join([each["audio"], *lines]))
    say(f"Rubric: {entry['rubric']} (edit it and run again)\n", "dim")


def _cells(each: "Scored") -> list[str]:
    if each["score"] is None:
        return ["", each["audio"], "failed", "", "", ""]
    answers = [answer["answer"] for answer in each["answers"]]
    counts = [str(answers.count(answer)) for answer in ("yes", "no", "unparsed")]
    return [f"{each['rank']}{' (tie)' if each['tied'] else ''}", each["audio"], figure(each["score"]), *counts]


def _shortfalls(each: "Scored") -> list[str]:
    if each["error"]:
        return [f"failed: {each['error']}"]
    lines = [f"missed: {question}" for question in each["missed"]]
    lines += [
        f"unparsed: {answer['question']} The model said {answer['response']!r:.80}"
        for answer in each["answers"]
        if answer["answer"] == "unparsed"
    ]
    heard_s, duration_s = round(each["heard_s"] or 0), round(each["duration_s"] or 0)
    return lines + [f"only {heard_s} of its {duration_s} s were heard"] * (heard_s < duration_s)


def _print_generators(entries: list["Ranked"]) -> None:
    from audioeval.rubrics.ranking import generator_scores

    if scores := generator_scores(entries):
        say(
            f"Means over the {scores[0]['n']:,} of {len(entries):,} descriptions with a score for every generator",
            "bold",
        )
        rows = [[each["generator"], figure(each["value"]), interval(each["low"], each["high"])] for each in scores]
        print_table(["generator", "score", "95% interval"], rows)
