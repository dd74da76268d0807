"""`audioeval download`."""

import typer

from audioeval.cli import flags
from audioeval.cli.terminal import print_json, progress_bars, say


def download(
    benchmarks: flags.Benchmarks,
    column: flags.Column = None,
    as_json: flags.Json = False,
) -> None:
    """Fetch benchmarks ahead, so that they run with the network off. The same command resumes."""
    from audioeval.downloading import download as download_benchmarks

    with progress_bars() as progress:
        downloads = download_benchmarks(benchmarks, columns=flags.column_names(column), progress=progress)
    if as_json:
        print_json(downloads)
    else:
        for one in downloads:
            say(f"{one['benchmark']}: {one['n']:,} items on {one['clips']:,} clips, {one['audio_bytes'] / 1e6:,.1f} MB")
            if unreadable := one["unreadable"]:
                say(f"{len(unreadable):,} clips cannot be read. The first is {unreadable[0]}", "red")
    if any(one["unreadable"] for one in downloads):
        raise typer.Exit(1)
