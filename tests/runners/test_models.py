"""Model strings: what opening checks, and what a model's identity holds."""

import json
import shutil
import subprocess
import sys

import pytest
from huggingface_hub import constants
from safetensors.torch import load_file, save_file

from audioeval.metrics.rules.errors import InputError
from audioeval.runners.backend import ModelOptions, Request
from audioeval.runners.backends import loading, source
from audioeval.runners.judges import LocalJudge
from audioeval.runners.models import open_model
from support import tiny_models
from support.hub import point_clients_at
from support.hub_routes import Handler
from support.hub_state import Repo
from support.serve import free_port
from support.tiny_models import tone

DEFAULTS = ModelOptions()
QUESTION = Request("id", "What is it?", max_new_tokens=6)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    return tiny_models.text_model(tmp_path_factory.mktemp("saved"))


@pytest.fixture
def folder(saved, tmp_path):
    return shutil.copytree(saved, tmp_path / "model")


@pytest.fixture
def publish(hub, monkeypatch):
    """Put a folder on the loopback Hub as a model, whose file URLs have no prefix as those of datasets do."""
    serve = Handler.do_GET

    def serve_models(handler):
        handler.path = handler.path if handler.path.startswith("/api/") else f"/models{handler.path}"
        serve(handler)

    monkeypatch.setattr(Handler, "do_GET", serve_models)
    monkeypatch.setattr(Handler, "do_HEAD", serve_models)

    def publish(name, folder, commit="a" * 40, gated=False):
        hub.repos[f"models/{name}"] = Repo({path.name: path.read_bytes() for path in folder.iterdir()}, commit, gated)

    return publish


def identity(model, **options):
    return open_model(str(model), ModelOptions(**options)).identity()


def answer(model, request=QUESTION, **options):
    (reply,) = open_model(str(model), ModelOptions(**options)).generate([request])
    return reply


def edit_json(path, **changes):
    path.write_text(json.dumps({**json.loads(path.read_text()), **changes}))


def edit_weights(folder, edit):
    weights = {name: tensor.clone() for name, tensor in load_file(folder / "model.safetensors").items()}
    edit(weights)
    save_file(weights, folder / "model.safetensors", {"format": "pt"})


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("./absent", {}, "There is no folder ./absent"),
        ("cascad:a+b", {}, "not a Hub id.*cascade:ASR"),
        ("", {}, "not a Hub id"),
        ("cascade:only-one", {}, r"Write cascade:ASR\+LLM"),
        ("baseline:last", {}, "baseline:first, baseline:random, baseline:yes"),
        ("baseline:yes", {"backend": "engine"}, "engine does not run baseline:yes"),
        ("baseline:yes", {"adapter": "lora"}, "Leave out --adapter"),
        ("baseline:yes", {"long_audio": "cut"}, "whole, truncate"),
        ("baseline:yes", {"batch_size": 0}, "at least 1"),
        ("./any", {"backend": "generate", "method": "frame:0.5"}, "--method runs in the engine"),
        ("./any", {"dtype": "int4"}, "float32, bfloat16"),
        ("./any", {"device_map": "gpu"}, "Unknown device map"),
    ],
)
def test_bad_input_names_its_fix(hub, model, options, message):
    with pytest.raises(InputError, match=message):
        open_model(model, ModelOptions(**options))


def test_a_folder_that_is_not_a_checkpoint_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"has no config\.json.*--adapter"):
        identity(tmp_path)
    (tmp_path / "config.json").write_text("{")
    with pytest.raises(InputError, match=r"Cannot read .*config\.json"):
        identity(tmp_path)


@pytest.mark.parametrize(("absent", "extra"), [("transformers", "run"), ("mistral_common", "families")])
def test_a_missing_package_names_its_extra(tmp_path, monkeypatch, absent, extra):
    (tmp_path / "config.json").write_text('{"model_type": "voxtral"}')
    monkeypatch.setattr(loading, "find_spec", lambda module: None if module == absent else True)
    with pytest.raises(InputError, match=f"needs {absent}. Install the `{extra}` extra"):
        identity(tmp_path)


def test_hub_faults_are_told_apart(publish, hub, saved):
    publish("lab/open", saved)
    publish("lab/closed", saved, gated=True)
    with pytest.raises(InputError, match="the Hub has no such model"):
        identity("lab/opne")
    with pytest.raises(InputError, match=r"lab/closed is gated.*hf auth login"):
        identity("lab/closed")
    with pytest.raises(InputError, match="no revision 'v9'"):
        identity("lab/open", revision="v9")


def test_an_unreachable_hub_is_reported_unless_the_model_is_cached(publish, saved, monkeypatch):
    publish("lab/cached", saved)
    online = answer("lab/cached")
    point_clients_at(f"http://127.0.0.1:{free_port()}", constants.HF_HUB_CACHE, monkeypatch)
    assert answer("lab/cached") == online
    with pytest.raises(InputError, match="Cannot reach the Hub for lab/other"):
        identity("lab/other")


def test_a_hub_model_is_pinned_to_its_commit_without_fetching_weights(publish, hub, saved):
    publish("lab/model", saved, commit="b" * 40)
    backend = open_model("lab/model", DEFAULTS)
    assert (backend.identity()["revision"], backend.sampling_rate) == ("b" * 40, 16_000)
    assert list(backend.generate([])) == []
    with pytest.raises(InputError, match=r"reads only text.*cascade:openai/whisper-small\+lab/model"):
        list(backend.generate([Request("id", "What is it?", (tone(1),))]))
    assert [name for _, name in hub.downloads] == ["config.json"]
    assert list(backend.generate([QUESTION])) == [answer(saved)]


def test_a_folders_identity_is_its_content_and_not_its_path(saved, folder):
    (folder / "optimizer.pt").write_text("decides nothing")
    assert identity(folder) == identity(saved)
    assert str(folder) not in json.dumps(identity(folder))


@pytest.mark.parametrize(
    "change",
    [
        lambda folder: edit_weights(folder, lambda weights: weights["lm_head.weight"][77, 7].add_(1e-3)),
        lambda folder: edit_json(folder / "config.json", rms_norm_eps=0.1),
        lambda folder: (folder / "chat_template.jinja").write_text("{{ messages[0].content }}"),
    ],
)
def test_any_change_to_a_folder_changes_its_identity(folder, monkeypatch, change):
    monkeypatch.setattr(source, "_REMEMBER_FROM_BYTES", 0)
    before = identity(folder)
    change(folder)
    assert identity(folder) != before


def test_large_files_are_hashed_once(folder, monkeypatch):
    monkeypatch.setattr(source, "_REMEMBER_FROM_BYTES", 0)
    before = identity(folder)
    monkeypatch.setattr(source, "_hash_file", lambda path: pytest.fail(f"read {path} again"))
    assert identity(folder) == before


def test_identity_holds_the_settings_that_change_responses(saved):
    plain = identity(saved, device_map="cpu")
    assert plain["dtype"] == "float32"
    assert identity(saved, dtype="float32", backend="generate", batch_size=3) == plain
    assert identity(saved, method="knorm:.50") == identity(saved, method="knorm:0.5")
    for setting in ({"dtype": "bfloat16"}, {"long_audio": "truncate"}, {"method": "knorm:0.5"}):
        assert identity(saved, device_map="cpu", **setting) != plain


def test_each_process_takes_the_gpu_of_its_local_rank(saved, monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr("torch.cuda.device_count", lambda: 4)
    monkeypatch.setattr("torch.cuda.is_bf16_supported", lambda including_emulation: True)
    monkeypatch.setenv("LOCAL_RANK", "2")
    loader = loading.Loader(str(saved), DEFAULTS)
    assert (loader.device_map, loader.dtype) == ("cuda:2", "bfloat16")
    with pytest.raises(InputError, match="no cuda:4: torch sees 4 GPUs"):
        identity(saved, device_map="cuda:4")


def test_a_device_map_gives_the_same_reply(saved):
    assert answer(saved, device_map="auto", dtype="float32") == answer(saved, dtype="float32")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: edit_weights(folder, lambda weights: weights.pop("lm_head.weight")), "lacks 1 of the weights"),
        (lambda folder: (folder / "model.safetensors").write_bytes(b"cut short"), "Cannot load"),
        (lambda folder: (folder / "model.safetensors").unlink(), "Cannot load"),
        (lambda folder: [path.unlink() for path in folder.glob("tokenizer*")], "tokenizer"),
        (lambda folder: edit_json(folder / "config.json", model_type="unheard_of"), "unheard_of"),
    ],
)
def test_a_damaged_checkpoint_is_refused(folder, damage, message):
    damage(folder)
    with pytest.raises(InputError, match=message):
        answer(folder)


def test_an_audio_model_without_its_processor_is_refused(tmp_path):
    (tiny_models.qwen2_audio(tmp_path) / "processor_config.json").unlink()
    with pytest.raises(InputError, match=r"no audio processor\. Give --processor"):
        answer(tmp_path)


@pytest.mark.parametrize("model_type", ["wav2vec2", "speech_to_text"])
def test_a_speech_model_that_takes_no_prompt_is_refused(folder, model_type):
    (folder / "config.json").write_text(json.dumps({"model_type": model_type}))
    (folder / "chat_template.jinja").unlink()
    (folder / "preprocessor_config.json").write_text(
        '{"feature_extractor_type": "Wav2Vec2FeatureExtractor", "processor_class": "Wav2Vec2Processor"}'
    )
    with pytest.raises(InputError, match=r"takes no prompt.*Whisper"):
        answer(folder, Request("id", "What is it?", (tone(1),)))


def test_remote_code_runs_only_when_trusted(saved, folder, tmp_path, monkeypatch):
    monkeypatch.setattr("transformers.dynamic_module_utils.HF_MODULES_CACHE", str(tmp_path / "modules"))
    monkeypatch.setattr(sys, "path", sys.path.copy())
    ran = tmp_path / "ran"
    (folder / "own.py").write_text(
        "import pathlib\n"
        "import transformers\n"
        f"pathlib.Path({str(ran)!r}).touch()\n"
        "class Config(transformers.Qwen2Config):\n    model_type = 'home_made'\n"
        "class Model(transformers.Qwen2ForCausalLM):\n    config_class = Config\n"
    )
    auto_map = {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}
    edit_json(folder / "config.json", model_type="home_made", auto_map=auto_map)
    with pytest.raises(InputError, match="--trust-remote-code"):
        open_model(str(folder), DEFAULTS)
    assert not ran.exists()
    assert answer(folder, trust_remote_code=True) == answer(saved)
    assert ran.exists()


def test_trusting_code_that_stands_in_for_a_built_in_architecture_is_another_model(folder):
    def identities():
        return [open_model(str(folder), ModelOptions(trust_remote_code=trust)).identity() for trust in (False, True)]

    plain, trusted = identities()
    assert plain == trusted
    edit_json(folder / "config.json", auto_map={"AutoModelForCausalLM": "own.Model"})
    plain, trusted = identities()
    assert plain != trusted


def test_a_device_map_that_is_a_dict_is_refused_in_words(folder):
    with pytest.raises(InputError, match="Unknown device map"):
        open_model(str(folder), ModelOptions(device_map={"": 0}))


def test_baselines_answer_with_an_options_text_or_yes_or_no():
    animals = ("cat", "dog", "hen")
    requests = [Request(str(index), "Which?", choices=animals if index % 2 else ()) for index in range(600)]
    texts = {
        name: [reply.text for reply in open_model(f"baseline:{name}", DEFAULTS).generate(requests)]
        for name in ("first", "random", "yes")
    }
    assert texts["first"] == ["yes", "cat"] * 300
    assert set(texts["yes"]) == {"yes"}
    assert all(70 < texts["random"].count(animal) < 130 for animal in animals)
    assert set(texts["random"][::2]) == {"yes", "no"}
    assert answer("baseline:random", requests[301]).text == texts["random"][301]


def test_functions_and_baselines_leave_heavy_libraries_unimported(tmp_path):
    (tmp_path / "mine.py").write_text("def ask(audio, sampling_rate, prompt): return prompt")
    script = (
        "import sys\n"
        "from audioeval.runners.backend import ModelOptions, Request\n"
        "from audioeval.runners.models import open_model\n"
        "for model in ('baseline:random', 'python:mine:ask'):\n"
        "    list(open_model(model, ModelOptions()).generate([Request('id', 'Hello?')]))\n"
        "print(sorted({'torch', 'transformers', 'openai'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).strip() == "[]"


def test_a_local_judge_keeps_order_and_is_named_by_its_weights(saved, folder):
    edit_json(folder / "config.json", max_position_embeddings=80)
    judge = LocalJudge(str(folder))
    prompts = ["A much longer prompt, by far?", "Short?", "Too long " * 20]
    expected = [answer(folder, Request("id", prompt)).text for prompt in prompts[:2]]
    assert judge(prompts) == [*expected, ""]
    assert judge.name.startswith("model@")
    edit_weights(folder, lambda weights: weights["lm_head.weight"].mul_(2))
    assert LocalJudge(str(folder)).name != judge.name
