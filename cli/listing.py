"""`audioeval list`."""

import shutil
import textwrap

from audioeval.cli import flags
from audioeval.cli.terminal import print_json

_MOST_SUBSETS_SHOWN = 40


def list_benchmarks(as_json: flags.Json = False) -> None:
    """List the benchmarks and their subsets."""
    from audioeval.registry import SUITES, all_benchmarks

    benchmarks = all_benchmarks()
    if as_json:
        fields = ("name", "summary", "subsets", "licence", "citation")
        print_json([{field: getattr(benchmark, field) for field in fields} for benchmark in benchmarks])
        return
    # Plain text, since loading rich and laying out a table would take a fifth of this command's time.
    margin = max(len(benchmark.name) for benchmark in benchmarks) + 2
    for benchmark in benchmarks:
        size = next(iter(benchmark.subsets.values()))
        _print_wrapped(benchmark.summary + (f" ({size:,} items)" if size else ""), benchmark.name.ljust(margin))
        names, hidden = list(benchmark.subsets)[:_MOST_SUBSETS_SHOWN], len(benchmark.subsets) - _MOST_SUBSETS_SHOWN
        if len(names) > 1:
            more = f" and {hidden} more (--json lists them all)" if hidden > 0 else ""
            _print_wrapped(f"Subsets: {', '.join(names)}{more}", " " * margin)
    print()
    _print_wrapped("NAME:SUBSET chooses a subset, and the first is the default. Your own data or task file works too.")
    for suite, members in SUITES.items():
        _print_wrapped(f"The suite {suite} runs {', '.join(members)}.")


def _print_wrapped(text: str, lead: str = "") -> None:
    width = shutil.get_terminal_size((120, 24)).columns
    print(textwrap.fill(text, width, initial_indent=lead, subsequent_indent=" " * len(lead), break_on_hyphens=False))
