"""Printing results."""

import shlex
from collections.abc import Sequence

import typer

from audioeval.cli.flags import MOST_GROUPS_SHOWN
from audioeval.cli.terminal import print_json, print_table, say, score_cells, warn
from audioeval.figures import figure
from audioeval.results import GroupResult, Result, has_failures, official_score
from audioeval.submissions.record import with_variant


def report(results: Sequence[Result], as_json: bool, all_groups: bool = False) -> None:
    """Print the results, and exit with 1 if any has failed items."""
    if as_json:
        print_json(results)
    else:
        for result in results:
            _print_result(result, all_groups)
        if len(results) > 1:
            _print_summary(results)
    for result in results:
        if result["needs_judge"]:
            again = (
                f"audioeval score {shlex.quote(result['folder'])}" if "folder" in result else "the same command with"
            )
            warn(f"To finish {result['benchmark']}, run: {again} --judge JUDGE")
    if failed := [f"{result['model']} on {_label(result)}" for result in results if has_failures(result)]:
        warn(f"Some items failed or got no verdict, as the notes say: {'; '.join(failed)}.")
        raise typer.Exit(1)


def _print_result(result: Result, all_groups: bool) -> None:
    state = "" if result["complete"] else ", incomplete"
    say(f"{result['model']} on {_label(result)} ({result['n']:,} items{state})", "bold")
    names = sorted(result["scores"], key=lambda name: name != result["primary"])
    rows = [[name, *score_cells(result["scores"][name])] for name in names]
    if "chance" in result:
        rows.append(["chance", figure(result["chance"]), ""])
    print_table(["score", "value", "95% interval"], rows)
    for column, groups in result["groups"].items():
        if len(groups) > 1 and (all_groups or len(groups) <= MOST_GROUPS_SHOWN):
            say()
            _print_groups(column, groups, result["primary"])
    say()
    say(
        "Counts: "
        + ", ".join(
            f"{count:,} {name}" for name, count in result["counts"].items() if count or name in ("unparsed", "errors")
        )
    )
    if spread := result.get("repeats", {}).get(result["primary"]):
        is_rate = "scale" not in result["scores"].get(result["primary"], {})
        values = ", ".join(figure(value, is_rate) for value in spread["values"])
        say(f"By repeat: {values} (standard deviation {figure(spread['sd'], is_rate)})")
    if result["steps"]:
        say("Read by: " + ", ".join(f"{step} {count:,}" for step, count in result["steps"].items()))
    if speed := result.get("throughput"):
        say(f"Answered {speed['items']:,} items in {speed['seconds']:.1f} s: {speed['items_per_s']:,.1f} items/s.")
    for note in result["notes"]:
        say(note, "yellow")
    say(f"Signature: {result['signature']}", "dim")
    if "folder" in result:
        say(f"Saved in {result['folder']}", "dim")
    say()


def _print_groups(column: str, groups: dict[str, GroupResult], primary: str) -> None:
    has_chance = any("chance" in group for group in groups.values())
    rows = []
    for value, group in groups.items():
        # A group of transcripts in a benchmark of choices, say, has another main score.
        name = primary if primary in group["scores"] else next(iter(group["scores"]), None)
        score, span = score_cells(group["scores"][name]) if name else ("", "")
        row = [value, f"{group['n']:,}", score if name in (primary, None) else f"{name} {score}", span]
        rows.append([*row, figure(group["chance"]) if "chance" in group else ""] if has_chance else row)
    print_table([column, "n", primary, "95% interval", *(["chance"] if has_chance else [])], rows)


def _print_summary(results: Sequence[Result]) -> None:
    rows = []
    for result in results:
        primary, scores = result["primary"], result["scores"]
        official = official_score(result)
        rows.append(
            [
                result["model"],
                _label(result) + ("" if result["complete"] else " *"),
                primary,
                *(score_cells(scores[primary]) if primary in scores else ("", "")),
                score_cells(official)[0] if official and primary in scores else "",
                score_cells(scores["audio_gain"])[0] if "audio_gain" in scores else "",
                figure(result["chance"]) if "chance" in result else "",
            ]
        )
    header = ["model", "benchmark", "score", "value", "95% interval", "authors'", "audio gain", "chance"]
    used = [index for index in range(len(header)) if any(row[index] for row in rows)]
    say("Summary", "bold")
    print_table([header[index] for index in used], ([row[index] for index in used] for row in rows), left=3)
    if not all(result["complete"] for result in results):
        say("* incomplete", "dim")


def _label(result: Result) -> str:
    return with_variant(result["benchmark"], result["variant"])
