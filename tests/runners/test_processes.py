"""Runs in processes of their own: killed, interrupted, out of disk, and under a launcher."""

import json
import os
import random
import resource
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import pytest

from audioeval import score
from audioeval.runners.workers import balance
from support.benchmarks import write_pitch_table
from support.files import read_jsonl, write_jsonl
from support.tiny_models import qwen2_audio

MODEL = """
import os, signal, time
import numpy as np

def answer(audio, sampling_rate, prompt):
    pitch = str(np.abs(np.fft.rfft(audio)).argmax())
    with open("calls.log", "a") as log:
        print(prompt.split()[0], os.environ.get("RANK"), file=log)
    if prompt.split()[0] == os.environ.get("DIE_AT"):
        os.kill(os.getpid(), signal.SIGKILL)
    time.sleep(float(os.environ.get("PAUSE_S", 0)))
    return pitch
"""
ARGUMENTS = ["-m", "audioeval.cli", "run", "python:model:answer", "pitches.jsonl", "--name", "m", "--json"]
SIZE = 60


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model.py").write_text(MODEL)
    rows = read_jsonl(write_pitch_table(tmp_path, SIZE))
    write_jsonl(tmp_path / "pitches.jsonl", [row | {"question": f"{row['id']} is how high?"} for row in rows])
    (tmp_path / "calls.log").touch()


def start(launcher=(), env=None, **options):
    command = [sys.executable, *launcher, *ARGUMENTS]
    return subprocess.Popen(
        command, env=os.environ | (env or {}), stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    )


def finish(process):
    out, err = process.communicate(timeout=240)
    return process.returncode, out, err


def torchrun(workers):
    return [
        "-m",
        "torch.distributed.run",
        f"--nproc-per-node={workers}",
        "--rdzv-backend=c10d",
        "--rdzv-endpoint=127.0.0.1:0",
        "--local-addr=127.0.0.1",
    ]


def calls(tmp_path):
    return [line.split() for line in (tmp_path / "calls.log").read_text().splitlines()]


def assert_equals_a_straight_run(tmp_path, cli):
    assert cli(*ARGUMENTS[2:], "--out", "straight").code == 0
    resumed, straight = (
        (tmp_path / out / "m/pitches/predictions.jsonl").read_text() for out in ("results", "straight")
    )
    assert resumed == straight


def test_kills_and_interrupts_at_random_moments_repeat_only_the_item_in_flight(tmp_path, cli):
    moments = random.Random(0)
    stops = [signal.SIGKILL, signal.SIGINT, signal.SIGKILL]
    for stop in stops:
        target = len(calls(tmp_path)) + moments.randint(1, 8)
        process = start(env={"PAUSE_S": "0.03"}, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        while len(calls(tmp_path)) < target and process.poll() is None:
            time.sleep(0.005)
        time.sleep(moments.uniform(0, 0.03))
        process.send_signal(stop)
        code, _, err = finish(process)
        if stop == signal.SIGINT:
            assert (code, "Interrupted" in err, "Traceback" in err) == (1, True, False)
    assert finish(start())[0] == 0
    assert SIZE <= len(calls(tmp_path)) <= SIZE + len(stops)
    assert_equals_a_straight_run(tmp_path, cli)


def test_a_full_disk_stops_with_a_message_and_loses_nothing(tmp_path, cli):
    code, _, err = finish(start(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000))))
    assert (code, "Traceback" in err, "the same command resumes" in err) == (1, False, True)
    assert 0 < score("results")[0]["n"] == len(calls(tmp_path)) - 1
    assert finish(start())[0] == 0
    assert_equals_a_straight_run(tmp_path, cli)


def test_workers_share_a_run_and_one_that_is_killed_loses_no_finished_row(tmp_path, cli):
    assert finish(start(torchrun(2), {"DIE_AT": "q21", "PAUSE_S": "0.1"}))[0] != 0
    first = calls(tmp_path)
    assert {rank for _, rank in first} == {"0", "1"}
    assert len(first) - 2 <= score("results")[0]["n"] < SIZE

    code, out, err = finish(start(torchrun(3)))
    assert (code, out.count('"signature"')) == (0, 1), err
    assert {rank for _, rank in calls(tmp_path)[len(first) :]} == {"0", "1", "2"}
    assert sum(Counter(item for item, _ in calls(tmp_path)).values()) <= SIZE + 2
    assert_equals_a_straight_run(tmp_path, cli)


def test_workers_that_are_called_from_python_agree_or_are_refused(tmp_path):
    script = Path(__file__).with_name("two_workers.py")
    environment = os.environ | {"PYTHONPATH": str(script.parent.parent)}
    command = [sys.executable, *torchrun(2), script, qwen2_audio(tmp_path / "model")]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=240, check=False)
    assert done.returncode == 0, done.stderr[-3000:]
    for rank in range(2):
        seen = json.loads((tmp_path / f"seen-{rank}.json").read_text())
        assert "Worker 1 has revision = '1', but the first has '0'" in seen["other weights"]
        assert "Worker 1 has data = " in seen["other data"]
        assert "Not every worker can see" in seen["other folder"]
        assert (seen["own device"], seen["opened files"], seen["callback"]) == (None, 0, ["eval_pitches/accuracy"])


def test_work_is_balanced_by_cost_not_by_count():
    assert balance([10, 300, 10, 10, 250, 20], 2) == [1, 0, 1, 1, 1, 1]
