"""`audioeval profile`."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from audioeval.cli import flags
from audioeval.cli.model_work import model_work
from audioeval.cli.terminal import interval, print_json, print_table, say, score_cells
from audioeval.metrics.rules.errors import InputError

if TYPE_CHECKING:
    from audioeval.results import Score
    from audioeval.runners.profiling.summary import Profile


def profile(
    model: Annotated[
        str | None, typer.Argument(metavar="MODEL", help="A transformers id or folder that the engine runs.")
    ] = None,
    benchmark: Annotated[
        str | None,
        typer.Argument(metavar="BENCHMARK", help="A name from `audioeval list`, a task file, or your own table."),
    ] = None,
    method: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME:RATIO", help="A method to time beside vanilla. RATIO is the share removed."),
    ] = None,
    saved: Annotated[
        list[str] | None,
        typer.Option(metavar="DIR", help="Report the profiles saved here, in place of MODEL and BENCHMARK."),
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Where to save the plot. Default: in vanilla's folder.")
    ] = None,
    data: flags.Data = None,
    column: flags.Column = None,
    out: flags.Out = flags.RESULTS,
    name: flags.Name = None,
    limit: flags.Limit = None,
    protocol: flags.Protocol = None,
    shuffle: flags.Shuffle = None,
    prompt: flags.Prompt = None,
    system: flags.System = None,
    max_new_tokens: flags.MaxNewTokens = None,
    judge: flags.Judge = None,
    judge_base_url: flags.JudgeBaseUrl = None,
    long_audio: flags.LongAudio = None,
    dtype: flags.Dtype = "auto",
    revision: flags.Revision = None,
    adapter: flags.Adapter = None,
    processor: flags.Processor = None,
    device_map: flags.DeviceMap = None,
    trust_remote_code: flags.TrustRemoteCode = False,
    as_json: flags.Json = False,
) -> None:
    """Measure what pruning or eviction saves and costs. It gives latency, memory and score, one item at a time."""
    # Every other flag is a keyword of the same name in `audioeval.runners.profile`.
    settings = {key: value for key, value in locals().items() if key not in ("saved", "column", "as_json")}
    from audioeval.results import has_failures
    from audioeval.runners import profiling

    if saved and not (model or method):
        profiles = profiling.saved_profiles(*saved, plot=plot)
    elif benchmark and not saved:
        with model_work("The finished items are saved, but a profile starts afresh.") as progress:
            profiles = profiling.profile(columns=flags.column_names(column), progress=progress, **settings)
    else:
        raise InputError("Give MODEL and BENCHMARK to time them, or else --saved DIR alone to report saved profiles.")
    if as_json:
        print_json(profiles)
    else:
        for _, study in groupby(profiles, key=lambda each: (each["model"], each["benchmark"], each["primary"])):
            _print_study(list(study))
    if any(has_failures(each) for each in profiles):  # type: ignore[arg-type]
        raise typer.Exit(1)


def _print_study(profiles: Sequence["Profile"]) -> None:
    from audioeval.runners.profiling.summary import MEMORY_NAMES

    vanilla = profiles[0]
    say(f"{vanilla['model']} on {vanilla['benchmark']} ({vanilla['n']:,} items), {vanilla['hardware']}", "bold")
    scores = [[each["label"], _score(each["scores"].get(each["primary"])), _score(each["change"])] for each in profiles]
    print_table(["method", f"{vanilla['primary']} [95% interval]", "change from vanilla"], scores)
    if timed := [each for each in profiles if each["latency_s"] is not None]:
        memory = MEMORY_NAMES[vanilla["memory_kind"]]
        say()
        print_table(["method", "speedup", memory, "kept", "reply tokens", "real-time factor"], map(_savings, timed))
        say()
        phases = [phase.removeprefix("audio_") for phase in timed[0]["phases_s"]]
        print_table(["latency (ms)", "mean", "median", "p95", *phases], map(_latencies, timed))
    say()
    for note in dict.fromkeys(note for each in profiles for note in each["notes"]):
        labels = [each["label"] for each in profiles if note in each["notes"]]
        say(note if len(labels) == len(profiles) else f"{', '.join(labels)}: {note}", "yellow")
    say(f"Saved in {Path(vanilla['folder']).parent}", "dim")
    if "plot" in vanilla:
        say(f"Plot: {vanilla['plot']}", "dim")


def _score(score: "Score | None") -> str:
    return " ".join(score_cells(score)) if score else ""


def _savings(each: "Profile") -> list[str]:
    speedup, span, factor = each["speedup"], each["speedup_interval"], each["real_time_factor"]
    return [
        each["label"],
        "" if speedup is None else f"{speedup:.2f}x" + (f" {interval(span[0], span[1], False)}" if span else ""),
        f"{(each['peak_memory_bytes'] or 0) / 2**20:,.0f} MiB",
        f"{each['kept_share']:.0%} of {'cache' if each['kept_of'] == 'cache' else 'audio'}",
        f"{each['completion_tokens']:.1f}",
        "" if factor is None else f"{factor:.3g}",
    ]


def _latencies(each: "Profile") -> list[str]:
    seconds = [each["latency_s"] or 0.0, each["median_latency_s"], each["p95_latency_s"], *each["phases_s"].values()]
    return [each["label"], *(f"{1000 * value:,.0f}" for value in seconds)]
