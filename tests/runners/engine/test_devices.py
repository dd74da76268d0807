"""With weights on the `meta` device, a tensor that is left on the host shows, as it would on a GPU."""

import copy

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from audioeval.runners.compression import method_names, parse_method
from audioeval.runners.engine import attention, decode
from audioeval.runners.engine.decoder import Decoder
from audioeval.runners.engine.encoders import MaskedWhisper
from audioeval.runners.engine.job import Job
from audioeval.runners.engine.scheduler import Scheduler
from audioeval.runners.engine.stepper import Parts, Stepper
from support.engine import mixed_requests, tiny

SLOTS = 100_000


class OneDevice(TorchDispatchMode):
    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        devices = {each.device for each in tree_leaves((args, kwargs)) if torch.is_tensor(each) and each.dim()}
        assert len(devices) <= 1 or operator._opname == "copy_", operator
        return operator(*args, **(kwargs or {}))


@pytest.mark.parametrize("name", [None, *method_names()])
def test_a_step_neither_mixes_devices_nor_waits_for_a_value(monkeypatch, name):
    monkeypatch.setattr(attention, "has_flash", lambda *_: True)
    monkeypatch.setattr(decode, "recorder_for", lambda _: lambda compute: compute)
    checkpoint, compression = tiny(dtype="bfloat16"), name and parse_method(f"{name}:0.5")
    model, family = copy.deepcopy(checkpoint.model).to("meta"), checkpoint.family
    parts, scheduler = Parts(Decoder(model), MaskedWhisper(model, family), compression), Scheduler(16, SLOTS)
    for request in mixed_requests():
        scheduler.add(Job(checkpoint.encode(request), family.audio_token_id, parts.decoder.depth, compression))
    scheduler.use_cache(SLOTS)
    with OneDevice():
        stepper = Stepper(parts, SLOTS, scheduler.max_rows)
        for _ in ("prefill", "decode"):
            step = scheduler.next_step()
            logits = stepper.logits(step, SLOTS)
            assert (logits.device.type, logits.dtype, len(logits)) == ("meta", torch.bfloat16, len(step.rows))
            scheduler.record(step, [5] * len(step.rows))
