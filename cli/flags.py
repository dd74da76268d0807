"""The flags that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from audioeval.metrics.rules.errors import InputError

RESULTS = Path("results")
MOST_GROUPS_SHOWN = 12  # Of one column, without --groups.

Paths = Annotated[
    list[str],
    typer.Argument(
        metavar="PATH...", help="Submission folders, folders of them, results datasets' ids, or files of predictions."
    ),
]
Benchmarks = Annotated[
    list[str],
    typer.Argument(
        metavar="BENCHMARK...",
        help="A name from `audioeval list`, NAME:SUBSET, a task file (.yaml), or your own table or Hub dataset's id.",
    ),
]
ChosenBenchmark = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="The benchmark, task file or table that a file answers, or the only one or suite to take."
    ),
]
ChosenModel = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The model that wrote a file (default: from its path), or the only one to take."),
]
Data = Annotated[
    Path | None,
    typer.Option(
        metavar="PATH",
        help="A local copy in the benchmark's own layout, or a folder with a copy for each benchmark. "
        "Without it, the data comes from the Hub.",
    ),
]
Column = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=THEIRS", help="Say which column of your table has a role, as in answer=gold."),
]
Judge = Annotated[
    str | None,
    typer.Option(
        "--judge", metavar="JUDGE", help="A text model as judge: openai:NAME, or a transformers id or folder."
    ),
]
JudgeAll = Annotated[
    bool, typer.Option("--judge-all", help="Send the judge every multiple-choice response, not just the unparsed ones.")
]
JudgeBaseUrl = Annotated[
    str | None, typer.Option(metavar="URL", help="The judge's endpoint, if it is not that of --base-url.")
]
BaseUrl = Annotated[
    str | None, typer.Option(metavar="URL", help="The endpoint of openai:NAME. Default: OPENAI_BASE_URL.")
]
Name = Annotated[str | None, typer.Option(help="The model's name in results and folders.")]
Limit = Annotated[int | None, typer.Option(metavar="N", help="Ask a seeded sample of N items across the groups.")]
Shuffle = Annotated[
    bool | None, typer.Option(help="Shuffle each item's options. Default: as the benchmark says.", show_default=False)
]
Prompt = Annotated[
    str | None, typer.Option(metavar="TEMPLATE", help="A prompt of your own, with {question} and {choices}.")
]
System = Annotated[str | None, typer.Option(metavar="TEXT", help="A system prompt.")]
MaxNewTokens = Annotated[
    int | None, typer.Option(metavar="N", help="The longest response. Default: 512 for most benchmarks.")
]
LongAudio = Annotated[
    str | None, typer.Option(metavar="whole|truncate", help="truncate cuts clips as the model's processor does.")
]
Protocol = Annotated[
    str | None,
    typer.Option(metavar="authors", help="Follow the benchmark's authors, and make their score the primary."),
]
Processor = Annotated[
    str | None, typer.Option(metavar="ID_OR_DIR", help="The processor, for a checkpoint that was saved without one.")
]
Dtype = Annotated[str, typer.Option(help="The weights' type, such as bfloat16 or float32.")]
Revision = Annotated[str | None, typer.Option(help="The model's branch, tag or commit on the Hub.")]
Adapter = Annotated[str | None, typer.Option(help="A PEFT adapter's id or folder.")]
DeviceMap = Annotated[str | None, typer.Option(help="A device such as cuda:1, or auto to spread a large model.")]
TrustRemoteCode = Annotated[
    bool, typer.Option("--trust-remote-code", help="Let the model's repository run its own code.")
]
Out = Annotated[Path, typer.Option(metavar="DIR", help="Where to save the submissions.")]
Public = Annotated[bool, typer.Option("--public", help="If the dataset is new, make it public. Default: private.")]
PullRequest = Annotated[bool, typer.Option("--pr", help="Open a pull request, as for someone else's dataset.")]
Groups = Annotated[bool, typer.Option("--groups", help="Show every group, also of columns that have many.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON alone on standard output.")]


def column_names(pairs: list[str] | None) -> dict[str, str]:
    names = {}
    for pair in pairs or []:
        role, _, column = pair.partition("=")
        if not role or not column:
            raise InputError(f"Cannot read --column {pair!r}. Write NAME=THEIRS, as in --column answer=gold.")
        names[role.strip()] = column
    return names
