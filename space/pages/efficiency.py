"""Efficiency: score against latency and against memory, with the Pareto front, for one kind of hardware at a time."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from audioeval.results import Score
from audioeval.space.board import Board, Snapshot
from audioeval.space.costs import Costs, pareto_front
from audioeval.space.entries import Entry
from audioeval.space.query import Query
from audioeval.space.tables import Cell
from audioeval.space.tags import Tag, entry_tags

_GIB = 2**30


@dataclass(frozen=True)
class Timed:
    entry: Entry
    costs: Costs
    score: Score

    @property
    def has_failures(self) -> bool:
        """Its time leaves out the items that failed, so it is on no front and in no speedup."""
        return self.entry.result["counts"]["errors"] > 0


@dataclass(frozen=True)
class Axis:
    ticks: list[float]

    @classmethod
    def over(cls, low: float, high: float) -> "Axis":
        """About five round steps that span both."""
        rough = (high - low or 1.0) / 5
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        first = math.floor(low / step)
        return cls([step * count for count in range(first, max(math.ceil(high / step), first + 1) + 1)])

    def place(self, value: float) -> float:
        """How far along the axis a value is, in percent."""
        return round(100 * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 2)


def view(board: Board, snapshot: Snapshot, query: Query) -> dict[str, Any]:
    runs = [Timed(entry, entry.costs, entry.score) for entry in snapshot.profiles if entry.costs and entry.score]
    benchmarks = sorted({run.entry.record.benchmark for run in runs})
    benchmark = query.choice("benchmark", benchmarks)
    runs = [run for run in runs if run.entry.record.benchmark == benchmark]
    machines = sorted({run.costs.hardware for run in runs})
    hardware = query.choice("hardware", machines)
    alike = defaultdict(list)
    for run in sorted(runs, key=lambda run: (-run.score["value"], run.costs.latency_s)):
        if run.costs.hardware == hardware:
            alike[run.entry.footing, run.costs.ids_digest].append(run)
    contests = [_contest(members) for members in sorted(alike.values(), key=len, reverse=True)]
    choices = {"benchmarks": benchmarks, "benchmark": benchmark, "machines": machines, "hardware": hardware}
    return choices | {"contests": contests}


def _contest(runs: Sequence[Timed]) -> dict[str, Any]:
    """Runs that were timed on the very same items."""
    plots = [
        _plot("mean latency (s)", runs, [run.costs.latency_s for run in runs]),
        _plot("peak memory (GiB)", runs, [run.costs.peak_memory_bytes / _GIB for run in runs]),
    ]
    lines = [
        {"entry": run.entry, "score": Cell.of(run.score), "speedup": _speedup(run, runs), "tags": _tags(run)}
        for run in runs
    ]
    return {"first": runs[0].entry, "plots": plots, "lines": lines}


def _plot(title: str, runs: Sequence[Timed], costs: Sequence[float]) -> dict[str, Any]:
    factor = 1 if "scale" in runs[0].score else 100
    points = [
        {"cost": cost, "value": factor * run.score["value"]}
        | {"low": factor * run.score["low"], "high": factor * run.score["high"], "counts": not run.has_failures}
        for run, cost in zip(runs, costs, strict=True)
    ]
    front = pareto_front([(point["cost"], point["value"]) for point in points if point["counts"]])
    for point in points:
        point["is_on_front"] = point["counts"] and (point["cost"], point["value"]) in front
    # From zero, so that a small saving looks small.
    across = Axis.over(0.0, 1.02 * max(costs))
    up = Axis.over(min(point["low"] for point in points), max(point["high"] for point in points))
    return {"title": title, "points": points, "front": front, "across": across, "up": up}


def _speedup(run: Timed, runs: Sequence[Timed]) -> float | None:
    """Over the same model without a method, if that was timed under the same settings."""

    def conditions(one: Timed) -> dict[str, object]:
        record = one.entry.record
        return record.timing_fields() | record.signature_fields() | {"method": None, "model": record.model}

    vanilla = (one for one in runs if one.entry.record.settings.method is None and not one.has_failures)
    base = next((one for one in vanilla if conditions(one) == conditions(run)), None)
    return None if base is None or run.has_failures else base.costs.latency_s / run.costs.latency_s


def _tags(run: Timed) -> list[Tag]:
    """A profile is usually of a sample, which the heading says once."""
    failures = Tag("failed items", "Its time leaves out the items that failed, so it is on no front.", True)
    return [tag for tag in entry_tags(run.entry) if tag.text != "partial"] + [failures] * run.has_failures
