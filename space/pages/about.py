"""About: how to read the board, and each benchmark and metric in a few lines."""

from functools import cache
from importlib.resources import files
from typing import Any

from audioeval import __version__
from audioeval.metrics.packaging import module_names
from audioeval.registry import all_benchmarks
from audioeval.space.board import Board, Snapshot
from audioeval.space.query import Query


def view(board: Board, snapshot: Snapshot, query: Query) -> dict[str, Any]:
    return {"benchmarks": all_benchmarks(), "metrics": _metric_summaries(), "version": __version__}


@cache
def _metric_summaries() -> dict[str, str]:
    """The paragraph under the heading of each metric's card."""
    cards = {name: (files("audioeval.metrics") / name / "README.md").read_text("utf-8") for name in module_names()}
    return {name: card.split("\n\n")[1].replace("`", "") for name, card in cards.items()}
