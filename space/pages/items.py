"""Items: each clip beside its prompt and reference, and how every chosen model's response was read."""

from typing import Any

import numpy as np

from audioeval.grading import Mark
from audioeval.items import Row
from audioeval.space.board import Board, Snapshot
from audioeval.space.library import TooLarge
from audioeval.space.pages.choosing import Chosen, choose
from audioeval.space.pairing import word_differences
from audioeval.space.query import Query
from audioeval.space.sheets import Flags, read_rows, search_texts

PAGE_SIZE = 10
FILTERS = {
    "all": "All",
    "wrong": "Wrong",
    "unparsed": "Unparsed",
    "disputed": "Disputed",
    "errors": "Failed",
    "disagree": "Models disagree",
}


def view(board: Board, snapshot: Snapshot, query: Query) -> dict[str, Any]:
    if not snapshot.standings:
        return {"chosen": None}
    chosen = choose(board, snapshot, query, at_least=1)
    name, pairing = chosen.standings.name, chosen.pairing
    groups = {
        f"{column}: {value}": (column, value)
        for column, values in chosen.entries[0].result["groups"].items()
        for value in values
    }
    group = query.choice("group", groups, "")
    among = _matching(board, chosen, query.text("q"))
    if group:
        among &= pairing.in_group(*groups[group])
    kept = {which: among if which == "all" else among & pairing.flagged(which) for which in FILTERS}
    which = query.choice("filter", FILTERS)
    found = np.flatnonzero(kept[which])
    start = min(query.number("start"), max(len(found) - 1, 0)) // PAGE_SIZE * PAGE_SIZE
    answers = [
        read_rows(board.cache, entry.cache_key, own[found[start : start + PAGE_SIZE]].tolist())
        for entry, own in zip(chosen.entries, pairing.positions, strict=True)
    ]
    problem = board.library.problems.get(name)
    return {
        "chosen": chosen,
        "groups": groups,
        "group": group,
        "filter": which,
        "filters": {which: (title, int(kept[which].sum())) for which, title in FILTERS.items()},
        "start": start,
        "total": len(found),
        "page_size": PAGE_SIZE,
        "items": [_item(board, name, pairs) for pairs in zip(*answers, strict=True)],
        "has_audio": board.library.is_loaded(name),
        "problem": problem,
        "can_download": isinstance(problem, TooLarge),
    }


def _matching(board: Board, chosen: Chosen, search: str) -> Flags:
    own = chosen.pairing.positions[0]
    if not (wanted := search.strip().casefold()):
        return np.ones(len(own), dtype=bool)
    return np.array([wanted in text for text in search_texts(board.cache, chosen.entries[0].cache_key)], dtype=bool)[
        own
    ]


def _item(board: Board, benchmark: str, pairs: tuple[tuple[Row, Mark], ...]) -> dict[str, Any]:
    row = pairs[0][0]
    differences = [
        word_differences(own.reference, mark.answer or "")
        if own.kind == "transcription" and own.reference is not None and not own.failed
        else None
        for own, mark in pairs
    ]
    return {"row": row, "clips": board.library.clips(benchmark, row.id), "answers": pairs, "differences": differences}
