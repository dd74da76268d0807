"""A model behind an OpenAI-compatible chat endpoint, which gets each clip as `input_audio`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from audioeval.metrics.rules.endpoint import BUSY_STATUSES, Chat, Completion, Endpoint
from audioeval.metrics.rules.errors import InputError
from audioeval.runners.backend import DEFAULT_SAMPLING_RATE, Audio, FinishReason, ModelOptions, Reply, Request
from audioeval.runners.backends.reasoning import opening_implied_by
from audioeval.runners.backends.wav import wav_base64

_WINDOW_S = 30  # Where Whisper-style processors cut a clip.
_PROBE = "What do you hear?"
_OPEN_PROBES = ("Make up a strange sentence about anything.", "Name three rivers.")
_PROBE_TEMPERATURE = 1.5
_ROOM_TO_REASON = 2048
_CLIENT_STATUS = re.compile(r"(?:HTTP|Error code:) (4\d\d)")


class _Outage(Exception):
    """A probe failed for a reason that may pass, and so shows nothing about the server."""


class EndpointBackend:
    """Servers drop audio, or its end, without a word. Their token counts give them away, so a few probes go first."""

    sampling_rate = DEFAULT_SAMPLING_RATE
    unsupported = ("chat_template",)  # A chat endpoint always applies its own.

    def __init__(self, name: str, options: ModelOptions) -> None:
        self._endpoint = Endpoint(name, options.base_url, concurrency=options.batch_size or 8)
        self._long_audio = options.long_audio
        self._opening: str | None = None

    def identity(self) -> dict[str, Any]:
        return {
            "model": self._endpoint.model,
            "endpoint": self._endpoint.address,
            "long_audio": self._long_audio,
        }

    def runtime(self) -> dict[str, Any]:
        return {"backend": "openai", "concurrency": self._endpoint.concurrency}

    def prepare(self, request: Request) -> None:
        if request.temperature and self._ignores_temperature(request):
            raise InputError(
                f"{self._endpoint.address} ignores --temperature: {self._endpoint.model!r} gives one reply whatever "
                "the seed. For `transformers serve`, set do_sample in the model's generation_config.json."
            )

    def generate(self, requests: Iterable[Request]) -> Iterator[Reply]:
        encode = lru_cache(maxsize=4)(self._encode)  # A clip's questions arrive together.
        unsent: list[Reply] = []

        def chats() -> Iterator[tuple[Request, Chat]]:
            for request in requests:
                try:
                    wavs = [wav for audio in request.audios for wav in encode(audio)]
                except _Outage as outage:
                    unsent.append(Reply.failure(request.id, str(outage)))
                else:
                    yield request, _chat(request, wavs)

        for request, completion in self._endpoint.complete_all(chats()):
            reply = _reply(request.id, completion, self._heard_s(request.audios))
            is_cut_off = reply.text and reply.finish_reason == "length"
            yield replace(reply, text=f"{self._reasoning_tag(request)}{reply.text}") if is_cut_off else reply
        yield from unsent

    def _reasoning_tag(self, request: Request) -> str:
        """The tag with which the server's chat template opens a block of reasoning. Only a whole reply shows it."""
        if self._opening is None:
            self._opening = opening_implied_by(self._probe(request, _PROBE, max_new_tokens=_ROOM_TO_REASON) or "")
        return self._opening

    def _ignores_temperature(self, request: Request) -> bool:
        """Whether its reply changes with the question, and never with the seed."""
        settings = {"temperature": _PROBE_TEMPERATURE, "top_p": 1.0, "max_new_tokens": 32}
        first, *others = (self._probe(request, _OPEN_PROBES[0], seed=seed, **settings) for seed in range(3))
        return bool(first) and {*others} == {first} and self._probe(request, _OPEN_PROBES[1], **settings) != first

    def _probe(self, like: Request, prompt: str, **settings: Any) -> str | None:
        request = replace(like, prompt=prompt, system=None, **settings)
        return self._endpoint.complete(_chat(request, self._hum(1 if like.audios else 0))).text

    def _encode(self, audio: Audio) -> list[str]:
        size = _WINDOW_S * audio.sampling_rate
        if not self._is_cut(audio):
            windows = [audio.samples]
        elif self._long_audio == "truncate":
            windows = [audio.samples[:size]]
        else:  # Equal windows, since a server may refuse a last one of a few milliseconds.
            windows = np.array_split(audio.samples, -(-len(audio.samples) // size))
        return [wav_base64(window, audio.sampling_rate) for window in windows]

    def _heard_s(self, audios: Sequence[Audio]) -> float | None:
        if self._long_audio == "truncate" and any(map(self._is_cut, audios)):
            return sum(min(audio.duration_s, _WINDOW_S) for audio in audios)
        return None

    def _is_cut(self, audio: Audio) -> bool:
        return self._counts_audio and audio.duration_s > _WINDOW_S and self._cuts_long_audio

    @cached_property
    def _counts_audio(self) -> bool:
        """Whether audio shows in the server's token counts. Raises if they prove that it is dropped."""
        if (with_audio := self._prompt_tokens(_PROBE, 1)) is None:
            return False
        try:
            if self._prompt_tokens(_PROBE, 0) != with_audio:
                return True
        except (InputError, _Outage):  # Some audio models refuse text alone.
            return True
        if self._prompt_tokens(_PROBE * 4, 0) in (with_audio, None):  # Its counts mean nothing.
            return False
        raise InputError(
            f"{self._endpoint.address} ignores the audio: {self._endpoint.model!r} counts as many tokens without it. "
            f"Serve an audio model, or use cascade:openai/whisper-small+openai:{self._endpoint.model}."
        )

    @cached_property
    def _cuts_long_audio(self) -> bool:
        one_window = self._prompt_tokens(_PROBE, _WINDOW_S)
        return one_window is not None and self._prompt_tokens(_PROBE, _WINDOW_S + 5) == one_window

    def _prompt_tokens(self, prompt: str, duration_s: int) -> int | None:
        probe = Request("probe", prompt, max_new_tokens=16)
        completion = self._endpoint.complete(_chat(probe, self._hum(duration_s)))
        if completion.error is not None:
            status = _CLIENT_STATUS.match(completion.error)
            if status is None or int(status[1]) in BUSY_STATUSES:
                raise _Outage(completion.error)
        return completion.prompt_tokens

    def _hum(self, duration_s: int) -> list[str]:
        hum = (0.1 * np.sin(np.arange(duration_s * self.sampling_rate) / 8)).astype(np.float32)
        return [wav_base64(hum, self.sampling_rate)] if duration_s else []


def _chat(request: Request, wavs: Sequence[str]) -> Chat:
    clips = [{"type": "input_audio", "input_audio": {"data": wav, "format": "wav"}} for wav in wavs]
    user = {"role": "user", "content": [*clips, {"type": "text", "text": request.prompt}] if clips else request.prompt}
    system = [] if request.system is None else [{"role": "system", "content": request.system}]
    settings: dict[str, Any] = {}
    if request.temperature:
        settings |= {"temperature": request.temperature, "top_p": request.top_p, "seed": request.seed}
    if request.chat_template_args:
        settings["chat_template_kwargs"] = dict(request.chat_template_args)
    return Chat([*system, user], request.max_new_tokens, settings)


def _reply(request_id: str, completion: Completion, heard_s: float | None) -> Reply:
    if completion.error is not None:
        return Reply.failure(request_id, completion.error)
    usage = {"prompt_tokens": completion.prompt_tokens, "completion_tokens": completion.completion_tokens}
    details: dict[str, Any] = {name: count for name, count in usage.items() if count is not None}
    if completion.finish_reason not in ("stop", "length"):
        details["server_finish_reason"] = completion.finish_reason
    finish_reason: FinishReason = "length" if completion.finish_reason == "length" else "stop"
    return Reply(request_id, completion.text, finish_reason, heard_s=heard_s, details=details)
