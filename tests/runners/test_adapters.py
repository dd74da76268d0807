"""PEFT adapters, against PEFT's own result for the model that they were trained on. `.ci/families` runs these."""

import json

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from audioeval.metrics.rules.errors import InputError
from audioeval.runners.backend import ModelOptions, Request
from audioeval.runners.models import open_live_model, open_model
from support import tiny_models
from support.tiny_models import tone

peft = pytest.importorskip("peft", reason="needs peft, from the families extra")

REQUEST = Request("id", "What is it?", (tone(2),), max_new_tokens=12)


def with_lora(folder, targets, seed=0):
    config = transformers.AutoConfig.from_pretrained(folder)
    model = getattr(transformers, config.architectures[0]).from_pretrained(folder)
    torch.manual_seed(seed)
    return peft.get_peft_model(
        model, peft.LoraConfig(r=2, lora_alpha=16, target_modules=targets, init_lora_weights=False)
    )


def opened(folder, **options):
    return open_model(str(folder), ModelOptions(dtype="float32", **options))


def text(backend):
    (reply,) = backend.generate([REQUEST])
    assert reply.error is None
    return reply.text


def live_text(model, folder):
    processor = transformers.AutoProcessor.from_pretrained(folder)
    return text(open_live_model(model, processor, ModelOptions(backend="generate")))


@pytest.mark.parametrize(
    ("build", "targets"),
    [
        (tiny_models.qwen2_audio, ["q_proj", "v_proj"]),
        (tiny_models.qwen2_5_omni, r"thinker\..*language_model.*\.(q|v)_proj"),
        (tiny_models.qwen3_omni, r"thinker\..*language_model.*\.(q|v)_proj"),
        (tiny_models.qwen3_omni, ["q_proj", "o_proj"]),
    ],
)
def test_an_adapter_gives_the_reply_of_the_trained_model(tmp_path, build, targets):
    base = build(tmp_path / "base")
    trained = with_lora(base, targets)
    trained.save_pretrained(tmp_path / "lora")
    assert text(opened(base, adapter=str(tmp_path / "lora"))) == live_text(trained, base) != text(opened(base))


def test_an_adapter_named_as_in_the_published_omni_checkpoint_loads(tmp_path):
    base, lora = tiny_models.qwen3_omni(tmp_path / "base"), tmp_path / "lora"
    trained = with_lora(base, r"thinker\.model\.language_model\.layers.*\.q_proj")
    trained.save_pretrained(lora)
    weights = load_file(lora / "adapter_model.safetensors")
    weights = {
        name.replace("model.language_model.", "model.").replace("model.audio_tower.", "audio_tower."): tensor.clone()
        for name, tensor in weights.items()
    }
    assert "base_model.model.thinker.model.layers.0.self_attn.q_proj.lora_A.weight" in weights
    weights["base_model.model.talker.model.layers.0.self_attn.q_proj.lora_A.weight"] = torch.ones(2, 2)
    save_file(weights, lora / "adapter_model.safetensors")
    settings = json.loads((lora / "adapter_config.json").read_text())
    (lora / "adapter_config.json").write_text(json.dumps({**settings, "target_modules": r"^thinker\..*q_proj$"}))
    assert text(opened(base, adapter=str(lora))) == live_text(trained, base)


def test_an_adapter_for_single_experts_loads_into_the_fused_ones(tmp_path):
    base, lora = tiny_models.qwen3_omni(tmp_path / "base"), tmp_path / "lora"
    merged = opened(base)
    torch.manual_seed(0)
    weights = {}
    for number, layer in enumerate(merged.checkpoint.model.get_decoder().layers):
        for expert in range(4):
            gate, up = layer.mlp.experts.gate_up_proj.data[expert].chunk(2)
            down = layer.mlp.experts.down_proj.data[expert]
            for name, weight in {"gate_proj": gate, "up_proj": up, "down_proj": down}.items():
                first, second = torch.randn(2, weight.shape[1]) / 2, torch.randn(weight.shape[0], 2) / 2
                weight += 2 * second @ first
                module = f"base_model.model.thinker.model.layers.{number}.mlp.experts.{expert}.{name}"
                weights |= {f"{module}.lora_A.weight": first, f"{module}.lora_B.weight": second}
    peft.LoraConfig(r=2, lora_alpha=4, target_modules=["gate_proj", "up_proj", "down_proj"]).save_pretrained(lora)
    save_file(weights, lora / "adapter_model.safetensors")
    assert text(opened(base, adapter=str(lora))) == text(merged) != text(opened(base))


def test_identity_pins_the_adapter(tmp_path):
    base = tiny_models.qwen2_audio(tmp_path / "base")
    identities = [opened(base).identity()]
    for seed in (0, 1):
        with_lora(base, ["q_proj"], seed).save_pretrained(tmp_path / "lora")
        identities.append(opened(base, adapter=str(tmp_path / "lora")).identity())
    assert len(set(map(json.dumps, identities))) == 3


def test_a_live_models_identity_shows_whether_its_adapter_is_on(tmp_path):
    base = tiny_models.qwen2_audio(tmp_path)
    model = with_lora(base, ["q_proj"])
    backend = open_live_model(model, transformers.AutoProcessor.from_pretrained(base), ModelOptions())
    switched_on = backend.identity()
    with model.disable_adapter():
        assert backend.identity() != switched_on


def test_an_adapter_for_another_model_is_refused(tmp_path):
    deeper = tiny_models.qwen2_audio(tmp_path / "deeper", text={"num_hidden_layers": 3})
    with_lora(deeper, ["q_proj"]).save_pretrained(tmp_path / "lora")
    with pytest.raises(InputError, match="do not match this model"):
        text(opened(tiny_models.qwen2_audio(tmp_path / "base"), adapter=str(tmp_path / "lora")))


@pytest.mark.parametrize(
    ("build", "targets", "place"),
    [
        (tiny_models.phi4_multimodal, r"model\.layers.*qkv_proj", "speech-lora"),
        (tiny_models.granite_speech, ["q_proj", "v_proj"], "."),
    ],
)
def test_a_checkpoints_own_speech_adapter_is_used(tmp_path, build, targets, place):
    base = build(tmp_path)
    without = text(opened(base))
    trained = with_lora(base, targets)
    trained.save_pretrained(base / place)
    assert text(opened(base)) == live_text(trained, base) != without


def test_an_absent_adapter_is_named_though_it_is_given_as_a_path(tmp_path):
    with pytest.raises(InputError, match=r"There is no folder .*absent"):
        opened(tiny_models.qwen2_audio(tmp_path / "base"), adapter=tmp_path / "absent")
