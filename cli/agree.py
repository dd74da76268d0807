"""`audioeval agree`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from audioeval.cli import flags
from audioeval.cli.terminal import print_json, print_table, say, score_cells

if TYPE_CHECKING:
    from audioeval.results import Score


def agree(
    path: Annotated[str, typer.Argument(metavar="A", help="A submission that has been scored with --judge.")],
    other: Annotated[
        str | None, typer.Argument(metavar="[B]", help="Another model's, to compare which response is preferred.")
    ] = None,
    judge: Annotated[
        list[str] | None, typer.Option("--judge", metavar="JUDGE", help="A judge to include. Default: all of them.")
    ] = None,
    labels: Annotated[
        Path | None, typer.Option(metavar="FILE", help="People's verdicts: a table with the columns id and label.")
    ] = None,
    benchmark: Annotated[
        str | None, typer.Option(metavar="NAME", help="The one to take from a folder of several.")
    ] = None,
    as_json: flags.Json = False,
) -> None:
    """Measure how far two judges agree, or a judge and people. It reads saved verdicts."""
    from audioeval.agreement import agree as find_agreement

    entries = find_agreement(path, other, judges=judge or (), labels=labels, benchmark=benchmark)
    if as_json:
        print_json(entries)
        return
    say(f"{' against '.join(entries[0]['models'])} on {entries[0]['benchmark']}", "bold")
    header = ["rater", "rater", "verdict", "n", "agreement", "95% interval", "kappa", "95% interval"]
    rows = [
        [
            entry["a"],
            entry["b"],
            entry["verdict"],
            f"{entry['n']:,}",
            *_cells(entry["agreement"]),
            *_cells(entry["kappa"]),
        ]
        for entry in entries
    ]
    print_table(header, rows, left=3)
    for note in entries[0]["notes"]:
        say(note, "yellow")


def _cells(score: "Score | None") -> tuple[str, str]:
    return score_cells(score) if score else ("undefined", "")
