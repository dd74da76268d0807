"""The benchmark and the models that the Compare and Items pages are about."""

from dataclasses import dataclass

from audioeval.space.board import Board, Snapshot
from audioeval.space.entries import Entry
from audioeval.space.pairing import Pairing, pair
from audioeval.space.query import Query
from audioeval.space.ranking import Standings

MOST_MODELS = 4


@dataclass(frozen=True)
class Chosen:
    standings: Standings
    entries: list[Entry]
    pairing: Pairing

    @property
    def names(self) -> list[str]:
        return [entry.name for entry in self.entries]

    @property
    def slots(self) -> list[str]:
        """The chosen names, and an empty one while there is room for another."""
        return [*self.names, ""][: min(MOST_MODELS, len(self.standings.entries))]


def choose(board: Board, snapshot: Snapshot, query: Query, at_least: int) -> Chosen:
    """What the query names, filled up with the best models. The default benchmark has most of those named."""
    named = query.values.get("model", [])

    def fit(one: Standings) -> tuple[int, int]:
        return sum(name in one.entries for name in named), len(one.entries)

    default = max(snapshot.standings.values(), key=fit).name
    standings = snapshot.standings[query.choice("benchmark", snapshot.standings, default)]
    names = query.choices("model", standings.entries)[:MOST_MODELS]
    wanted = at_least if names else 2
    names += [name for name in standings.entries if name not in names][: max(wanted - len(names), 0)]
    entries = [standings.entries[name] for name in names]
    return Chosen(standings, entries, pair([board.sheet(entry.cache_key) for entry in entries]))
