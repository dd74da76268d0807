"""What the run loop asks of a model. It needs no library but numpy, so that any back end can import it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, get_args

import numpy as np
from numpy.typing import NDArray

from audioeval.metrics.rules.errors import InputError
from audioeval.runners.compression import parse_method

Samples = NDArray[np.float32]
FinishReason = Literal["stop", "length", "error"]
BackendName = Literal["auto", "engine", "generate"]
LongAudio = Literal["whole", "truncate"]

_BACKEND_NAMES, _LONG_AUDIO_MODES = get_args(BackendName), get_args(LongAudio)
DEFAULT_SAMPLING_RATE = 16_000  # For a model that names none.
# The fields of a request that not every model can honour. `temperature` stands for `top_p` and `seed` too.
OPTIONAL_SETTINGS = ("temperature", "chat_template", "chat_template_args")


@dataclass(frozen=True, eq=False)
class Audio:
    """Mono float32 samples. Two clips with the same `key` have the same samples."""

    samples: Samples
    sampling_rate: int
    key: str

    @property
    def duration_s(self) -> float:
        return len(self.samples) / self.sampling_rate


@dataclass(frozen=True)
class Request:
    """One user turn: its clips in order (none for a text-only question), then the prompt."""

    id: str
    prompt: str
    audios: tuple[Audio, ...] = ()
    system: str | None = None
    max_new_tokens: int = 512
    choices: tuple[str, ...] = ()  # The prompt already shows them; only baselines read this.
    temperature: float = 0.0  # Greedy at 0.
    top_p: float = 1.0
    seed: int = 0  # Of this draw alone: it follows from the run's seed, the item and the repeat.
    chat_template: bool = True
    chat_template_args: Mapping[str, Any] = field(default_factory=dict)

    @property
    def plain_text(self) -> str:
        """The prompt after any system prompt, for a model that has no turns."""
        return self.prompt if self.system is None else f"{self.system}\n\n{self.prompt}"


@dataclass(frozen=True)
class Reply:
    """The answer to the request with the same `id`."""

    id: str
    text: str | None
    finish_reason: FinishReason = "stop"
    error: str | None = None
    heard_s: float | None = None  # Seconds of audio that reached the model; None means all of it.
    details: Mapping[str, Any] = field(default_factory=dict)  # Saved with the row: token counts, a transcript.

    @classmethod
    def failure(cls, request_id: str, error: str) -> "Reply":
        return cls(request_id, None, "error", error)


class Backend(Protocol):
    """A model. Building one is cheap: weights load on first use, so that a finished run is recognised at once.

    It may also have `unsupported`, those of `OPTIONAL_SETTINGS` that it cannot honour, and the methods that the
    functions `prepare` and `render` call.
    """

    @property
    def sampling_rate(self) -> int:
        """The rate at which it wants its audio."""

    def identity(self) -> dict[str, Any]:
        """All that decides its responses, such as revision and dtype, as JSON values with no key or local path.

        Saved responses are reused only while this stays equal.
        """

    def runtime(self) -> dict[str, Any]:
        """How it ran, for the record only: back end, hardware and library versions, as JSON values."""

    def generate(self, requests: Iterable[Request]) -> Iterator[Reply]:
        """Yield one reply per request as soon as it is ready, in any order.

        Requests are decoded on demand, and those on one clip arrive together: read only as far ahead as batching
        needs. A request that cannot be answered yields `Reply.failure`; raise only when no request can be.
        """


def prepare(backend: object, request: Request) -> None:
    """Have it load what it needs for requests like this one, so that loading does not count as answering."""
    if hasattr(backend, "prepare"):
        backend.prepare(request)


def render(backend: object, request: Request) -> str | None:
    """The text that its model would read, if it can tell without weights."""
    return backend.render(request) if hasattr(backend, "render") else None


@dataclass(frozen=True)
class ModelOptions:
    """The settings that say how to open a model."""

    backend: BackendName = "auto"
    long_audio: LongAudio = "whole"
    dtype: str = "auto"
    revision: str | None = None
    adapter: str | None = None
    processor: Any = None  # A folder or Hub id for a checkpoint, or the processor itself for a model in memory.
    device_map: str | None = None
    memory_gb: float | None = None  # The most to take beside the weights.
    trust_remote_code: bool = False
    base_url: str | None = None
    batch_size: int | None = None  # The most requests at once, in the engine, in `generate` or at an endpoint.
    method: str | None = None  # NAME:RATIO, a way to prune audio tokens or evict from the cache.

    def __post_init__(self) -> None:
        if self.backend not in _BACKEND_NAMES:
            raise InputError(f"Unknown back end {self.backend!r}. Choose from {', '.join(_BACKEND_NAMES)}.")
        if self.long_audio not in _LONG_AUDIO_MODES:
            raise InputError(
                f"Unknown long-audio mode {self.long_audio!r}. Choose from {', '.join(_LONG_AUDIO_MODES)}."
            )
        if self.batch_size is not None and self.batch_size < 1:
            raise InputError(f"The batch size is {self.batch_size}, and must be at least 1.")
        if self.memory_gb is not None and not 0 < self.memory_gb < float("inf"):
            raise InputError(f"--memory-gb must be a number above 0, not {self.memory_gb!r}.")
        if self.method is not None and self.backend == "generate":
            raise InputError("--method runs in the engine. Leave out --backend generate.")
        if self.method is not None:  # One spelling, since it names a folder and is part of the model's identity.
            object.__setattr__(self, "method", str(parse_method(self.method)))
