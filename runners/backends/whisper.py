"""Whisper, which replies to any prompt with a transcript, and names the language in the reply's details."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, TypeVar

import numpy as np

from audioeval.runners.backend import OPTIONAL_SETTINGS, Audio, Reply, Request, Samples
from audioeval.runners.backends.loading import Loader, describe_hardware

Output = TypeVar("Output")

# On noise Whisper can repeat itself without end. No language needs more tokens than this.
_TOKENS_PER_SECOND = 30
_SPARE_TOKENS = 16


@dataclass(frozen=True)
class _Transcript:
    text: str
    language: str
    heard_s: float
    is_cut_off: bool


class WhisperBackend:
    unsupported = OPTIONAL_SETTINGS

    def __init__(self, loader: Loader) -> None:
        self._loader = loader

    @property
    def sampling_rate(self) -> int:
        return self._loader.sampling_rate

    def identity(self) -> dict[str, Any]:
        return self._loader.identity()

    def runtime(self) -> dict[str, Any]:
        return {"backend": "generate", **describe_hardware(self._model.device)} if "_model" in vars(self) else {}

    def prepare(self, request: Request) -> None:
        _ = self._processor, self._model

    def generate(self, requests: Iterable[Request]) -> Iterator[Reply]:
        from audioeval.runners.backends.out_of_memory import halving_to_fit

        pending = iter(requests)
        while ahead := list(islice(pending, 64)):
            clips = {audio.key: audio for request in ahead for audio in request.audios}
            by_length = sorted(clips.values(), key=lambda audio: audio.duration_s)
            transcripts = {
                audio.key: transcript
                for batch in _batched(by_length, self._batch_size)
                for audio, transcript in halving_to_fit(self._transcribe, batch)
            }
            for request in ahead:
                yield _reply(request, [transcripts[audio.key] for audio in request.audios])

    @cached_property
    def _model(self) -> Any:
        return self._loader.load_model("WhisperForConditionalGeneration")

    @cached_property
    def _processor(self) -> Any:
        return self._loader.load_processor("AutoProcessor")

    @property
    def _batch_size(self) -> int:
        return self._loader.options.batch_size or (8 if self._model.device.type == "cpu" else 32)

    def _transcribe(self, clips: Sequence[Audio]) -> list[_Transcript]:
        size = self._processor.feature_extractor.n_samples
        truncate = self._loader.options.long_audio == "truncate"
        by_clip = [cut_at_pauses(clip.samples[:size] if truncate else clip.samples, size) for clip in clips]
        windows = [window for cut in by_clip for window in cut]
        states, found = zip(*self._in_batches(self._encode, windows), strict=True)
        detected = iter(found)
        # A short last window says little about the language, so a clip's windows vote by length.
        languages = [_weighted_vote([(next(detected), len(window)) for window in cut]) for cut in by_clip]
        window_languages = [language for language, cut in zip(languages, by_clip, strict=True) for _ in cut]
        decoded = iter(self._in_batches(self._decode, list(zip(states, window_languages, windows, strict=True))))
        transcripts = []
        for language, cut in zip(languages, by_clip, strict=True):
            texts, cut_off = zip(*islice(decoded, len(cut)), strict=True)
            text, heard_s = " ".join(filter(None, texts)), sum(map(len, cut)) / self.sampling_rate
            transcripts.append(_Transcript(text, _language_name(language), heard_s, any(cut_off)))
        return transcripts

    def _in_batches(self, work: Callable[[Sequence[Any]], Sequence[Output]], windows: Sequence[Any]) -> list[Output]:
        """Down to one window at a time, since a cascade's text model leaves little of a card."""
        from audioeval.runners.backends.out_of_memory import halving_to_fit

        outputs = []
        for batch in _batched(windows, self._batch_size):
            for _, output in halving_to_fit(work, batch):
                if output is None:
                    raise MemoryError
                outputs.append(output)
        return outputs

    def _encode(self, windows: Sequence[Samples]) -> list[tuple[Any, str | None]]:
        """Each window's states, and its language."""
        import torch

        model = self._model
        features = self._processor.feature_extractor(
            list(windows), sampling_rate=self.sampling_rate, return_tensors="pt", device=str(model.device)
        )
        with torch.inference_mode():
            states = model.get_encoder()(features["input_features"].to(model.device, model.dtype)).last_hidden_state
        return list(zip(states, self._detect_languages(states), strict=True))

    def _detect_languages(self, states: Any) -> Sequence[str | None]:
        """Language tokens, such as `<|de|>`; None from a model that knows only English."""
        from transformers.modeling_outputs import BaseModelOutput

        if not getattr(self._model.generation_config, "is_multilingual", False):
            return [None] * len(states)
        token_ids = self._model.detect_language(encoder_outputs=BaseModelOutput(states))
        return self._processor.tokenizer.convert_ids_to_tokens(token_ids.tolist())

    def _decode(self, rows: Sequence[tuple[Any, str | None, Samples]]) -> list[tuple[str, bool]]:
        """Each window's text, and whether it was cut off."""
        import torch

        from audioeval.runners.backends.decoding import decode_whisper

        model, tokenizer = self._model, self._processor.tokenizer
        states, languages, windows = zip(*rows, strict=True)
        settings = [[language, "<|transcribe|>"] if language else [] for language in languages]
        starts = [
            tokenizer.convert_tokens_to_ids(["<|startoftranscript|>", *each, "<|notimestamps|>"]) for each in settings
        ]
        room = model.config.max_target_positions - len(starts[0])
        limits = [min(room, _SPARE_TOKENS + _TOKENS_PER_SECOND * len(each) // self.sampling_rate) for each in windows]
        tokens = decode_whisper(model, torch.stack(states), starts, limits)
        texts = tokenizer.batch_decode(tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False)
        return [(text.strip(), len(own) == limit) for text, own, limit in zip(texts, tokens, limits, strict=True)]


def cut_at_pauses(samples: Samples, size: int) -> list[Samples]:
    """Consecutive windows of at most `size` samples, each ending where its last sixth is quietest, to spare words."""
    frame = size // 300
    windows = []
    while len(samples) > size:
        loudness = np.square(samples[size - 50 * frame : size]).reshape(50, frame).sum(axis=1)
        end = size - int(loudness[::-1].argmin()) * frame - frame // 2
        windows.append(samples[:end])
        samples = samples[end:]
    return [*windows, samples]


def _batched(items: Sequence[Any], size: int) -> list[Sequence[Any]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def _weighted_vote(votes: Iterable[tuple[str | None, int]]) -> str | None:
    totals: Counter[str | None] = Counter()
    for language, weight in votes:
        totals[language] += weight
    return totals.most_common(1)[0][0]


def _language_name(token: str | None) -> str:
    from transformers.models.whisper.tokenization_whisper import LANGUAGES

    code = (token or "en").strip("<|>")
    return LANGUAGES.get(code, code).title()


def _reply(request: Request, found: Sequence[_Transcript | None]) -> Reply:
    transcripts = [transcript for transcript in found if transcript is not None]
    if not request.audios:
        return Reply.failure(request.id, "Whisper only transcribes, and this item has no audio.")
    if len(transcripts) < len(found):
        return Reply.failure(request.id, "Out of memory on this clip alone. Use a smaller Whisper, or more memory.")
    heard_s = sum(transcript.heard_s for transcript in transcripts)
    return Reply(
        request.id,
        "\n".join(transcript.text for transcript in transcripts),
        "length" if any(transcript.is_cut_off for transcript in transcripts) else "stop",
        heard_s=heard_s if heard_s < sum(audio.duration_s for audio in request.audios) else None,
        details={"language": ", ".join(dict.fromkeys(transcript.language for transcript in transcripts))},
    )
