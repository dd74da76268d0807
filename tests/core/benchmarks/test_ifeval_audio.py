import json

import pytest

from audioeval.benchmarks import ifeval_audio
from audioeval.metrics.rules.judging.prompts import Verdicts, read_truth
from support.files import read_jsonl
from support.grading import make_row, values
from support.judges import judging_by
from support.layouts import ifeval_audio as layout


def answered(index, response, rule="3", content=""):
    return make_row(index, "an owl", response, "open", meta={"rule": rule, "rule_content": content})


def test_a_gated_dataset_says_how_to_get_in(hub, cli):
    layout.serve(hub, gated=True)
    outcome = cli("run", "baseline:first", "ifeval_audio")
    assert (outcome.code, len(outcome.err.splitlines())) == (2, 1)
    assert all(phrase in outcome.err for phrase in (f"{layout.REPO} is gated", "hf auth login", "--data"))


def test_success_takes_both_form_and_meaning():
    rows = [answered(index, text) for index, text in enumerate(["AN OWL", "an owl", "A CAT", "", None])]
    judging = judging_by()
    grades = ifeval_audio.grade(rows, judging)
    # The authors' check passes the empty response, but the failed item is not put to it.
    assert values(grades) == {"ifr": 0.4, "scr": 0.4, "osr": 0.2} | {
        "official_ifr": 0.6,
        "official_scr": 0.4,
        "official_osr": 0.2,
    }
    assert [mark.verdict for mark in grades.marks] == [True, True, False, None, None]
    assert judging.judge.calls == 3


def test_a_faulty_rule_fails_for_the_authors_and_is_left_out_and_counted_by_us():
    grades = ifeval_audio.grade([answered(0, "AN OWL"), answered(1, "AN OWL", rule="14")], judging_by())
    assert [values(grades)[name] for name in ("ifr", "osr", "official_ifr", "official_osr")] == [1, 1, 0.5, 0.5]
    assert grades.notes[0].startswith("1 items have a rule that cannot be checked")


def test_the_official_totals(shared, monkeypatch):
    records = read_jsonl(shared / "ifeval_audio" / "parity.jsonl.gz")
    report = json.loads((shared / "ifeval_audio" / "expected.json").read_text())["official_report"]
    rows = [answered(record["id"], record["response"], record["rule"], record["rule_content"]) for record in records]
    # Their judge replies in another form than ours, so its replies go in past the asking.
    replies = [record["judge_reply"] for record in records]
    verdicts = Verdicts(list(map(read_truth, replies)), replies, [True] * len(replies))
    monkeypatch.setattr(ifeval_audio, "judge_answers", lambda *_: verdicts)
    tallies = ifeval_audio.grade(rows, judging_by()).tallies
    assert [tallies[f"official_{name}"].value() for name in ("ifr", "scr", "osr")] == pytest.approx(
        [
            report["judge_instruction_following_ratings"] / 100,
            report["judge_correctness_rating"] / 100,
            report["success_rate"],
        ]
    )
    for dimension, sums in report["dimensional_success_rate"].items():
        own = [record["instruction_type"] == dimension for record in records]
        assert tallies["official_osr"].only(own).value() == pytest.approx(sums["success_rate"])
