"""What a model family tells the back ends: how it cuts audio, and which tokens make its prompt."""

import inspect
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any, ClassVar

from audioeval.metrics.rules.errors import InputError
from audioeval.runners.backend import Audio, Request, Samples

_TEMPLATE_DATE = datetime(2025, 1, 1)
_TODAY = re.compile(r"""strftime_now\((['"])(.*?)\1\)""")


class RequestError(Exception):
    """One request cannot be answered, though others can. Its message goes into the failure reply."""


@contextmanager
def explaining_refusals(kind: type[Exception]) -> Iterator[None]:
    """Raise `kind` for whatever a processor or its chat template raises on a request."""
    from jinja2 import TemplateError

    try:
        yield
    except InputError:
        raise
    except (TemplateError, TypeError, ValueError) as error:
        raise kind(f"The model's processor refused this item: {error}") from error


@dataclass(frozen=True, eq=False)
class Window:
    """A stretch of a clip that goes through the feature extractor in one piece, and fills `tokens` placeholders."""

    samples: Samples
    tokens: int


@dataclass(frozen=True, eq=False)
class HeardClip:
    """What the model hears of one `Audio`. Its windows fill one unbroken run of placeholders, in order."""

    key: str
    windows: tuple[Window, ...]
    heard_s: float

    @property
    def tokens(self) -> int:
        return sum(window.tokens for window in self.windows)


@dataclass(frozen=True, eq=False)
class Prompt:
    """A request as the model reads it. Making one computes no audio features."""

    request: Request
    token_ids: list[int]  # With one `Family.audio_token_id` for each audio embedding.
    clips: tuple[HeardClip, ...]
    max_new_tokens: int  # The request's, or fewer where the context ends first.

    @property
    def windows(self) -> list[Window]:
        return [window for clip in self.clips for window in clip.windows]


class Family:
    """Adapts one architecture. A subclass gives `count_tokens` and `audio_inputs`, and overrides what else differs."""

    name: ClassVar[str]
    model_class: ClassVar[str]  # Its name in transformers.
    needs: ClassVar[tuple[str, ...]] = ()  # Modules from the `families` extra.
    turn_ends: ClassVar[tuple[str, ...]] = ()  # Stop tokens that a checkpoint's own settings may leave out.
    own_adapter: ClassVar[str | None] = None  # The subfolder with a PEFT adapter that is part of the model.
    unsupported: ClassVar[tuple[str, ...]] = ()  # Those of `OPTIONAL_SETTINGS` that it cannot honour.
    # Where padding reaches the encoder's output, a clip is only batched with clips of its own length.
    padding_changes_output: ClassVar[bool] = False

    def __init__(self, config: Any, processor: Any) -> None:
        self.config = config
        self.processor = processor
        self.tokenizer = getattr(processor, "tokenizer", processor)

    @classmethod
    def model_class_for(cls, config: Mapping[str, Any]) -> str:
        return cls.model_class

    @property
    def feature_extractor(self) -> Any:
        return getattr(self.processor, "feature_extractor", None) or self.processor.audio_processor

    @property
    def sampling_rate(self) -> int:
        return self.feature_extractor.sampling_rate

    @property
    def audio_token_id(self) -> int:
        return self.config.audio_token_id

    @property
    def window_samples(self) -> int | None:
        """The most that the feature extractor takes in one piece; None for any length."""
        return None

    @property
    def truncation_samples(self) -> int | None:
        """Where the model's own processor cuts a clip, and so where `long_audio="truncate"` does."""
        return self.window_samples

    @property
    def chat_template(self) -> str | None:
        template = self.processor.chat_template or self.tokenizer.chat_template
        return template.get("default") if isinstance(template, dict) else template

    @property
    def dated_template(self) -> str | None:
        """The chat template with a fixed date for today's, which would change replies overnight."""
        template = self.chat_template
        return template and _TODAY.sub(lambda call: repr(_TEMPLATE_DATE.strftime(call[2])), template)

    @property
    def clip_marker(self) -> str:
        """What stands for a clip where there is no chat template: its placeholder, in any frame that it needs."""
        start, end = (getattr(self.processor, f"audio_{side}_token", "") for side in ("bos", "eos"))
        return f"{start}{self.processor.audio_token}{end}"

    def count_tokens(self, n_samples: int) -> int:
        """The embeddings that the encoder makes of one window."""
        raise NotImplementedError

    def audio_inputs(self, windows: Sequence[Samples]) -> dict[str, Any]:
        """The model's audio arguments for these windows, as tensors."""
        raise NotImplementedError

    def cut(self, audio: Audio, truncate: bool = False) -> HeardClip:
        """Cut a clip into consecutive windows, which are views of its samples."""
        samples = audio.samples[: self.truncation_samples] if truncate else audio.samples
        size = self.window_samples or max(len(samples), 1)
        pieces = (samples[start : start + size] for start in range(0, len(samples), size))
        # The last few milliseconds may be too few for a token, as at the end of any clip.
        windows = tuple(Window(piece, tokens) for piece in pieces if (tokens := self.count_tokens(len(piece))) > 0)
        if not windows:
            raise RequestError(f"A clip of {audio.duration_s:.3f} s is too short for {self.name}.")
        return HeardClip(audio.key, windows, len(samples) / audio.sampling_rate)

    def token_ids(self, request: Request, clips: Sequence[HeardClip]) -> list[int]:
        """The whole prompt, with each clip's placeholder repeated once for each of its tokens."""
        template_ids = self._unexpanded_ids(request)
        if not clips:
            return template_ids
        placeholder = self.audio_token_id
        if (places := template_ids.count(placeholder)) != len(clips):
            raise RequestError(f"The chat template has a place for {places} of this item's {len(clips)} clips.")
        counts = iter([clip.tokens for clip in clips])
        token_ids: list[int] = []
        for token in template_ids:
            token_ids += [token] * (next(counts) if token == placeholder else 1)
        return token_ids

    def render(self, request: Request) -> str:
        """The prompt's tokens as text, with one placeholder for each clip."""
        with explaining_refusals(InputError):
            return self.tokenizer.decode(self._unexpanded_ids(request), skip_special_tokens=False)

    def check_template_args(self, request: Request) -> None:
        """A template ignores an argument that it does not read, and a mistyped switch would then change nothing."""
        if not request.chat_template_args:
            return
        from jinja2 import Environment

        read = {text for _, kind, text in Environment().lex(self.chat_template or "") if kind == "name"}
        read -= {"messages", *inspect.signature(self.tokenizer.apply_chat_template).parameters}
        if unknown := [name for name in request.chat_template_args if name not in read]:
            raise InputError(
                f"This model's chat template takes no argument {unknown[0]!r}. "
                "Check its spelling in the model's card, or leave out --chat-template-arg."
            )

    def _unexpanded_ids(self, request: Request) -> list[int]:
        return self.template_ids(request) if request.chat_template else self.plain_ids(request)

    def plain_ids(self, request: Request) -> list[int]:
        """The prompt without a chat template: the clips, then the text."""
        text = self.tokenizer.encode(request.plain_text, add_special_tokens=False, split_special_tokens=True)
        return [*self.tokenizer.encode(self.clip_marker * len(request.audios)), *text]

    def template_ids(self, request: Request) -> list[int]:
        """The prompt with one placeholder for each clip. Special tokens in the user's text stay text."""
        return self.tokenizer.apply_chat_template(
            self.messages(request),
            chat_template=self.dated_template,
            return_dict=False,
            **self.template_settings(request),
        )

    def template_settings(self, request: Request) -> dict[str, Any]:
        return {**request.chat_template_args, "add_generation_prompt": True, "sanitize_control_tokens": True}

    def messages(self, request: Request) -> list[dict[str, Any]]:
        system = [] if request.system is None else [{"role": "system", "content": request.system}]
        return [*system, {"role": "user", "content": self.user_content(request)}]

    def user_content(self, request: Request) -> Any:
        return [*({"type": "audio", "audio": ""} for _ in request.audios), {"type": "text", "text": request.prompt}]

    def batch_key(self, prompt: Prompt) -> object:
        """`generate` batches only prompts with equal keys."""
        if self.padding_changes_output:
            return max((len(window.samples) for window in prompt.windows), default=0)
        return None

    def batch_inputs(self, prompts: Sequence[Prompt]) -> dict[str, Any]:
        """What the model takes for a batch, beside its padded token ids."""
        windows = [window.samples for prompt in prompts for window in prompt.windows]
        return self.audio_inputs(windows) if windows else {}

    def audio_encoder(self, model: Any) -> Any:
        """The module that has to run for a clip to be heard."""
        return model.get_encoder(modality="audio")
