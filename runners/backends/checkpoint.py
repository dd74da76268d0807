"""A model in memory, with the rules that every back end shares for turning requests into tokens and back."""

from collections.abc import Sequence
from typing import Any

from audioeval.runners.backend import Reply, Request
from audioeval.runners.backends.reasoning import Speller
from audioeval.runners.families import find_family
from audioeval.runners.families.base import Prompt, RequestError, explaining_refusals


class Checkpoint:
    """A transformers model and its processor (for a text model, its tokenizer). Neither is changed."""

    def __init__(self, model: Any, processor: Any, long_audio: str = "whole") -> None:
        model = model.get_base_model() if hasattr(model, "get_base_model") else model  # PEFT's layers stay in it.
        self.model = model = getattr(model, "thinker", model)
        self.processor = processor
        self.long_audio = long_audio
        self.family = find_family(model.config.to_dict())(model.config, processor)
        self.tokenizer = self.family.tokenizer
        text_config = model.config.get_text_config()
        # None where positions are relative and have no end, as in T5.
        self.context_length: int | None = getattr(text_config, "max_position_embeddings", None)
        self.stop_token_ids = self._find_stop_tokens()
        self._speller = Speller(self.tokenizer)

    def encode(self, request: Request) -> Prompt:
        """Raises `RequestError` if this request cannot be put to the model, and `InputError` if it hears no audio."""
        with explaining_refusals(RequestError):
            clips = tuple(self.family.cut(audio, self.long_audio == "truncate") for audio in request.audios)
            token_ids = self.family.token_ids(request, clips)
        if not token_ids:
            raise RequestError("The prompt is empty.")
        room = request.max_new_tokens
        if self.context_length is not None:
            if len(token_ids) >= self.context_length:
                audio_s = sum(clip.heard_s for clip in clips)
                audio = f", with its {audio_s:.0f} s of audio," if clips else ""
                raise RequestError(
                    f"The prompt{audio} takes {len(token_ids)} tokens, "
                    f"which leaves no room to reply in the model's context of {self.context_length}."
                )
            room = self.context_length - (1 if self.model.config.is_encoder_decoder else len(token_ids))
        return Prompt(request, token_ids, clips, min(request.max_new_tokens, room))

    def reply(self, prompt: Prompt, new_token_ids: Sequence[int]) -> Reply:
        """The reply that these tokens spell, up to the first stop token or the prompt's limit."""
        tokens = list(new_token_ids[: prompt.max_new_tokens])
        stop = next((index for index, token in enumerate(tokens) if token in self.stop_token_ids), None)
        # Cut off before its closing tag, reasoning that the prompt opened would look like an answer.
        opening = self._speller.opening(prompt.token_ids) if stop is None else ""
        return Reply(
            prompt.request.id,
            opening + self._speller.text(tokens[:stop]),
            "length" if stop is None else "stop",
            heard_s=sum(clip.heard_s for clip in prompt.clips) if self._was_cut(prompt) else None,
            details={
                "prompt_tokens": len(prompt.token_ids),
                "completion_tokens": len(tokens) if stop is None else stop + 1,
            },
        )

    @staticmethod
    def _was_cut(prompt: Prompt) -> bool:
        pairs = zip(prompt.clips, prompt.request.audios, strict=True)
        return any(clip.heard_s < audio.duration_s for clip, audio in pairs)

    def _find_stop_tokens(self) -> frozenset[int]:
        declared = self.model.generation_config.eos_token_id
        token_ids = {*(declared if isinstance(declared, list) else [declared]), self.tokenizer.eos_token_id}
        token_ids |= {self.tokenizer.added_tokens_encoder.get(token) for token in self.family.turn_ends}
        return frozenset(token_ids - {None})
