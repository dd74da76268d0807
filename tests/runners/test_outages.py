"""A service that fails in the middle of `audioeval run`, and what a finished run records."""

import json
import subprocess
import sys
import threading

import pytest

from audioeval.limits import MOST_LEVELS, MOST_RESPONSE_CHARACTERS, MOST_SAVED_ROW_BYTES
from audioeval.runners import run
from audioeval.runners.backend import Reply
from audioeval.submissions.store import read_submission
from support.benchmarks import ScriptedModel, parquet_bytes, wav_bytes, write_pitch_table, write_tone
from support.chat_server import Answer, chat_server, last_content
from support.files import write_jsonl

SIZE, BEFORE_OUTAGE = 30, 5


def answered(tmp_path):
    [folder] = tmp_path.glob("results/*/*")
    return {row.id for row in read_submission(folder).rows if not row.failed}


def assert_stopped_cleanly(outcome):
    assert outcome.code == 1 and f"{BEFORE_OUTAGE} new responses are saved" in outcome.err


@pytest.mark.parametrize("status", [500, 401])
def test_an_endpoint_that_fails_midway_loses_nothing_and_is_not_asked_twice(cli, tmp_path, status):
    write_tone(tmp_path / "a.wav")
    rows = [{"id": n, "audio": "a.wav", "question": f"Is it take {n}?", "answer": "yes"} for n in range(SIZE)]
    table, replied, capacity = write_jsonl(tmp_path / "t.jsonl", rows), [], BEFORE_OUTAGE

    def respond(request):
        if "take" not in (content := json.dumps(last_content(request))):
            return "A hum."
        if len(replied) >= capacity:
            return Answer("out of service", status)
        replied.append(content)
        return "Yes."

    with chat_server(respond) as server:
        command = ("run", "openai:m", table, "--base-url", server.url, "--batch-size", 1, "--json")
        assert_stopped_cleanly(cli(*command))
        assert len(answered(tmp_path)) == BEFORE_OUTAGE
        capacity = 10 * SIZE
        [result] = cli(*command).json
    assert (result["complete"], result["scores"]["accuracy"]["value"]) == (True, 1)
    assert all(replied.count(content) == 1 for content in replied[:BEFORE_OUTAGE])


def test_a_hub_that_fails_midway_loses_nothing(cli, hub, tmp_path, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: None)  # The client backs off for half a minute.
    names = [f"{'early' if n < BEFORE_OUTAGE else 'late'}-{n}.wav" for n in range(SIZE)]
    metadata = "file_name,question,answer\n" + "".join(f"{name},Loud?,yes\n" for name in names)
    clips = {f"test/{name}": wav_bytes(200 + n) for n, name in enumerate(names)}
    hub.add_dataset("lab/tones", {"test/metadata.csv": metadata.encode(), **clips})
    hub.failing, hub.failing_at = 503, "late-"
    earlier = set(threading.enumerate())
    stopped = cli("run", "baseline:yes", "lab/tones")
    for thread in set(threading.enumerate()) - earlier:  # Some are still retrying.
        if thread.name.startswith("audioeval-prefetch"):
            thread.join(5)
    assert_stopped_cleanly(stopped)
    assert "The Hub answered 503" in stopped.err and len(answered(tmp_path)) == BEFORE_OUTAGE
    hub.failing = None
    [result] = cli("run", "baseline:yes", "lab/tones", "--json").json
    assert (result["complete"], result["throughput"]["items"]) == (True, SIZE - BEFORE_OUTAGE)


def test_stored_audio_is_decoded_without_datasets_and_the_run_records_its_recipe(hub, tmp_path):
    rows = [{"audio": {"bytes": wav_bytes(), "path": "a.wav"}, "question": "Loud?", "answer": "yes"}]
    repo = hub.add_dataset("lab/tones", {"test.parquet": parquet_bytes(rows)})
    script = "import sys; sys.modules.update(datasets=None, torchcodec=None, av=None); import audioeval.cli.__main__"
    subprocess.run([sys.executable, "-c", script, "run", "baseline:yes", "lab/tones"], cwd=tmp_path, check=True)
    submission = read_submission(*tmp_path.glob("results/*/*"))
    record, [row] = submission.record, submission.rows
    assert (row.duration_s, row.prompt, row.response.lower()) == (0.3, "Loud?", "yes")
    assert (record.data.revisions, record.settings.max_new_tokens) == ({"lab/tones": repo.commit}, 512)


def test_a_clip_that_the_model_cut_is_counted(tmp_path):
    class Impatient(ScriptedModel):
        def generate(self, requests):
            return (Reply(request.id, "low", heard_s=0.1 if request.id == "q0" else None) for request in requests)

    [result] = run(Impatient(), write_pitch_table(tmp_path, 2), out=tmp_path / "results")
    assert (result["counts"]["audio_truncated"], result["notes"]) == (1, ["The model heard only part of 1 item."])


def test_a_response_past_the_limit_fails_alone(tmp_path):
    model = ScriptedModel(lambda request: "a" * (MOST_RESPONSE_CHARACTERS + (request.id == "q0")))
    [result] = run(model, write_pitch_table(tmp_path, 2), out=tmp_path / "results")
    assert answered(tmp_path) == {"q1"} and "the limit is 1,000,000" in result["notes"][0]


@pytest.mark.parametrize(
    "make_detail",
    [lambda: "a" * MOST_SAVED_ROW_BYTES, lambda: json.loads("[" * MOST_LEVELS + "]" * MOST_LEVELS), lambda: "\ud800"],
    ids=["long", "deep", "not Unicode"],
)
def test_details_that_cannot_be_read_back_fail_alone(tmp_path, make_detail):
    class Talkative(ScriptedModel):
        def generate(self, requests):
            for request in requests:
                yield Reply(request.id, "low", details={"trace": make_detail() if request.id == "q0" else "short"})

    [result] = run(Talkative(), write_pitch_table(tmp_path, 2), out=tmp_path / "results")
    assert answered(tmp_path) == {"q1"} and "the reply's details" in result["notes"][0]
