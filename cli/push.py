"""`audioeval push`."""

from typing import Annotated

import typer

from audioeval.cli import flags
from audioeval.cli.terminal import say


def push(
    folder: Annotated[
        str, typer.Argument(metavar="DIR", help="A submission's folder, a folder of them, or a results dataset.")
    ],
    repo: Annotated[str, typer.Argument(metavar="REPO", help="The dataset on the Hub, as OWNER/NAME.")],
    public: flags.Public = False,
    pr: flags.PullRequest = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace a run on the Hub even if it is fuller than yours.")
    ] = False,
) -> None:
    """Upload responses and their scores to a dataset on the Hub. It is one commit, and no audio goes with them."""
    from audioeval.publishing import pushing

    pushed = pushing.push(folder, repo, public=public, pr=pr, replace=replace)
    say(pushed.summary)
    if public and pushed.private:
        say("--public applies only to a new dataset. Change this one's visibility in its settings.", "yellow")
