"""Writing to the terminal: text that stays text, tables, numbers, JSON and progress."""

import json
import logging
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, redirect_stdout
from datetime import timedelta
from typing import TYPE_CHECKING

from audioeval.figures import figure

if TYPE_CHECKING:
    from rich.console import Console

    from audioeval.results import Score

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_SECONDS_BETWEEN_LOG_LINES = 30


def printable(text: str) -> str:
    """Responses and ids are anyone's text, and must not be able to drive the terminal."""
    return _CONTROL_CHARACTERS.sub("\N{REPLACEMENT CHARACTER}", text)


class PrintableLog(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))


def _console(stderr: bool = False) -> "Console":
    from rich.console import Console

    # In a file or a pipe nothing needs to be folded to fit.
    width = None if (sys.stderr if stderr else sys.stdout).isatty() else 200
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=width)


def say(text: str = "", style: str | None = None) -> None:
    _console().print(printable(text), style=style, soft_wrap=True)


def warn(text: str) -> None:
    print(printable(text), file=sys.stderr)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], left: int = 1) -> None:
    """The first `left` columns are text, and the rest are numbers."""
    from rich import box
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, name in enumerate(header):
        table.add_column(printable(name), justify="left" if index < left else "right", overflow="fold")
    for row in rows:
        table.add_row(*map(printable, row))
    _console().print(table)


def interval(low: float, high: float, is_rate: bool = True, signed: bool = False) -> str:
    return f"[{figure(low, is_rate, signed)}, {figure(high, is_rate, signed)}]"


def score_cells(score: "Score") -> tuple[str, str]:
    """A score's value and its interval. A difference, which is what has a p-value, gets signs."""
    is_rate, signed = "scale" not in score, "p_value" in score
    return figure(score["value"], is_rate, signed), interval(score["low"], score["high"], is_rate, signed)


def duration(hours: float) -> str:
    seconds = 3600 * hours
    return (
        f"{hours:,.1f} hours" if hours >= 2 else f"{seconds / 60:.0f} minutes" if seconds >= 120 else f"{seconds:.0f} s"
    )


@contextmanager
def progress_bars() -> Iterator[Callable[[str, int, int], None]]:
    """Give a function of label, done and total that draws a bar with the time left, or in a log an occasional line.

    Meanwhile whatever a model prints goes to standard error, which keeps standard output for the results.
    """
    from rich import progress as bars

    console = _console(stderr=True)
    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(elapsed_when_finished=True),
    )
    # A batch can take minutes, so the estimate looks further back than the default 30 seconds.
    display = bars.Progress(*columns, console=console, speed_estimate_period=600, disable=not console.is_terminal)
    tasks: dict[str, bars.TaskID] = {}
    logged_at = 0.0

    def report(label: str, done: int, total: int) -> None:
        nonlocal logged_at
        is_new = label not in tasks
        if is_new:
            tasks[label] = display.add_task(printable(label), total=total, completed=done)
        display.update(tasks[label], completed=done)
        if display.disable and (is_new or done == total or display.get_time() - logged_at > _SECONDS_BETWEEN_LOG_LINES):
            logged_at = display.get_time()
            left = display.tasks[tasks[label]].time_remaining
            console.print(
                printable(f"{label}: {done:,}/{total:,}" + (f", {timedelta(seconds=left)} left" if left else ""))
            )

    with redirect_stdout(sys.stderr), nullcontext() if display.disable else display:
        yield report
