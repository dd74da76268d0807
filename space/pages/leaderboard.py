"""Leaderboard: an overview of the benchmarks, and a view of each with its groups."""

from collections.abc import Sequence
from typing import Any

from audioeval.registry import find_benchmark
from audioeval.results import GroupResult, Result
from audioeval.space.board import Board, Snapshot
from audioeval.space.entries import Entry
from audioeval.space.library import TooLarge
from audioeval.space.query import Query
from audioeval.space.ranking import League, Rank, Standings, main_benchmarks
from audioeval.space.rendering import words
from audioeval.space.tables import Cell, Column, Line, Section, Table, best_values
from audioeval.space.tags import Tag, entry_tags, partial_tag

OVERVIEW = "*"
OTHER_SCORES = "*"
SHOWN = {"all": "All runs", "ranked": "Ranked only", "checked": "Checked only"}
_DETAILS = [
    Column("official", "Authors'", "their rule", "The score by the rule of the benchmark's authors, faults included"),
    Column(
        "unparsed", "Unparsed", "% of responses", "Responses that give no answer, and count as wrong", has_best=False
    ),
    Column("audio_gain", "Audio gain", "over no audio", "The score minus that with silence or another clip"),
]


def view(board: Board, snapshot: Snapshot, query: Query) -> dict[str, Any]:
    if not snapshot.standings:
        return {"table": None}
    names = list(snapshot.standings)
    name = query.choice("benchmark", [*names, OVERVIEW], names[0] if len(names) == 1 else OVERVIEW)
    values: dict[str, Any]
    if name == OVERVIEW:
        on_offer = [name for name, one in snapshot.standings.items() if one.leagues]
        included = sorted(query.choices("include", on_offer)) or main_benchmarks(snapshot.standings.values())
        table, values = _overview(snapshot, included), {"on_offer": on_offer, "included": included}
    else:
        standings = snapshot.standings[name]
        breakdowns = _breakdowns(standings)
        by = query.choice("by", breakdowns, standings.first.main_grouping or "-")
        problem = board.library.problems.get(name)
        table = _benchmark_table(standings, by)
        values = {"breakdowns": breakdowns, "by": by, "about": find_benchmark(standings.first.record.rules)}
        values |= {"problem": problem, "can_download": isinstance(problem, TooLarge)}
    sort = query.choice("sort", [*(column.key for column in table.columns), "model"])
    order = query.choice("order", ("up", "down"), "up" if sort == "model" else "down")
    search, shown = query.text("q").casefold().split(), query.choice("show", SHOWN)
    table = table.only(lambda line: _is_shown(line, search, shown)).sorted(sort, order == "down")
    return values | {"benchmark": name, "table": table, "sort": sort, "order": order, "show": shown, "shows": SHOWN}


def _is_shown(line: Line, search: Sequence[str], shown: str) -> bool:
    if shown == "ranked" and line.rank is None:
        return False
    if shown == "checked" and any(tag.text == "unchecked" for tag in line.tags):
        return False
    return all(word in line.name.casefold() for word in search)


def _overview(snapshot: Snapshot, included: list[str]) -> Table:
    shown = [snapshot.standings[name] for name in included] or list(snapshot.standings.values())
    columns = [Column("overall", "Overall", "mean", "The plain mean of the benchmarks, each as a share of its scale")]
    columns += [
        Column(
            f"on {one.name}",
            one.name,
            words(one.first.result["primary"]),
            chance=one.first.result.get("chance"),
        )
        for one in shown
    ]
    lines = []
    for model in snapshot.overall(tuple(one.name for one in shown)):
        entries = [(one, one.entries[model.name]) for one in shown if model.name in one.entries]
        cells = {f"on {one.name}": Cell.of(entry.score, _why_uncounted(one, entry)) for one, entry in entries}
        warnings = {
            tag.text: Tag(tag.text, f"On {one.name}: {tag.reason}", True)
            for one, entry in entries
            for tag in entry_tags(entry)
            if tag.is_warning and tag.text != "partial"
        }
        coverage = Tag(f"{model.covered} of {len(shown)}", "The benchmarks on which it has a run that counts.", True)
        tags = [*([] if model.rank else [coverage]), *warnings.values()]
        lines.append(Line(model.name, model.rank, {"overall": Cell.of(model.score), **cells}, tags))
    ranked, rest = [line for line in lines if line.rank], [line for line in lines if not line.rank]
    advice = "An overall rank needs a complete run on every benchmark above. Untick some to rank more models."
    best = best_values(columns, lines)
    return Table(columns, [Section("", "", ranked, best), Section("No overall rank", advice, rest, best)])


def _why_uncounted(standings: Standings, entry: Entry) -> Tag | None:
    if entry.name in standings.counted:
        return None
    if entry.is_rankable:
        return Tag("apart", "It has other data or another judge than the runs that count here.", True)
    return partial_tag(entry)


def _breakdowns(standings: Standings) -> dict[str, str]:
    columns = {column: words(column) for column in standings.first.result["groups"]}
    return columns | ({OTHER_SCORES: "Other scores"} if _other_scores(standings.first) else {}) | {"-": "Nothing"}


def _other_scores(entry: Entry) -> list[str]:
    shown = (entry.score, entry.official, entry.result["scores"].get("audio_gain"))
    return [name for name, score in entry.result["scores"].items() if not any(score is one for one in shown)]


def _benchmark_table(standings: Standings, by: str) -> Table:
    result = standings.first.result
    columns = [Column("score", words(result["primary"]), "95% interval", chance=result.get("chance"))]
    if by == OTHER_SCORES:
        # Some of these are better low and some have no better end, so none is marked.
        columns += [Column(f"of {name}", words(name), has_best=False) for name in _other_scores(standings.first)]
    for value, group in result["groups"].get(by, {}).items():
        name = _score_name(group, result)
        note = f"{group['n']:,} items" + ("" if name == result["primary"] else f", {words(name)}")
        columns.append(Column(f"in {value}", value, note, chance=group.get("chance")))
    sections = []
    for league in standings.leagues:
        ranked = [_line(entry, league.ranks[entry.name], by, result) for entry in league.entries]
        sections.append(Section(*_league_heading(league), ranked, best_values(columns + _DETAILS, ranked)))
    unranked = [_line(entry, None, by, result) for entry in standings.unranked]
    sections.append(Section("Not ranked", "A partial run gets no rank. Its tag says what it lacks.", unranked))
    lines = [line for section in sections for line in section.lines]
    return Table(columns + [column for column in _DETAILS if any(line.cells[column.key] for line in lines)], sections)


def _league_heading(league: League) -> tuple[str, str]:
    entry = league.entries[0]
    data = entry.record.data
    facts = [
        f"{entry.result['n']:,} items",
        f"data {data.fingerprint}" + (f" ({data.version})" if data.version else ""),
    ]
    facts += ["the authors' protocol and score"] if entry.record.settings.protocol else []
    facts += [data.scoring.label] if data.scoring else []
    facts += [f"judged by {entry.record.judge}"] if entry.judged else []
    if entry.doubt is None:
        return "Checked against the benchmark's data", " · ".join(facts)
    return "Unchecked", f"{' · '.join(facts)}. {entry.doubt} These runs are ranked only among themselves."


def _line(entry: Entry, rank: Rank | None, by: str, headed: Result) -> Line:
    """`headed` is the result that the columns are named after, which may have another primary score."""
    result, tags = entry.result, entry_tags(entry)
    if result["primary"] != headed["primary"]:
        tags.append(Tag(words(result["primary"]), f"This is its score, in place of {words(headed['primary'])}.", True))
    responses = result["n"] * entry.record.settings.repeats
    cells = {
        "score": Cell.of(entry.score),
        "official": Cell.of(entry.official),
        "unparsed": Cell(result["counts"]["unparsed"] / responses) if result["steps"] else None,
        "audio_gain": Cell.of(result["scores"].get("audio_gain")),
    }
    if by == OTHER_SCORES:
        cells |= {f"of {name}": Cell.of(score) for name, score in result["scores"].items()}
    for value, group in headed["groups"].get(by, {}).items():
        name, own = _score_name(group, headed), result["groups"].get(by, {}).get(value)
        cells[f"in {value}"] = own and Cell.of(
            own["scores"].get(result["primary"] if name == headed["primary"] else name)
        )
    return Line(entry.name, rank, cells, tags, result["signature"])


def _score_name(group: GroupResult, result: Result) -> str:
    """An entry keeps one score for each group."""
    return next(iter(group["scores"]), result["primary"])
