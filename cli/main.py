"""The `audioeval` program: its commands, and how failures become exit codes.

Commands import the rest of the package when they run, so that `--help` stays quick.
"""

import atexit
import gc
import logging
import sys
from typing import NoReturn

import typer

from audioeval.cli import (
    agree,
    board,
    check,
    compare,
    demo,
    download,
    export,
    listing,
    metrics,
    profile,
    push,
    rubric,
    run,
    score,
)
from audioeval.cli.terminal import PrintableLog, warn
from audioeval.metrics.rules.errors import InputError, RunStopped

# Typer loads pydantic to check any value but True or False, even that of an absent --help. `list` has no other.
_NO_HELP = {"default_map": {"help": False}}

app = typer.Typer(
    help="Evaluate audio language models, with scores that you can trust.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings=_NO_HELP,
)
app.command("demo")(demo.demo)
app.command("list", context_settings=_NO_HELP)(listing.list_benchmarks)
app.command("download")(download.download)
app.command("check")(check.check)
app.command("run", cls=run.RunHelp)(run.run)
app.command("score")(score.score)
app.command("compare")(compare.compare)
app.command("agree")(agree.agree)
app.command("profile")(profile.profile)
app.command("rubric")(rubric.rubric)
app.command("export")(export.export)
app.command("push")(push.push)
app.command("board")(board.board)
app.add_typer(metrics.app, name="metrics")


def main() -> None:
    """Exit 2 for bad input, and 1 for a run that stopped or has failed items."""
    # Rows hold no cycles, and searching for some, while loading and at exit, takes a tenth of a command's time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    if logging.lastResort:  # It prints the library's warnings, which quote names from anyone's submissions.
        logging.lastResort.setFormatter(PrintableLog())
    try:
        app()
    except InputError as error:
        _fail(str(error), 2)
    except RunStopped as error:
        _fail(str(error), 1)
    except OSError as error:
        _fail(f"{error}. All that was finished is saved, and the same command resumes.", 1)


def _fail(message: str, code: int) -> NoReturn:
    warn(f"Error: {message}")
    sys.exit(code)
