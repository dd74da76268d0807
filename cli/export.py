"""`audioeval export`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from audioeval.cli import flags
from audioeval.cli.terminal import printable
from audioeval.metrics.rules.errors import InputError


def export(
    paths: flags.Paths,
    format: Annotated[
        str,
        typer.Option(
            "--format",
            metavar="FORMAT",
            help="A table (csv, markdown, latex), the Hub's entries (eval-results), or the authors' file (mmau, mmar).",
        ),
    ],
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Where to write. Default: standard output.")] = None,
    benchmark: flags.ChosenBenchmark = None,
    model: flags.ChosenModel = None,
    data: flags.Data = None,
    column: flags.Column = None,
    dataset: Annotated[
        str | None, typer.Option(metavar="OWNER/NAME", help="The benchmark's dataset on the Hub, for eval-results.")
    ] = None,
) -> None:
    """Write a table for a paper, or a file for the Hub or authors."""
    from audioeval.exporting import formats

    columns = flags.column_names(column)
    text = formats.export(paths, format, benchmark=benchmark, model=model, data=data, columns=columns, dataset=dataset)
    if out is None:
        sys.stdout.write(printable(text) if sys.stdout.isatty() else text)
    else:
        _write(out.expanduser(), text, [Path(path).expanduser().resolve() for path in paths])


def _write(out: Path, text: str, sources: list[Path]) -> None:
    from audioeval.submissions.store import PREDICTIONS, RECORD, VERDICTS

    is_saved_run = out.name in (RECORD, PREDICTIONS, VERDICTS) and out.with_name(RECORD).exists()
    if is_saved_run or out.resolve() in sources:
        raise InputError(f"--out {out} would overwrite saved responses. Choose another file.")
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_text(text, encoding="utf-8", newline="\n")
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}. Choose another --out.") from None
