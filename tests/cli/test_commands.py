import json
import socket
import subprocess
import sys

import pytest

from audioeval import load_benchmark
from audioeval.cli.terminal import duration
from support.benchmarks import write_pitch_table
from support.files import read_jsonl, write_jsonl
from support.hub import point_clients_at
from support.submissions import choice_rows, save_run

CASCADE = "cascade:openai/whisper-tiny+google/flan-t5-small"


@pytest.fixture
def table(tmp_path):
    return write_pitch_table(tmp_path)


def assert_refused(outcome, *phrases):
    assert (outcome.code, outcome.out) == (2, "")
    assert len(outcome.err.splitlines()) <= 2
    assert all(phrase in outcome.err for phrase in phrases), outcome.err


def test_the_demo_hears_its_audio(cli):
    outcome = cli("demo", "--json")
    cascade, baseline = outcome.json
    assert (outcome.code, cascade["model"], cascade["complete"]) == (0, CASCADE, True)
    assert cascade["scores"]["accuracy"]["low"] > cascade["chance"] == baseline["scores"]["accuracy"]["value"]
    assert cascade["scores"]["audio_gain"]["low"] > 0
    assert "audio gain" in cli("demo").out


def test_no_demo_question_can_be_answered_without_the_audio():
    answers = {}
    for item in load_benchmark("demo"):
        answers.setdefault((item.question, item.choices or ("yes", "no")), []).append(item.reference)
    assert all(sorted(references) == sorted(options) for (_, options), references in answers.items())


def test_a_cascade_hears_the_language_of_real_speech(cli, shared):
    [result] = cli("run", CASCADE, "sakura:Language", "--data", shared / "sakura" / "sample", "--json").json
    assert result["groups"]["hop"]["single"]["scores"]["accuracy"]["low"] > 0.25


def test_help_cuts_no_commands_summary_short(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    summaries = cli("--help").out.partition("Commands:")[2]
    assert "leaderboard" in summaries and "..." not in summaries


def test_list_names_every_benchmark(cli):
    names = [entry["name"] for entry in cli("list", "--json").json]
    assert {"mmau", "sakura"} <= set(names)
    assert all(name in cli("list").out for name in names)


def test_the_table_shows_scores_groups_chance_and_signature(cli, table):
    lines = [" ".join(line.split()) for line in cli("run", "baseline:first", table).out.splitlines()]
    assert lines[0] == "baseline:first on pitches (8 items)"
    assert any(line.startswith("accuracy 25.0 [") for line in lines)
    assert any(line.startswith("a 4 50.0 [") for line in lines)
    assert "chance 25.0" in lines
    assert any(line.startswith("Signature: pitches|data:") for line in lines)


def test_json_stays_alone_on_standard_output_when_the_model_prints(cli, table, tmp_path):
    (tmp_path / "chatty.py").write_text("def answer(audio, rate, prompt):\n    print('thinking')\n    return 'low'\n")
    outcome = cli("run", "python:chatty:answer", table, "--json")
    assert outcome.json[0]["n"] == 8
    assert "pitches: 8/8" in outcome.err


def test_failed_items_exit_with_1_and_can_be_listed(cli, table, tmp_path):
    (tmp_path / "clips" / "3.wav").unlink()
    assert cli("run", "baseline:first", table).code == 1
    assert "Cannot read clips/3.wav" in cli("score", "results", "--show", "errors").out


def test_show_lists_items_and_their_text_stays_text(cli, tmp_path):
    responses = ["bell", "drum", "[bold]hm[/oops] \x1b[2J"]
    rows = [
        {"id": f"i{n}", "question": "Which?", "choices": ["bell", "drum"], "answer": "bell", "response": text}
        for n, text in enumerate(responses)
    ]
    path = write_jsonl(tmp_path / "mine.jsonl", rows)
    assert [item["id"] for item in cli("score", path, "--show", "wrong", "--json").json[0]["items"]] == ["i1", "i2"]
    shown = cli("score", path, "--show", "unparsed").out
    assert "[bold]hm[/oops]" in shown and "\x1b" not in shown and "i1" not in shown


def test_check_lists_every_fault_and_unreadable_clip(cli, table, tmp_path):
    assert cli("check", table).code == 0
    (tmp_path / "clips" / "3.wav").write_bytes(b"")
    assert cli("check", table).code == 1
    rows = read_jsonl(table)
    rows[0]["answer"], rows[5]["id"] = "loud", "q6"
    outcome = cli("check", write_jsonl(table, rows), "--json")
    [report] = outcome.json
    assert (outcome.code, len(report["faults"]), len(report["unreadable"]), report["groups"]) == (
        2,
        2,
        1,
        {"half": {"a": 3, "b": 4}},
    )


def test_check_keeps_its_report_when_a_later_benchmark_cannot_load(cli, table):
    outcome = cli("check", table, "missing.csv")
    assert outcome.code == 2 and "8 items on 8 clips, 2 s, the longest 0.3 s" in outcome.out


@pytest.mark.parametrize(("hours", "text"), [(0.0001, "0 s"), (0.25, "15 minutes"), (1234.56, "1,234.6 hours")])
def test_a_length_of_audio_takes_a_unit_that_suits_it(hours, text):
    assert duration(hours) == text


def test_score_takes_several_paths_and_ends_by_naming_the_runs_that_failed(cli, tmp_path):
    folders = [
        save_run(tmp_path, "a", choice_rows(3, response=None, error="lost")),
        save_run(tmp_path, "b", choice_rows(5)),
    ]
    assert [result["model"] for result in cli("score", *folders, "--json").json] == ["a", "b"]
    outcome = cli("score", *folders)
    assert outcome.code == 1 and "Summary" in outcome.out and outcome.err.endswith(": a on animals.\n")


def test_names_in_warnings_cannot_drive_the_terminal(tmp_path):
    save_run(tmp_path, "a\x1b[2J", choice_rows(5, kind="open", choices=()), "calls\x1b[2J")
    for arguments, phrase in ((["score"], "To finish calls"), (["export", "--format", "csv"], "has no score on calls")):
        warnings = without_torch(*arguments, tmp_path).stderr
        assert phrase in warnings and "\x1b" not in warnings


def test_interrupting_a_judge_stops_as_a_run_does(cli, tmp_path, monkeypatch):
    def judge(prompts):
        raise KeyboardInterrupt

    monkeypatch.setattr("audioeval.runners.judges.open_judge", lambda *_: judge)
    outcome = cli("score", save_run(tmp_path, "a", choice_rows(5, kind="open", choices=())), "--judge", "any")
    assert outcome.code == 1 and "Interrupted" in outcome.err


def test_a_faulty_row_stops_a_run_before_the_model_is_opened(cli, table):
    write_jsonl(table, [read_jsonl(table)[0] | {"answer": "loud"}])
    assert_refused(cli("run", "python:absent:answer", table), "row 1", "'q0'", "'loud'")


@pytest.mark.parametrize(
    ("arguments", "phrases"),
    [
        (["run", "baseline:first", "sakuro"], ["Unknown benchmark 'sakuro'", "'sakura'", "audioeval list"]),
        (["run", "baseline:first", "sakura:birds"], ["no subset 'birds'", "Animal"]),
        (["run", "baseline:first", "balsa:test"], ["balsa is a suite", "mmau"]),
        (["run", "baseline:first", "missing.csv"], ["missing.csv does not exist"]),
        (["run", "baseline:first", "mmau", "--data", "nowhere"], ["--data nowhere does not exist"]),
        (["run", "baseline:first", "lab/absent"], ["no dataset lab/absent", "hf auth login"]),
        (["run", "baseline:best", "demo"], ["Unknown baseline 'best'", "baseline:first"]),
        (["run", "lab/absent", "demo"], ["lab/absent"]),
        (["run", "baseline:first", "demo", "--column", "answer"], ["NAME=THEIRS"]),
        (["score", "missing.json"], ["missing.json does not exist"]),
        (["score", "."], ["holds no submission"]),
    ],
)
def test_bad_input_gets_a_short_message(cli, hub, arguments, phrases):
    assert_refused(cli(*arguments), *phrases)


def test_an_unreachable_hub_points_to_data(cli, tmp_path, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        point_clients_at(f"http://127.0.0.1:{deaf.getsockname()[1]}", tmp_path / "cache", monkeypatch)
        assert_refused(cli("run", "baseline:first", "mmau"), "Cannot reach the Hub", "--data")


def without_torch(*arguments):
    program = (
        "import sys; sys.modules.update(torch=None, transformers=None); from audioeval.cli.main import main; main()"
    )
    return subprocess.run([sys.executable, "-c", program, *map(str, arguments)], capture_output=True, text=True)


def test_without_the_run_extra_scoring_works_and_a_model_names_the_extra(tmp_path):
    assert without_torch("run", "baseline:first", "demo", "--out", tmp_path).returncode == 0
    assert json.loads(without_torch("score", tmp_path, "--json").stdout)[0]["complete"]
    refused = without_torch("demo", "--out", tmp_path)
    assert refused.returncode == 2
    assert "[run]" in refused.stderr
