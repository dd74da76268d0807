import pytest

from audioeval import compare, load_benchmark, score
from audioeval.runners import run
from audioeval.space.board import Board
from audioeval.space.costs import pareto_front
from audioeval.space.pages import leaderboard
from audioeval.space.pairing import pair, word_differences
from audioeval.space.query import Query
from audioeval.space.ranking import Rank, main_benchmarks
from audioeval.space.tags import entry_tags
from support.benchmarks import write_pitch_table
from support.boards import edit_rows, save_answers
from support.files import write_jsonl
from support.layouts import mmar


@pytest.fixture
def pitches(tmp_path):
    return load_benchmark(write_pitch_table(tmp_path / "own", size=20))


def test_ranks_and_ranges_are_those_of_the_command_line(out):
    for model, right in {"best": 48, "close": 46, "twin": 46, "poor": 10}.items():
        save_answers(out, model, right)
    [league] = Board([out]).refresh().standings["demo"].leagues
    assert league.ranks == {"best": Rank(1, 1, 3), "close": Rank(2, 1, 3), "twin": Rank(2, 1, 3), "poor": Rank(4, 4, 4)}
    [ranking] = compare(out)
    assert {place["model"]: (place["rank_low"], place["rank_high"]) for place in ranking["ranking"]} == {
        name: (rank.best, rank.worst) for name, rank in league.ranks.items()
    }


def test_samples_and_runs_with_failed_items_get_no_rank(out):
    save_answers(out, "whole", 5)
    save_answers(out, "sample", 10, limit=10)
    save_answers(out, "failed", 47, rest=lambda item: None)
    standings = Board([out]).refresh().standings["demo"]
    assert list(standings.leagues[0].ranks) == ["whole"]
    assert [entry.name for entry in standings.unranked] == ["sample", "failed"]


def test_unchecked_runs_are_ranked_only_with_those_on_the_same_rows(out, pitches):
    for model, right in {"a": 10, "b": 5, "regrouped": 20}.items():
        folder = save_answers(out, model, right, pitches)
    edit_rows(folder, lambda rows: [row | {"groups": {"half": "a"}} for row in rows])
    snapshot = Board([out]).refresh()
    assert [list(league.ranks) for league in snapshot.standings["pitches"].leagues] == [["a", "b"], ["regrouped"]]
    assert [(one.name, one.rank and one.rank.place) for one in snapshot.overall(("pitches",))] == [
        ("a", 1),
        ("b", 2),
        ("regrouped", None),
    ]


def test_scores_that_take_a_judge_are_ranked_only_under_the_same_one(out, tmp_path):
    question = {"id": "1", "question": "Describe it.", "answer": "A dog barks twice beside a busy road."}
    for model, judge_name, reply in (
        ("a", "strict", "Result: NO"),
        ("b", "strict", "Result: NO"),
        ("c", "kind", "Result: YES"),
    ):

        def judge(prompts, reply=reply):
            return [reply] * len(prompts)

        judge.name = judge_name
        file = write_jsonl(tmp_path / "file.jsonl", [question | {"response": f"Barking, says {model}."}])
        score(file, model=model, judge=judge, out=out)
    leagues = Board([out]).refresh().standings["custom"].leagues
    assert [{entry.name: entry.score["value"] for entry in league.entries} for league in leagues] == [
        {"a": 0, "b": 0},
        {"c": 1},
    ]


def test_the_authors_protocol_and_repeats_are_scored_as_such(out, tmp_path):
    copy = mmar.write_copy(tmp_path / "copy")
    [expected] = run("baseline:first", "mmar", data=copy, out=out, protocol="authors")
    folder = save_answers(out, "sampled", 48, settings={"temperature": 0.7, "repeats": 2})
    edit_rows(folder, lambda rows: [row | {"details": {"repeats": [{"response": "Hmm."}]}} for row in rows])
    standings = Board([out], copy).refresh().standings
    authors, sampled = standings["mmar"].first, standings["demo"].first
    assert (authors.doubt, authors.scoring) == (None, ("official_accuracy", None))
    assert authors.score == expected["scores"]["official_accuracy"]
    assert sampled.score["value"] == 0.5
    assert [tag.reason.rpartition(": ")[2] for tag in entry_tags(sampled)] == ["temperature, seed, repeats."]


def test_own_settings_are_tagged_on_a_users_table_and_under_the_authors_protocol(out, tmp_path):
    copy, table = mmar.write_copy(tmp_path / "copy"), write_pitch_table(tmp_path / "own")
    for name, settings in {"plain": {}, "coached": {"system": "Think hard."}}.items():
        run("baseline:first", "mmar", data=copy, out=out, name=name, protocol="authors", **settings)
        run("baseline:first", table, out=out, name=name, **settings)
    entries = [entry for one in Board([out]).refresh().standings.values() for entry in one.entries.values()]
    tagged = [entry.name for entry in entries if "own settings" in (tag.text for tag in entry_tags(entry))]
    assert tagged == ["coached@authors", "coached"]


def test_the_wrong_items_are_those_of_the_command_line_under_the_authors_protocol(out, tmp_path):
    loaded = load_benchmark("mmar", mmar.write_copy(tmp_path / "copy"))
    settings = {"protocol": "authors", "shuffle": False}
    folder = save_answers(out, "model", 8, loaded, settings, lambda item: "ABCDEF"[item.choices.index(item.reference)])
    board = Board([out])
    sheet = board.sheet(board.refresh().standings["mmar"].first.cache_key)
    assert sheet.flags["wrong"].sum() == len(score(folder, show="wrong")[0]["items"]) > 0


def test_no_score_stands_under_another_scores_name(out, tmp_path):
    def save(model, *questions):
        rows = [{"id": str(at), "response": question["answer"], **question} for at, question in enumerate(questions)]
        score(write_jsonl(tmp_path / "file.jsonl", rows), model=model, out=out)

    closed = {"question": "A dog?", "answer": "yes"}
    spoken = {"question": "Transcribe the audio.", "answer": "the cat sat"}
    for model in "ab":
        save(model, closed | {"part": "x"}, closed | {"part": "y"})
    save("mixed", spoken | {"part": "x"}, closed | {"part": "y"})
    save("typist", spoken | {"part": "x"}, spoken | {"part": "y"})
    board = Board([out])
    table = leaderboard.view(board, board.refresh(), Query({}))["table"]
    lines = {line.name: line for section in table.sections for line in section.lines}
    assert table.columns[0].title == "Accuracy"
    assert "WAR" in [tag.text for tag in lines["typist"].tags]
    assert (lines["mixed"].cells["in x"], lines["mixed"].cells["in y"].value) == (None, 1)


def test_the_pareto_front_keeps_what_nothing_beats():
    assert pareto_front([(3, 9), (1, 5), (2, 5), (1, 4), (3, 9), (4, 8), (2, 7)]) == [(1, 5), (2, 7), (3, 9)]


def test_a_missing_or_partial_benchmark_never_gives_an_overall_rank(out, pitches):
    for model, (on_demo, on_pitches) in {"steady": (24, 15), "weak": (12, 5)}.items():
        save_answers(out, model, on_demo)
        save_answers(out, model, on_pitches, pitches)
    for model in ("skipper", "sampler"):
        save_answers(out, model, 48)
    save_answers(out, "sampler", 4, pitches, limit=4)
    snapshot = Board([out]).refresh()
    assert main_benchmarks(snapshot.standings.values()) == ["demo", "pitches"]
    steady, weak, *rest = snapshot.overall(("demo", "pitches"))
    assert (steady.name, steady.rank.place, steady.score["value"]) == ("steady", 1, (0.5 + 0.75) / 2)
    assert steady.score["low"] < 0.625 < steady.score["high"]
    assert (weak.name, weak.rank.place) == ("weak", 2)
    assert {(one.name, one.covered, one.score, one.rank) for one in rest} == {
        ("skipper", 1, None, None),
        ("sampler", 1, None, None),
    }


def test_overall_on_one_benchmark_is_that_benchmark(out):
    save_answers(out, "model", 30)
    snapshot = Board([out]).refresh()
    assert snapshot.overall(("demo",))[0].score == pytest.approx(snapshot.standings["demo"].first.score)


def test_paired_differences_are_those_of_the_command_line(out):
    [expected] = compare(save_answers(out, "a", 40), save_answers(out, "b", 21))
    board = Board([out])
    pairing = pair([board.sheet(entry.cache_key) for entry in board.refresh().standings["demo"].entries.values()])
    found = {None: pairing.difference(1), **pairing.group_differences(1, "form")}
    for group, test in {None: expected, **expected["groups"]["form"]}.items():
        size, difference = found[group]
        assert (size, difference.value, difference.low, difference.high, difference.p_value) == pytest.approx(
            (test["n"], test["difference"], test["low"], test["high"], test["p_value"])
        )
    assert pairing.flagged("disagree").sum() == 19
    assert pairing.flagged("wrong").sum() == 27


def test_only_items_that_both_runs_ask_alike_are_paired(out):
    save_answers(out, "whole", 48)
    save_answers(out, "sample", 7, limit=10)
    board = Board([out])
    pairing = pair([board.sheet(entry.cache_key) for entry in board.refresh().standings["demo"].entries.values()])
    size, difference = pairing.difference(1)
    assert (len(pairing), size, difference.value) == (10, 10, pytest.approx(0.3))


def test_word_differences_ignore_case_and_punctuation():
    assert word_differences("The cat sat on the mat.", "the bat sat on the mat, purring") == [
        ("same", "the"),
        ("missing", "cat"),
        ("added", "bat"),
        ("same", "sat on the mat"),
        ("added", "purring"),
    ]
    assert word_differences("今天下雨", "今天下雪") == [("same", "今 天 下"), ("missing", "雨"), ("added", "雪")]
