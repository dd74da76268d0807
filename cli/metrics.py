"""The `audioeval metrics` commands."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(help="Use the metric modules with the evaluate library.", no_args_is_help=True)


@app.command()
def install() -> None:
    """Make evaluate.load("audioeval/NAME") work, offline too."""
    from audioeval.metrics.packaging import install_modules

    for name in install_modules():
        typer.echo(name)
    typer.echo(
        "Online, evaluate asks the Hub first, and runs whatever is published under these names. "
        "Set HF_EVALUATE_OFFLINE=1 to use only the installed copies.",
        err=True,
    )


@app.command()
def publish(namespace: Annotated[str, typer.Argument(metavar="NAMESPACE", help="Your user or organisation.")]) -> None:
    """Put each module on the Hub as a public Space. It has a try-it page, and loads as "NAMESPACE/NAME"."""
    from audioeval.publishing.metric_spaces import publish_metrics

    for pushed in publish_metrics(namespace):
        typer.echo(pushed.summary)


@app.command()
def export(directory: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write audioeval/NAME/.")]) -> None:
    """Write each module as a standalone folder. It needs only evaluate and its own requirements.txt."""
    from audioeval.metrics.packaging import export_modules

    for folder in export_modules(directory):
        typer.echo(folder)
