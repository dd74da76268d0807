"""From timed submissions to an entry for each method, beside vanilla."""

from typing import NotRequired, TypedDict

import numpy as np

from audioeval.comparing import refuse_unlike
from audioeval.differences import Entrant, compare_two
from audioeval.graded import Graded, shared_positions
from audioeval.items import Row
from audioeval.metrics.rules.bootstrap import estimate
from audioeval.metrics.rules.efficiency import efficiency_tallies
from audioeval.metrics.rules.errors import InputError
from audioeval.results import Score
from audioeval.scoring import summarise
from audioeval.submissions.record import first_difference

VANILLA = "vanilla"
PHASES = ("audio_loading", "encoder", "choosing", "prefill", "decode")
MEMORY_NAMES = {"gpu": "peak GPU memory", "resident": "peak resident memory"}
_MEASURED = (
    *(f"{phase}_s" for phase in (*PHASES, "latency")),
    *("peak_memory_bytes", "tokens_before", "tokens_kept", "completion_tokens"),
)


class Costs(TypedDict, total=False):
    """Over the items that were answered. Times and counts are means of an item's."""

    latency_s: float | None
    median_latency_s: float
    p95_latency_s: float
    phases_s: dict[str, float]
    real_time_factor: float | None
    peak_memory_bytes: int | None
    kept_share: float | None
    tokens_kept: float
    completion_tokens: float


class Profile(Costs):
    """One method. `change` is its primary score minus vanilla's, and `label` is its name as `--method` takes it."""

    method: str
    ratio: float
    label: str
    model: str
    benchmark: str
    n: int
    speedup: float | None
    speedup_interval: list[float] | None
    memory_kind: str
    kept_of: str
    hardware: str
    primary: str
    scores: dict[str, Score]
    change: Score | None
    complete: bool
    counts: dict[str, int]
    signature: str
    notes: list[str]
    folder: str
    plot: NotRequired[str]


def summarise_profile(run: Graded, vanilla: Graded) -> Profile:
    """Unlike hardware, weights or settings are refused."""
    _refuse_untimed(run)
    _refuse_unlike(run, vanilla)
    record, result = run.record, summarise(run)
    label = record.settings.method or VANILLA
    method, ratio, *_ = [*label.split(":"), "0"]
    speedup, interval, paired = _speedup(run, vanilla)
    answered = [row for row in run.rows if not row.failed]
    notes = result["notes"]
    if paired < max(len(answered), sum(not row.failed for row in vanilla.rows)):
        notes.append(f"The speedup and the change cover only the {paired:,} items that vanilla answered too.")
    return Profile(
        method=method,
        ratio=float(ratio),
        label=label,
        model=record.model,
        benchmark=record.benchmark,
        n=result["n"],
        **_costs(answered),
        speedup=speedup,
        speedup_interval=interval,
        memory_kind=record.runtime["memory_kind"],
        kept_of=record.runtime["kept_of"],
        hardware=record.runtime["hardware"],
        primary=result["primary"],
        scores=result["scores"],
        change=_change(run, vanilla),
        complete=result["complete"],
        counts=result["counts"],
        signature=result["signature"],
        notes=notes,
        folder=result["folder"],
    )


def _entrants(*runs: Graded) -> list[Entrant]:
    return [Entrant(str(run.submission.folder), run) for run in runs]


def _refuse_untimed(run: Graded) -> None:
    """A saved profile may be anyone's."""
    folder, runtime = run.submission.folder, run.record.runtime
    if runtime.get("memory_kind") not in MEMORY_NAMES or not runtime.keys() >= {"hardware", "kept_of"}:
        raise InputError(f"{folder} is damaged: it does not say what it was timed on. Profile again.")
    for row in run.rows:
        for name in () if row.failed else _MEASURED:
            if not isinstance(value := row.details.get(name), int | float) or not 0 <= value < np.inf:
                raise InputError(f"{folder} is damaged: item {row.id!r:.80} has no valid {name}. Profile again.")


def _refuse_unlike(run: Graded, vanilla: Graded) -> None:
    ours, theirs = (each.record.timing_fields() | each.record.signature_fields() for each in (run, vanilla))
    if field := first_difference(ours | {"method": None}, theirs):
        raise InputError(
            f"There is no speedup between {run.submission.folder} and {vanilla.submission.folder}, which differ in "
            f"`{field}`: {ours.get(field)!s:.80} against {theirs.get(field)!s:.80}. Profile both in one command."
        )
    first, second = _entrants(run, vanilla)
    refuse_unlike(first, second)


def _details(rows: list[Row], name: str) -> list[float]:
    return [row.details[name] for row in rows]


def _costs(rows: list[Row]) -> Costs:
    if not rows:
        return Costs(latency_s=None, peak_memory_bytes=None, kept_share=None)
    latencies = _details(rows, "latency_s")
    median, p95 = np.percentile(latencies, [50, 95]).tolist()
    phases = {phase: sum(_details(rows, f"{phase}_s")) / len(rows) for phase in PHASES}
    heard_s = sum(row.heard_s or 0.0 for row in rows)
    before, kept = sum(_details(rows, "tokens_before")), sum(_details(rows, "tokens_kept"))
    return Costs(
        latency_s=efficiency_tallies(latencies)["latency_s"].value(),
        median_latency_s=median,
        p95_latency_s=p95,
        phases_s=phases | {"other": sum(latencies) / len(rows) - sum(phases.values())},
        real_time_factor=sum(latencies) / heard_s if heard_s else None,
        peak_memory_bytes=int(max(_details(rows, "peak_memory_bytes"))),
        kept_share=kept / before if before else 1.0,
        tokens_kept=kept / len(rows),
        completion_tokens=sum(_details(rows, "completion_tokens")) / len(rows),
    )


def _speedup(run: Graded, vanilla: Graded) -> tuple[float | None, list[float] | None, int]:
    """The speedup and its 95% interval on the items that both answered, and how many those are."""
    theirs = {row.id: row for row in vanilla.rows if not row.failed}
    positions = [at for at, row in enumerate(run.rows) if not row.failed and row.id in theirs]
    if not positions:
        return None, None, 0
    rows, clips = [run.rows[at] for at in positions], run.clips[positions]
    baseline = [theirs[row.id] for row in rows]
    speedup = efficiency_tallies(_details(rows, "latency_s"), _details(baseline, "latency_s"))["speedup"]
    # One clip, or a run beside itself, shows no spread, and a speedup has no scale to bound it by.
    found = estimate(speedup, clips) if len(set(clips.tolist())) > 1 and rows != baseline else None
    interval = [found.low, found.high] if found and np.isfinite(found.high) else None
    return speedup.value(), interval, len(rows)


def _change(run: Graded, vanilla: Graded) -> Score | None:
    shared = shared_positions([run, vanilla])
    if run is vanilla or any(
        each.primary is None or each.primary.take(own).value() is None
        for each, own in zip((run, vanilla), shared, strict=True)
    ):
        return None
    first, second = _entrants(run, vanilla)
    found = compare_two(first, second, by_group=False)
    change = Score(value=found["difference"], low=found["low"], high=found["high"], p_value=found["p_value"])
    if "scale" in found:
        change["scale"] = found["scale"]
    return change
