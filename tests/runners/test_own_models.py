"""Checkpoints as training leaves them, and the user's own classes and functions."""

import json
import shutil
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers

from audioeval import InputError
from audioeval.metrics.rules.errors import RunStopped
from audioeval.runners import Reply, run
from audioeval.runners.backends.loading import Loader
from support.files import read_jsonl
from support.tiny_models import qwen2_audio, text_model

SHORT = {"max_new_tokens": 4, "limit": 2}
CLASS = """
from pathlib import Path
from audioeval.runners import Reply

class Model:
    sampling_rate = 8000

    def __init__(self):
        Path("loaded").touch()

    def generate(self, requests):
        for request in reversed(list(requests)):
            [audio] = request.audios
            yield Reply(request.id, f"{len(audio.samples)} {request.system} {request.temperature}")
"""


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return qwen2_audio(tmp_path_factory.mktemp("base"))


def responses(result):
    return [row["response"] for row in read_jsonl(Path(result["folder"], "predictions.jsonl"))]


def record(result):
    return json.loads(Path(result["folder"], "run.json").read_text())


def test_a_checkpoint_without_its_processor_borrows_one(table, base):
    bare = shutil.copytree(base, "bare", ignore=shutil.ignore_patterns("*token*", "*processor*", "*.jinja"))
    with pytest.raises(InputError, match="Give --processor"):
        run(bare, table, **SHORT)
    with pytest.raises(InputError, match="--processor takes what"):
        run(bare, table, processor="data", **SHORT)
    [borrowing], [whole] = run(bare, table, processor=base, **SHORT), run(base, table, **SHORT)
    assert responses(borrowing) == responses(whole)
    assert "fingerprint" in record(borrowing)["model_identity"]["processor_files"]


def test_checkpoints_of_one_name_never_share_responses(table):
    first, second = (qwen2_audio(Path(name, "checkpoint-500"), seed=seed) for seed, name in enumerate("ab"))
    results = [run(folder, table, **SHORT)[0] for folder in (first, second)]
    run(first, table, name="mine", **SHORT)
    qwen2_audio(first, seed=2)
    results += run(first, table, **SHORT)
    assert all(result["model"].startswith("checkpoint-500-") and "throughput" in result for result in results)
    assert len({result["folder"] for result in results}) == len({tuple(responses(each)) for each in results}) == 3
    with pytest.raises(InputError, match="made with fingerprint"):
        run(first, table, name="mine", **SHORT)


def test_a_quantized_checkpoint_runs_in_generate(table, tmp_path):
    pytest.importorskip("bitsandbytes")
    full = qwen2_audio(tmp_path / "full", text={"hidden_size": 64})
    settings = transformers.BitsAndBytesConfig(load_in_4bit=True, llm_int8_skip_modules=["audio_tower", "lm_head"])
    processor = transformers.AutoProcessor.from_pretrained(full)
    model = transformers.Qwen2AudioForConditionalGeneration.from_pretrained(full, quantization_config=settings)
    for part in (model, processor):
        part.save_pretrained("small")
    [saved], [live] = run("small", table, **SHORT), run(model, table, processor=processor, **SHORT)
    assert responses(saved) == responses(live) != responses(run(full, table, **SHORT)[0])
    assert (saved["counts"]["errors"], record(saved)["runtime"]["backend"]) == (0, "generate")
    with pytest.raises(InputError, match="it is quantized"):
        run("small", table, backend="engine", out="engine")


@pytest.mark.parametrize("prefix", ["", "cascade:baseline:yes+"])
def test_throughput_leaves_out_loading(table, tmp_path, monkeypatch, prefix):
    load, clock, skipped = Loader.load_model, time.perf_counter, []
    monkeypatch.setattr(Loader, "load_model", lambda *arguments: skipped.append(1000) or load(*arguments))
    monkeypatch.setattr(time, "perf_counter", lambda: clock() + sum(skipped))
    [result] = run(f"{prefix}{(text_model if prefix else qwen2_audio)(tmp_path / 'model')}", table, **SHORT)
    assert skipped == [1000]
    assert result["throughput"]["seconds"] < 1000


def test_the_command_line_shows_no_loading_bar(table, base):
    command = [sys.executable, "-m", "audioeval.cli", "run", base, table, "--limit", "1", "--max-new-tokens", "1"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stderr.splitlines() == ["pitches: 0/1", "pitches: 1/1"]


def test_a_class_gets_its_rate_and_the_settings_and_is_built_only_to_answer(table, cli, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    Path("mine.py").write_text(CLASS)

    def command(*flags):
        Path("loaded").unlink(missing_ok=True)
        outcome = cli("run", "python:mine:Model", table, "--system", "Hush.", "--temperature", 0.5, "--json", *flags)
        del sys.modules["mine"]
        return outcome, Path("loaded").exists()

    assert command("--dry-run")[1] is False
    outcome, loaded = command()
    assert (set(responses(outcome.json[0])), loaded) == ({"2400 Hush. 0.5"}, True)
    assert command()[1] is False
    Path("mine.py").write_text(CLASS + "# Edited.")
    assert "made with source" in command()[0].err


class Constant:
    unsupported = ("temperature",)

    def __init__(self, word="low"):
        self.word = word

    def generate(self, requests):
        return [Reply(request.id, self.word) for request in requests]


def say(word, audio, sampling_rate, prompt):
    return word


@pytest.mark.parametrize("make", [Constant, lambda word: partial(say, word), lambda word: lambda *_: word])
def test_objects_that_share_their_source_do_not_share_responses(table, make):
    assert set(responses(run(make("low"), table)[0])) == {"low"}
    assert "throughput" not in run(make("low"), table)[0]
    with pytest.raises(InputError, match="made with source"):
        run(make("high"), table)
    with pytest.raises(InputError, match="cannot honour --temperature"):
        run(make("low"), table, temperature=1)


@pytest.mark.parametrize("as_class", [False, True])
def test_own_code_changes_with_the_weights_that_it_uses(table, as_class):
    layer = torch.nn.Linear(1, 1)

    def ask(audio, sampling_rate, prompt):
        return str(layer.bias.item())

    class Asking:
        def generate(self, requests):
            return [Reply(request.id, str(layer.bias.item())) for request in requests]

    model = Asking if as_class else ask
    run(model, table)
    assert "throughput" not in run(model, table)[0]
    layer.bias.data += 1
    with pytest.raises(InputError, match="made with source"):
        run(model, table)


@pytest.mark.parametrize(
    ("members", "error", "message"),
    [
        ({}, InputError, "has no method `generate`"),
        ({"generate": lambda self, requests: ["low"]}, InputError, "must yield an audioeval.runners.Reply"),
        ({"generate": lambda self, requests: [Reply("other", "low")]}, InputError, "replied to 'other'"),
        ({"generate": lambda self, requests: [Reply("q0", "", details={"at": Path()})]}, InputError, "reply's details"),
        ({"generate": lambda self, requests: [Reply(each.id, "", 1) for each in requests]}, InputError, "must yield"),
        ({"generate": lambda self, requests: [Reply(next(requests).id, "")]}, RunStopped, "before it had taken all"),
        ({"generate": lambda self, requests: 1 / 0}, RunStopped, "Faulty raised ZeroDivisionError"),
        ({"generate": print, "identity": lambda self: {"at": Path()}}, InputError, "dict of JSON values"),
        ({"generate": print, "__init__": lambda self, path: None}, InputError, r"Faulty\(\) failed with TypeError"),
    ],
)
def test_a_faulty_class_is_named(table, members, error, message):
    with pytest.raises(error, match=message):
        run(type("Faulty", (), members), table)


def test_a_reply_may_hold_an_exception_or_a_numpy_number(table):
    class Casual:
        def generate(self, requests):
            yield Reply.failure(next(requests).id, ValueError("too loud"))
            yield from (Reply(request.id, "low", heard_s=np.float32(0.25)) for request in requests)

    [result] = run(Casual(), table)
    failed, answered, *_ = read_jsonl(Path(result["folder"], "predictions.jsonl"))
    assert (failed["error"], answered["heard_s"]) == ("too loud", 0.25)


def test_an_instance_with_every_optional_member_is_held_to_the_same_rules(table):
    class Thorough(Constant):
        sampling_rate = 16_000

        def identity(self):
            return {"layers": (1, 2)}

        def runtime(self):
            return {}

    model = Thorough()
    model.layer = torch.nn.Linear(1, 1, device="meta")  # With an identity of its own, its weights are never read.
    run(model, table)
    assert "throughput" not in run(model, table)[0]
    for settings in ({"method": "frame:0.5"}, {"adapter": "tuned"}):
        with pytest.raises(InputError, match="Leave out"):
            run(model, table, **settings)


def test_every_spelling_of_a_method_is_one_run(table, base):
    [first], [second] = (run(base, table, method=method, **SHORT) for method in ("fastv:.50", "fastv:0.5"))
    assert Path(first["folder"]).name == "pitches@fastv-0.5"
    assert (second["folder"], "throughput" in second) == (first["folder"], False)
