"""`audioeval check`."""

from typing import TYPE_CHECKING

import typer

from audioeval.cli import flags
from audioeval.cli.terminal import duration, print_json, progress_bars, say
from audioeval.metrics.rules.errors import InputError

if TYPE_CHECKING:
    from audioeval.runners.checking import Report

_MOST_PROBLEMS_SHOWN = 20


def check(
    benchmarks: flags.Benchmarks,
    data: flags.Data = None,
    column: flags.Column = None,
    as_json: flags.Json = False,
) -> None:
    """Find faulty rows and unreadable audio, without loading a model."""
    from audioeval import runners
    from audioeval.registry import expand_suites

    reports = []
    for name in expand_suites(benchmarks):
        with progress_bars() as progress:
            reports.append(runners.check(name, data, flags.column_names(column), progress))
        if not as_json:  # At once, since reading every clip is slow and the next benchmark may fail to load.
            _print_report(reports[-1])
    if as_json:
        print_json(reports)
    if faults := [fault for report in reports for fault in report["faults"]]:
        raise InputError(f"{len(faults):,} faulty rows would stop a run. The first: {faults[0]}")
    if any(report["unreadable"] for report in reports):
        raise typer.Exit(1)


def _print_report(report: "Report") -> None:
    say(report["benchmark"], "bold")
    full = "" if report["n"] == report["expected"] else f" (the full benchmark has {report['expected']:,})"
    say(
        f"{report['n']:,} items{full} on {report['clips']:,} clips, "
        f"{duration(report['hours'])}, the longest {report['longest_s']:.1f} s"
    )
    counted = {
        "kind": report["kinds"],
        **report["groups"],
        "excluded": report["excluded"],
        "corrected": report["corrected"],
    }
    for label, counts in counted.items():
        if len(counts) > flags.MOST_GROUPS_SHOWN:
            say(f"{label}: {len(counts)} groups")
        elif counts:
            say(f"{label}: " + ", ".join(f"{name} {count:,}" for name, count in counts.items()))
    problems = [*report["faults"], *report["unreadable"]]
    for problem in problems[:_MOST_PROBLEMS_SHOWN]:
        say(problem, "red")
    more = " --json lists them all." if len(problems) > _MOST_PROBLEMS_SHOWN else ""
    say(f"{len(report['faults']):,} faulty rows, {len(report['unreadable']):,} unreadable clips.{more}\n")
