"""What the engine promises beside its tokens."""

import copy
import gc
import itertools
import weakref
from dataclasses import replace

import pytest
import torch
import transformers

from audioeval.runners.backend import Request
from audioeval.runners.engine import cache, encoders, sizing
from audioeval.runners.engine.backend import EngineUnavailable
from audioeval.runners.engine.decoder import Decoder
from audioeval.runners.engine.sizing import Limits
from audioeval.runners.engine.support import unsupported_reason
from support.engine import CheckpointWithTokens, answers, engine, mixed_requests, reference_answers, tiny
from support.tiny_models import noise
from support.tiny_models.core import TEXT


@pytest.fixture(scope="module")
def expected():
    return reference_answers(tiny(), mixed_requests())


@pytest.fixture
def checkpoint():
    """One of its own, which the engine has not checked yet."""
    return CheckpointWithTokens(copy.deepcopy(tiny().model), tiny().processor)


def tokens_into(module):
    counts = []
    module.register_forward_pre_hook(lambda _, inputs: counts.append(inputs[0].shape[-2]))
    return counts


@pytest.mark.parametrize(("method", "limits"), [(None, None), (None, Limits(2, 50)), ("frame:0.5", Limits(2, 50))])
def test_a_clip_is_encoded_once_at_its_true_length(checkpoint, method, limits):
    backend = engine(checkpoint, method, limits)
    frames, tokens = (
        tokens_into(checkpoint.model.model.audio_tower.layers[0]),
        tokens_into(checkpoint.model.get_decoder().layers[0]),
    )
    replies = answers(backend, [Request(letter, letter, (noise(4),), max_new_tokens=1) for letter in "abcdef"])
    assert frames == [200]
    length, after_audio = replies["a"].details["prompt_tokens"], 14  # The letter, and the template's end.
    assert sum(tokens) == (6 * length if method else length + 5 * after_audio)


def test_an_endless_stream_is_read_lazily_and_forgotten():
    alive = weakref.WeakSet()

    def requests():
        for number in itertools.count():
            audio = noise(0.2, number)
            alive.add(audio)
            yield Request(str(number), "?", (audio,), max_new_tokens=2)

    for _ in itertools.islice(engine(tiny(), limits=Limits(4, 1000)).generate(requests()), 60):
        assert len(alive) <= 3 * 4 + 1


def test_the_model_is_never_changed_and_the_cache_is_freed(checkpoint, monkeypatch):
    def state():
        modules = list(checkpoint.model.modules())
        settings = [(module.training, len(module._forward_hooks), len(module._forward_pre_hooks)) for module in modules]
        attention = [module.config._attn_implementation for module in modules if hasattr(module, "config")]
        return modules, settings, attention, torch.is_inference_mode_enabled()

    before = state()
    replies = engine(checkpoint).generate(mixed_requests())
    next(replies)
    assert state() == before
    (pool,) = [weakref.ref(each) for each in gc.get_objects() if type(each) is cache.Cache]
    emptied_after = []  # On a GPU, torch keeps freed memory from other programs until then.
    monkeypatch.setattr(torch.cuda, "empty_cache", lambda: emptied_after.append(pool()))
    replies.close()
    assert emptied_after == [None]


def test_a_bad_request_fails_alone(expected):
    bad = [Request("too long", "x" * 9000), Request("too short", "?", (noise(0.001),))]
    found = answers(engine(tiny()), [bad[0], *mixed_requests(), bad[1]])
    assert "8192" in found.pop("too long").error
    assert found.pop("too short").finish_reason == "error"
    assert found == expected
    assert answers(engine(tiny()), []) == {}


@pytest.mark.parametrize(
    "error", [torch.OutOfMemoryError("CUDA out of memory."), RuntimeError("DefaultCPUAllocator: can't allocate memory")]
)
def test_running_out_of_memory_shrinks_the_work(checkpoint, expected, error):
    backend = engine(checkpoint)

    def small_device(_, inputs):
        tokens = inputs[0].shape[1]
        if tokens > 250 or 3 <= tokens <= 9:  # A large prefill, or a decode step of several rows.
            raise copy.copy(error)

    checkpoint.model.get_decoder().layers[1].register_forward_pre_hook(small_device)
    requests = mixed_requests()
    requests.insert(4, Request("huge", "?", (noise(12),)))
    found = answers(backend, requests)
    assert "Out of memory on this item alone" in found.pop("huge").error
    assert found == expected


def test_a_cache_that_cannot_be_allocated_is_halved(expected, monkeypatch):
    backend, allocate = engine(tiny()), cache.Cache.__init__

    def small_device(self, decoder, slots, spare):
        if slots > 900:
            raise torch.OutOfMemoryError
        allocate(self, decoder, slots, spare)

    monkeypatch.setattr(cache.Cache, "__init__", small_device)
    found = answers(backend, [*mixed_requests(), Request("huge", "?", (noise(20),))])
    assert found.pop("huge").finish_reason == "error"
    assert found == expected


@pytest.mark.parametrize("slots", [0, 300])
def test_an_item_larger_than_the_cache_gets_one_of_its_own(expected, slots):
    assert answers(engine(tiny(), limits=Limits(4, 1000, slots)), mixed_requests()) == expected


def test_the_cache_is_sized_to_free_memory(monkeypatch):
    decoder = Decoder(tiny().model)
    for free in (10**5, 10**8):
        monkeypatch.setattr(sizing, "free_bytes", lambda _, free=free: free)
        assert free / 5 < sizing.affordable_slots(decoder, Limits(8, 1000)) * sizing.slot_bytes(decoder) < free


def test_other_errors_are_not_taken_for_lack_of_memory(checkpoint):
    backend = engine(checkpoint)
    checkpoint.model.get_decoder().layers[1].register_forward_pre_hook(lambda *_: torch.ones(2) @ torch.ones(3))
    with pytest.raises(RuntimeError, match="size"):
        answers(backend, mixed_requests())


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize(
    ("owner", "name", "fault"),
    [
        (
            cache.Cache,
            "copy",
            lambda self, sources, targets: self.write(targets, *torch.zeros_like(self._pool[:, sources])),
        ),
        (encoders.MaskedWhisper, "_transform", lambda self, hidden, lengths: hidden),
        (Decoder, "rotation", lambda self, hidden, positions: self._rotary(hidden, 0 * positions[None])),
        (Decoder, "logits", lambda self, hidden: hidden.missing_in_this_version),
    ],
)
def test_the_self_check_finds_faults(checkpoint, monkeypatch, dtype, owner, name, fault):
    model = checkpoint.model.to(dtype)
    engine(CheckpointWithTokens(model, checkpoint.processor))
    monkeypatch.setattr(owner, name, fault)
    with pytest.raises(EngineUnavailable, match="self-check"):
        engine(checkpoint)


@pytest.mark.parametrize(
    ("model_type", "settings", "reason"),
    [
        ("mistral", {"sliding_window": 16}, "sliding window"),
        ("qwen2", {"use_sliding_window": True, "sliding_window": 16, "max_window_layers": 1}, "sliding window"),
        ("llama", {"rope_parameters": {"rope_type": "dynamic", "factor": 2.0}}, "rotary"),
        ("gemma2", {}, "Gemma2Model"),
        ("granite", {}, "GraniteModel"),
        ("gpt2", {}, "GPT2Model"),
    ],
)
def test_decoders_that_it_would_not_reproduce_are_refused(model_type, settings, reason):
    config = transformers.AutoConfig.for_model(model_type, **TEXT, **settings, vocab_size=300)
    refused = CheckpointWithTokens(transformers.AutoModelForCausalLM.from_config(config), tiny("text_model").tokenizer)
    assert reason in unsupported_reason(refused)
    with pytest.raises(EngineUnavailable, match=reason):
        engine(refused)


def test_spread_and_patched_models_are_refused(checkpoint):
    assert unsupported_reason(checkpoint) is None
    layer = checkpoint.model.get_decoder().layers[1]
    layer.forward = layer.forward
    assert "forward" in unsupported_reason(checkpoint)
    layer.to("meta")
    assert "several devices" in unsupported_reason(checkpoint)


def test_a_measurement_shares_nothing_and_its_phases_add_up(checkpoint, expected):
    backend, request = engine(checkpoint), mixed_requests()[3]
    frames = tokens_into(checkpoint.model.model.audio_tower.layers[0])
    for _ in range(2):
        found = backend.measure(request)
        assert found.reply == expected[request.id]
        assert (found.before, found.after, found.choosing_s) == (62, 62, 0)
        assert min(found.encoder_s, found.prefill_s, found.decode_s) > 0
        assert found.encoder_s + found.prefill_s + found.decode_s <= found.latency_s
    assert frames == [125, 125]
    assert backend.measure(replace(request, prompt="x" * 9000)).reply.finish_reason == "error"
