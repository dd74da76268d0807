"""`audioeval board`."""

import threading
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from audioeval.cli import flags
from audioeval.cli.terminal import say
from audioeval.metrics.rules.errors import InputError


def board(
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[DIR_OR_REPO]...", help="Folders of results, or datasets on the Hub. Default: results."
        ),
    ] = None,
    port: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=65535, help="Default: the first free one from 7860.")
    ] = None,
    data: flags.Data = None,
    publish: Annotated[
        str | None, typer.Option(metavar="SPACE", help="Deploy it to this Space on the Hub, as OWNER/NAME, instead.")
    ] = None,
    public: Annotated[bool, typer.Option("--public", help="If that Space is new, make it public.")] = False,
) -> None:
    """Serve the leaderboard on this machine. Every score is recomputed from the responses."""
    if publish is None:
        if public:
            raise InputError("--public goes with --publish. On this machine the board listens only on loopback.")
        return _serve(sources or [], data, port)
    if data is not None or port is not None:
        raise InputError("--data and --port are for this machine. A Space takes each benchmark's data from the Hub.")
    from audioeval.publishing.board_space import publish_board

    default = [flags.RESULTS] if flags.RESULTS.is_dir() else []
    return say(publish_board(publish, sources or default, public=public).summary)


def _serve(sources: list[str], data: Path | None, port: int | None) -> None:
    if not all(map(find_spec, ("gradio", "cloudpickle"))):
        raise InputError("The leaderboard needs the `space` extra. In audioeval's folder, run: pip install '.[space]'")
    from audioeval.space.board import Board
    from audioeval.space.sources import Tree
    from audioeval.submissions.finding import submission_folders

    shown = Board(sources, data)
    if not sources:
        # The folder need not exist yet: a run that makes it later is picked up.
        shown.trees.append(Tree(flags.RESULTS.resolve()))
        if not submission_folders(flags.RESULTS):
            say(
                f"There are no results in ./{flags.RESULTS} yet. "
                "Run `audioeval demo` to get some, or name another folder."
            )
    from audioeval.space.app import serving

    with serving(shown, port) as address, suppress(KeyboardInterrupt):
        say(f"The leaderboard is at {address} (Ctrl+C stops it)")
        threading.Event().wait()
