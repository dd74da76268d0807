"""`audioeval compare`."""

from typing import TYPE_CHECKING, Annotated

import typer

from audioeval.cli import flags
from audioeval.cli.terminal import interval, print_json, print_table, say
from audioeval.figures import figure

if TYPE_CHECKING:
    from audioeval.differences import Comparison, GroupDifference, Ranking

_SIGNIFICANT = 0.05
_MOST_IDS_SHOWN = 5


def compare(
    paths: flags.Paths,
    benchmark: flags.ChosenBenchmark = None,
    data: flags.Data = None,
    column: flags.Column = None,
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="FIELD", help="Compare although this field of the signatures differs.")
    ] = None,
    groups: flags.Groups = False,
    as_json: flags.Json = False,
) -> None:
    """Test whether two models really differ, or rank several. The first model given is A, and the second is B."""
    from audioeval.comparing import compare as compare_paths

    entries = compare_paths(
        *paths, benchmark=benchmark, data=data, columns=flags.column_names(column), ignore=ignore or ()
    )
    if as_json:
        print_json(entries)
        return
    for entry in entries:
        if "ranking" in entry:
            _print_ranking(entry)  # type: ignore[arg-type]
        else:
            _print_comparison(entry, groups)
        for note in entry["notes"]:
            say(note, "yellow")
        say()


def _print_comparison(entry: "Comparison", all_groups: bool) -> None:
    is_rate = "scale" not in entry

    def row(label: str, found: "GroupDifference") -> list[str]:
        p_value = "<0.001" if found["p_value"] < 0.001 else f"{found['p_value']:.3f}"
        span = interval(found["low"], found["high"], is_rate, signed=True)
        return [label, f"{found['n']:,}", figure(found["difference"], is_rate, signed=True), span, p_value]

    say(f"{entry['benchmark']}, {entry['score']}", "bold")
    say(f"A: {entry['a']}, {figure(entry['a_value'], is_rate)}\nB: {entry['b']}, {figure(entry['b_value'], is_rate)}")
    rows = [
        row(f"{column}: {value}", found)
        for column, values in entry["groups"].items()
        for value, found in values.items()
        if all_groups or len(values) <= flags.MOST_GROUPS_SHOWN or found["p_value"] < _SIGNIFICANT
    ]
    print_table(["group", "n", "A - B", "95% interval", "p"], [row("all", entry), *rows])
    if rows:
        say("The groups' p-values are corrected for the number of groups.", "dim")
    for side, ids in zip("AB", entry["flipped"].values(), strict=True):
        if ids:
            more = ", ... (--json lists all)" if len(ids) > _MOST_IDS_SHOWN else ""
            say(f"Only {side} is right on {len(ids):,}: {', '.join(ids[:_MOST_IDS_SHOWN])}{more}")
    leader = entry["a"] if entry["difference"] > 0 else entry["b"]
    say(f"{leader} is better." if entry["p_value"] < _SIGNIFICANT else "The difference could be noise.", "bold")


def _print_ranking(entry: "Ranking") -> None:
    is_rate = "scale" not in entry
    say(f"{entry['benchmark']} ({entry['n']:,} items)", "bold")
    rows = [
        [
            "-".join(map(str, sorted({place["rank_low"], place["rank_high"]}))),
            place["model"],
            figure(place["value"], is_rate),
            interval(place["low"], place["high"], is_rate),
        ]
        for place in entry["ranking"]
    ]
    print_table(["rank", "model", entry["score"], "95% interval"], rows, left=2)
    say("A range of ranks spans the models that a paired test cannot tell this one from.", "dim")
