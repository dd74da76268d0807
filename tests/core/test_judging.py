"""A judge on the user's own questions: what it is asked, what its verdicts become, and how they are kept."""

import pytest

from audioeval import score
from audioeval.grading import grade_by_kind
from audioeval.runners import run
from support.benchmarks import ScriptedModel, write_tone
from support.chat_server import Answer, chat_server, last_content
from support.files import read_jsonl, write_jsonl
from support.grading import make_row, scores, values
from support.judges import fair_reply, judge_by, judging_by, shown

REFERENCE = "a dog barks at a passing van"
DESCRIBED = {"audio_description": "Barking, and an engine."}


def choice(index, response):
    return make_row(index, "cat", response, "choice", choices=("dog", "cat"))


def open_row(index, response, **fields):
    return make_row(index, REFERENCE, response, "open", **fields)


def write_table(folder, name, answers):
    rows = [
        {
            "id": f"q{at}",
            "audio": write_tone(folder / f"{at}.wav", 200 + at).name,
            "question": f"{name} {at}?",
            "answer": answer,
        }
        for at, answer in enumerate(answers)
    ]
    return write_jsonl(folder / f"{name}.jsonl", rows)


@pytest.fixture
def table(tmp_path):
    return write_table(tmp_path, "scenes", [REFERENCE] * 4)


@pytest.fixture
def model():
    """Right on all but the first item, and only if it hears something."""
    return ScriptedModel(lambda ask: REFERENCE if ask.id != "q0" and ask.audios[0].samples.any() else "nothing")


def test_rules_come_first_and_the_judge_reads_what_they_cannot():
    rows = [choice(at, text) for at, text in enumerate(["cat", "dog", "hmm", "who knows", "", None])]
    judging = judging_by()
    grades = grade_by_kind(rows, judging)
    assert values(grades) == {"accuracy": 1 / 6, "aligned_accuracy": 2 / 6, "aligned_rate": 3 / 6}
    assert [mark.verdict for mark in grades.marks] == [None, None, "cat", "(no option)", None, None]
    assert judging.judge.calls == 2


def test_judge_all_moves_only_the_aligned_score():
    found = values(grade_by_kind([choice(0, "dog"), choice(1, None)], judging_by(lambda _: "B", judge_all=True)))
    assert (found["accuracy"], found["aligned_accuracy"]) == (0, 0.5)


def test_a_missing_verdict_is_neither_right_nor_wrong():
    rows = [
        choice(0, "cat"),
        choice(1, "hmm"),
        open_row(2, REFERENCE),
        open_row(3, "odd"),
        open_row(4, "odd", meta=DESCRIBED),
    ]
    grades = grade_by_kind(rows, judging_by(lambda prompt: "yes" if shown(prompt, "Response") == REFERENCE else "?"))
    assert [mark.judge_failed for mark in grades.marks] == [False, True, False, True, True]
    assert values(grades) == {"accuracy": 2 / 3, "aligned_accuracy": 1, "aligned_rate": 1, "closed_accuracy": 1 / 2}


@pytest.mark.parametrize("unasked", [None, "", "<think>It may be"])
def test_rows_that_were_never_sent_have_no_verdict_and_alone_make_no_score(unasked):
    for make, reply in ((choice, "B"), (open_row, "yes")):
        rows = [make(0, "hmm"), make(1, unasked)]
        assert grade_by_kind(rows, judging_by(lambda _, reply=reply: reply)).marks[1].verdict is None
        found = values(grade_by_kind(rows, judging_by(lambda _: "?")))
        assert found == ({"accuracy": 0} if make is choice else {})


def test_a_failed_row_alone_makes_no_rating_where_each_other_lacks_an_order():
    rows = [open_row(at, text, meta=DESCRIBED) for at, text in enumerate(["one", "two", None])]
    judging = judging_by(
        lambda prompt: "?" if shown(prompt, "Answer 1") == "one" or shown(prompt, "Answer 2") == "two" else "5 5"
    )
    assert values(grade_by_kind(rows, judging)) == {}


def test_open_questions_join_accuracy_which_waits_for_the_judge():
    rows = [
        choice(0, "cat"),
        choice(1, "hmm"),
        open_row(2, f"I think {REFERENCE}"),
        open_row(3, "rain"),
        open_row(4, None),
    ]
    waiting = grade_by_kind(rows, None)
    assert (waiting.primary, waiting.needs_judge, values(waiting)) == ("accuracy", True, {"closed_accuracy": 0.5})
    found = values(grade_by_kind(rows, judging_by()))
    assert (found["accuracy"], found["aligned_accuracy"], found["closed_accuracy"]) == (2 / 5, 3 / 5, 1 / 2)


def test_described_audio_is_rated_and_a_failed_item_gets_the_lowest_score_unasked():
    rows = [
        open_row(0, "one two three four five six seven eight nine", meta=DESCRIBED),
        open_row(1, None, meta=DESCRIBED),
    ]
    judging = judging_by()
    grades = grade_by_kind(rows, judging)
    assert values(grades) == {"judge_score": (9 + 1) / 2, "reference_score": 7, "win_rate": 0.5}
    assert (grades.primary, judging.judge.calls) == ("judge_score", 2)
    assert grade_by_kind([choice(2, "cat"), *rows], None).notes == [
        "2 of 3 items are scored by judge_score, and not by accuracy."
    ]


def test_each_benchmark_and_control_keeps_just_its_own_verdicts(model, table, tmp_path):
    tables = [table, write_table(tmp_path, "others", [REFERENCE] * 2), write_table(tmp_path, "plain", ["yes", "no"])]
    results = run(model, tables, out=tmp_path / "out", judge=judge_by(), control=["silence"])
    assert [scores(result)["audio_gain"] for result in results] == [0.75, 0.5, 0]
    assert ["judge:" in result["signature"] for result in results] == [True, True, False]
    kept = {path.parent.name: len(read_jsonl(path)) for path in (tmp_path / "out").rglob("verdicts.jsonl")}
    assert kept == {"scenes": 4, "scenes@silence": 4, "others": 2, "others@silence": 2}
    for result in results:
        assert score(result["folder"])[0] == {key: value for key, value in result.items() if key != "throughput"}


def test_a_run_that_grows_without_its_judge_awaits_one_again(table, cli):
    with chat_server(lambda request: fair_reply(last_content(request))) as server:
        judge = ("--judge", "openai:fair", "--base-url", server.url)
        assert cli("run", "baseline:yes", table, "--limit", 2, *judge).code == 0
        grown = cli("run", "baseline:yes", table, "--json")
        assert (grown.code, grown.json[0]["scores"], grown.json[0]["needs_judge"]) == (0, {}, True)
        assert cli("score", "results", *judge, "--json").json[0]["complete"]
    assert len(server.requests) == 4


def test_a_sample_of_a_larger_run_pays_for_its_own_verdicts_and_keeps_them(model, table, tmp_path):
    judge = judge_by()
    [whole] = run(model, table, out=tmp_path / "out", control=["silence"])
    [sample] = run(model, table, out=tmp_path / "out", control=["silence"], limit=1, judge=judge)
    assert ("audio_gain" in sample["scores"], len(judge.asked)) == (True, 2)
    assert [len(read_jsonl(path)) for path in (tmp_path / "out").rglob("verdicts.jsonl")] == [1, 1]
    assert score(whole["folder"])[0]["needs_judge"]


def test_only_the_failures_are_asked_again(table, cli):
    refusing = ["scenes 1?"]

    def respond(request):
        return Answer("too long", 400) if shown(last_content(request), "Question") in refusing else "no"

    with chat_server(respond) as server:
        judge = ("--judge", "openai:fair", "--base-url", server.url, "--json")
        first = cli("run", "baseline:yes", table, *judge)
        assert (first.code, first.json[0]["counts"]["judge_failures"], first.json[0]["complete"]) == (1, 1, False)
        refusing.clear()
        server.requests.clear()
        second = cli("score", "results", *judge)
    assert (second.code, second.json[0]["complete"], len(server.requests)) == (0, True, 1)


def test_a_real_local_judge_from_run_and_from_score(tmp_path, cli, monkeypatch):
    references = ["A dog is barking in the yard.", "Someone is playing the piano slowly."]
    table = write_table(tmp_path, "sounds", references)
    (tmp_path / "listener.py").write_text(f"def hear(audio, rate, prompt):\n    return {references[0]!r}\n")
    judge = ("--judge", "google/flan-t5-small", "--json")
    [ran] = cli("run", "python:listener:hear", table, *judge).json
    assert (scores(ran)["accuracy"], ran["complete"]) == (0.5, True)
    assert "|judge:google/flan-t5-small@" in ran["signature"]
    monkeypatch.setenv("AUDIOEVAL_CACHE", str(tmp_path / "empty-cache"))
    cli("run", "python:listener:hear", table, "--out", "later")
    for [again] in (cli("score", "later", *judge).json, cli("score", "later", "--json").json):
        assert (again["scores"], again["signature"]) == (ran["scores"], ran["signature"])
