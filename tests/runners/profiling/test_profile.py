import json
import shutil
import time
from pathlib import Path

import numpy as np
import pytest

from audioeval import load_metric
from audioeval.metrics.rules.errors import InputError
from audioeval.runners import profile, run
from audioeval.runners.backends.checkpoint import Checkpoint
from audioeval.runners.backends.loading import Loader
from audioeval.runners.compression import register_method, registry
from audioeval.runners.profiling import saved_profiles, timing
from audioeval.runners.profiling.plot import draw
from support import tiny_models
from support.benchmarks import write_tone
from support.files import read_jsonl, write_jsonl
from support.layouts import audiomarathon


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return tiny_models.qwen2_audio(tmp_path_factory.mktemp("tiny"))


def write_table(folder, seconds=(2, 40, 4)):
    rows = [
        {"id": f"q{at}", "audio": str(write_tone(folder / f"{at}.wav", 200 * (at + 1), length))}
        | {"question": "Is it loud?", "answer": "yes"}
        for at, length in enumerate(seconds)
    ]
    return write_jsonl(folder / "tones.jsonl", rows)


@pytest.fixture
def study(model, tmp_path):
    """Profile a small table of short clips, each time into the same folder."""
    table = write_table(tmp_path, (1, 2, 1))
    return lambda *methods, **settings: profile(model, table, methods, out=tmp_path, max_new_tokens=2, **settings)


@pytest.fixture(scope="module")
def profiles(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    return profile(model, write_table(folder), ["frame:.5", "knorm:0.75", "frame:0.50"], out=folder, max_new_tokens=3)


@pytest.fixture
def own_methods(monkeypatch):
    monkeypatch.setattr(registry, "_methods", dict(registry._methods))


def rows_of(entry):
    return read_jsonl(Path(entry["folder"], "predictions.jsonl"))


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).glob("*.json*")}


def edit_record(folder, section, **changes):
    path = Path(folder, "run.json")
    record = json.loads(path.read_text())
    path.write_text(json.dumps(record | {section: record[section] | changes}))


def test_there_is_an_entry_for_each_method_with_vanilla_first(profiles):
    assert [(each["method"], each["ratio"], each["kept_of"]) for each in profiles] == [
        ("vanilla", 0, "audio_tokens"),
        ("frame", 0.5, "audio_tokens"),
        ("knorm", 0.75, "cache"),
    ]
    vanilla, frame, knorm = profiles
    assert [each["kept_share"] for each in profiles] == pytest.approx([1, 0.5, 0.25], abs=0.005)
    assert vanilla["tokens_kept"] == pytest.approx(46 * 25 / 3)
    assert (vanilla["speedup"], vanilla["change"], vanilla["memory_kind"]) == (1, None, "resident")
    assert frame["change"]["value"] == frame["scores"]["accuracy"]["value"] - vanilla["scores"]["accuracy"]["value"]
    assert knorm["real_time_factor"] == pytest.approx(3 * knorm["latency_s"] / 46)
    assert all(seconds > 0 for seconds in frame["phases_s"].values()) and vanilla["phases_s"]["choosing"] == 0


def test_the_figures_are_the_efficiency_modules_on_the_saved_rows(profiles):
    vanilla, frame = ([row["details"] for row in rows_of(each)] for each in profiles[:2])
    expected = load_metric("efficiency").compute(predictions=frame, references=vanilla)
    del expected["memory_ratio"]
    assert {name: profiles[1][name] for name in expected} == pytest.approx(expected)


def test_the_plot_has_each_method_on_both_panels(profiles):
    assert Path(profiles[0]["plot"]).read_bytes().startswith(b"\x89PNG")
    by_latency, by_memory = (
        [line.get_xdata()[0] for line in panel.get_legend_handles_labels()[0]] for panel in draw(profiles).axes
    )
    assert by_latency == [each["latency_s"] for each in profiles]
    assert by_memory == [each["peak_memory_bytes"] / 2**30 for each in profiles]


def test_time_and_memory_fall_on_the_method_that_spends_them(study, own_methods):
    def wasteful(view):
        time.sleep(0.2)
        return np.ones(100 * 2**20, np.uint8)[: len(view.audio)].astype(float)

    register_method("wasteful", "prune", wasteful)
    vanilla, wasteful, frame = study("wasteful:0.5", "frame:0.5")
    assert wasteful["phases_s"]["choosing"] > 0.2 and wasteful["speedup"] < 1
    assert wasteful["peak_memory_bytes"] - max(vanilla["peak_memory_bytes"], frame["peak_memory_bytes"]) > 70 * 2**20


def test_a_run_and_a_profile_share_nothing(model, study, tmp_path, monkeypatch):
    def ordinary():
        return run(model, tmp_path / "tones.jsonl", out=tmp_path, max_new_tokens=2, method="frame:0.5")[0]

    first = study("frame:0.5")
    result = ordinary()
    assert result["throughput"]["items"] == 3
    assert [row["response"] for row in rows_of(result)] == [row["response"] for row in rows_of(first[1])]
    before, loads, asked = contents(result["folder"]), [], []
    load, encode = Loader.load_model, Checkpoint.encode
    monkeypatch.setattr(Loader, "load_model", lambda *given: loads.append(1) or load(*given))
    monkeypatch.setattr(Checkpoint, "encode", lambda *given: asked.append(given[1].id) or encode(*given))
    second = study("frame:0.5")
    assert len(loads) == 1 and asked[-8:] == ["q0"] * 4 + ["q1"] * 2 + ["q2"] * 2  # The first two warm up.
    assert second[1]["latency_s"] != first[1]["latency_s"] and contents(result["folder"]) == before
    assert [each["label"] for each in saved_profiles(tmp_path)] == ["vanilla", "frame:0.5"]
    with pytest.raises(InputError, match="no profile"):
        saved_profiles(result["folder"])


def test_an_earlier_profile_outlives_a_smaller_an_interrupted_or_an_unlike_one(study, monkeypatch):
    def interrupt(label, done, total):
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        study(progress=interrupt)
    folder = study()[0]["folder"]
    before = contents(folder)
    with pytest.raises(KeyboardInterrupt):
        study(progress=interrupt)
    with pytest.raises(InputError, match="2 items that this one lacks"):
        study(limit=1)
    with pytest.raises(InputError, match="system"):
        study(system="Be brief.")
    monkeypatch.setattr(timing, "_processor", lambda: "Abacus")
    with pytest.raises(InputError, match=r"hardware = .*'Abacus'"):
        study()
    assert contents(folder) == before and len(saved_profiles(folder)) == 1


def test_saved_profiles_give_the_same_entries(profiles, tmp_path):
    again = saved_profiles(Path(profiles[0]["folder"]).parent, plot=tmp_path / "again.svg")
    assert [each | {"plot": ""} for each in again] == [each | {"plot": ""} for each in profiles]
    assert "<svg" in (tmp_path / "again.svg").read_text()
    with pytest.raises(InputError, match="no vanilla profile"):
        saved_profiles(profiles[1]["folder"])


@pytest.mark.parametrize(
    ("section", "name", "value"),
    [
        ("runtime", "hardware", "NVIDIA H100"),
        ("runtime", "threads", 999),
        ("runtime", "versions", {"torch": "1"}),
        ("model_identity", "dtype", "float16"),
        ("settings", "max_new_tokens", 9),
    ],
)
def test_there_is_no_speedup_across_hardware_or_settings(profiles, tmp_path, cli, section, name, value):
    edit_record(shutil.copytree(profiles[1]["folder"], tmp_path / "other"), section, **{name: value})
    refused = cli("profile", "--saved", profiles[0]["folder"], "--saved", tmp_path / "other")
    assert refused.code == 2 and f"`{name}`" in refused.err and not refused.out


def test_a_saved_profile_without_its_timings_is_refused(profiles, tmp_path):
    folder = shutil.copytree(profiles[0]["folder"], tmp_path / "damaged")
    write_jsonl(folder / "predictions.jsonl", [row | {"details": {}} for row in rows_of(profiles[0])])
    with pytest.raises(InputError, match="damaged"):
        saved_profiles(folder)


@pytest.mark.parametrize("broken", [[0], [0, 1]])
def test_failed_items_have_no_time(model, tmp_path, cli, broken):
    table = write_table(tmp_path, (1, 1))
    for at in broken:
        (tmp_path / f"{at}.wav").write_text("not audio")
    arguments = ("profile", model, table, "--method", "frame:0.5", "--max-new-tokens", 1)
    shown, outcome = cli(*arguments), cli("profile", "--saved", "results", "--json")
    assert shown.code == outcome.code == 1 and "0.wav" in shown.out
    for entry in outcome.json:
        assert entry["counts"]["errors"] == len(broken)
        assert entry["latency_s"] == rows_of(entry)[1]["details"].get("latency_s")
        assert (entry["speedup"] is None) == (len(broken) == 2)


def test_the_command_profiles_audiomarathon(model, tmp_path, cli):
    audiomarathon.write_copy(tmp_path / "copy")
    flags = ("--data", "copy", "--limit", 10, "--max-new-tokens", 2, "--method", "snapkv:0.5")
    shown = cli("profile", model, "audiomarathon", *flags)
    assert shown.code == 0
    assert all(words in shown.out for words in ("peak resident memory", "50% of cache", "average", "profile.png"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["MODEL", "demo", "--method", "frame:1"], "share removed"),
        (["MODEL", "demo", "--plot", "plot.txt"], ".png"),
        (["baseline:first", "demo"], "is not one"),
        (["MODEL"], "Give MODEL and BENCHMARK"),
    ],
)
def test_bad_input_is_refused_before_any_weights_load(model, cli, monkeypatch, arguments, message):
    monkeypatch.delattr(Loader, "load_model")
    refused = cli("profile", *(model if argument == "MODEL" else argument for argument in arguments))
    assert refused.code == 2 and message in refused.err


@pytest.mark.parametrize("keyword", ["repeats", "temperature", "dry_run", "memory_gb"])
def test_a_keyword_of_run_alone_is_refused(keyword):
    with pytest.raises(InputError, match=rf"profile\(\) takes no '{keyword}'"):
        profile("any/model", "demo", **{keyword: 2})


def test_an_argument_that_the_chat_template_does_not_take_is_refused(study):
    with pytest.raises(InputError, match="takes no argument 'enable_thinkng'"):
        study(chat_template_args={"enable_thinkng": False})
