"""Compare: chosen models side by side, their paired differences, their confusions and where they disagree."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from audioeval.metrics.rules.bootstrap import Difference
from audioeval.space.board import Board, Snapshot
from audioeval.space.pages.choosing import Chosen, choose
from audioeval.space.query import Query
from audioeval.space.sheets import Confusion, read_rows
from audioeval.space.tables import Cell
from audioeval.space.tags import entry_tags, unlike_fields

_DISAGREEMENTS_SHOWN = 8
_WHOLE = "All items"


@dataclass(frozen=True)
class Gap:
    """The first model minus the one in place `rival`."""

    rival: int
    size: int
    difference: Difference


def view(board: Board, snapshot: Snapshot, query: Query) -> dict[str, Any]:
    if not snapshot.standings:
        return {"chosen": None}
    chosen = choose(board, snapshot, query, at_least=2)
    first, pairing = chosen.entries[0], chosen.pairing
    groups = first.result["groups"]
    by = query.choice("by", groups, first.main_grouping or next(iter(groups), ""))
    gaps = _gaps(chosen, by)
    ends = [abs(end) for _, row in gaps for gap in row for end in (gap.difference.low, gap.difference.high)]
    disagreeing = np.flatnonzero(pairing.flagged("disagree"))
    answers = [
        read_rows(board.cache, entry.cache_key, own[disagreeing[:_DISAGREEMENTS_SHOWN]].tolist())
        for entry, own in zip(chosen.entries, pairing.positions, strict=True)
    ]
    return {
        "chosen": chosen,
        "by": by,
        "cards": [
            (entry, Cell.of(entry.score), Cell.of(entry.official), entry_tags(entry)) for entry in chosen.entries
        ],
        "cautions": _cautions(chosen),
        "gaps": gaps,
        "reach": 1.05 * max(ends, default=0.0) or 1.0,
        "is_rate": "scale" not in (first.score or {}),
        "confusions": [_matrix(sheet.confusion) for sheet in pairing.sheets],
        "disagreement_count": len(disagreeing),
        "disagreements": list(zip(*answers, strict=True)),
    }


def _gaps(chosen: Chosen, by: str) -> list[tuple[str, list[Gap]]]:
    """The differences on all the items, and then in each group."""
    whole, groups = [], dict[str, list[Gap]]()
    for rival, entry in enumerate(chosen.entries):
        if rival and entry.scoring == chosen.entries[0].scoring:
            whole += [Gap(rival, *found)] if (found := chosen.pairing.difference(rival)) else []
            for value, in_group in chosen.pairing.group_differences(rival, by).items():
                groups.setdefault(value, []).append(Gap(rival, *in_group))
    return [(_WHOLE, whole), *groups.items()] if whole else []


def _cautions(chosen: Chosen) -> list[str]:
    size, shared = max(entry.result["n"] for entry in chosen.entries), len(chosen.pairing)
    fields = unlike_fields([entry.record for entry in chosen.entries])
    unlike = ", ".join(name for name in fields if name not in ("method", "limit"))
    cautions = []
    if shared < size:
        cautions.append(f"Only {shared:,} of {size:,} items are the same in all these runs, and only those are paired.")
    if unlike:
        cautions.append(f"These runs differ in more than the model ({unlike}), which can explain a difference too.")
    if len({entry.scoring for entry in chosen.entries}) > 1:
        cautions.append("Scores by different rules or judges are not paired.")
    return cautions


def _matrix(confusion: Confusion) -> dict[str, Any] | None:
    if not confusion:
        return None
    expected = sorted({reference for reference, _ in confusion})
    given = {answer for _, answer in confusion}
    answers = [*expected, *sorted(filter(None, given - set(expected))), *([None] if None in given else [])]
    counts = {reference: [confusion.get((reference, answer), 0) for answer in answers] for reference in expected}
    return {"answers": answers, "counts": counts}
