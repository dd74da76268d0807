"""The keywords of `run`, which are the flags of `audioeval run`."""

import difflib
import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

from audioeval.grading import JudgeLike
from audioeval.loading import ColumnNames, PathLike
from audioeval.metrics.rules.errors import InputError
from audioeval.runners.backend import ModelOptions

CONTROLS = ("silence", "swap", "rotate")
MOST_REPEATS = 64
# What every function that asks a model honours.
ASKING_SETTINGS = (
    *("name", "columns", "progress", "judge", "judge_base_url"),
    *("prompt", "system", "chat_template", "chat_template_args", "max_new_tokens", "long_audio"),
    *("dtype", "revision", "adapter", "processor", "device_map", "trust_remote_code"),
)

# Called with a plan's label, its rows that are finished, and its total.
Progress = Callable[[str, int, int], None]


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """None means the benchmark's own choice."""

    data: PathLike | None = None
    columns: ColumnNames | None = None
    out: PathLike = "results"
    name: str | None = None
    limit: int | None = None
    protocol: str | None = None
    shuffle: bool | None = None
    prompt: str | None = None
    system: str | None = None
    chat_template: bool = True
    chat_template_args: Mapping[str, Any] | None = None
    long_audio: str | None = None
    max_new_tokens: int | None = None
    temperature: float = 0.0
    top_p: float = 1.0
    seed: int = 0
    repeats: int = 1
    control: str | Sequence[str] | None = None
    backbone: str | None = None
    judge: JudgeLike | None = None
    judge_all: bool = False
    judge_base_url: str | None = None
    push: str | None = None
    public: bool = False
    pr: bool = False
    distributed: bool = True
    progress: Progress | None = None

    def __post_init__(self) -> None:
        for name in ("limit", "max_new_tokens", "repeats"):
            value = getattr(self, name)
            if value is not None and (not isinstance(value, int) or value < 1):
                raise InputError(f"{_flag(name)} must be a whole number of at least 1, not {value!r}.")
        for control in self.controls:
            _check_choice("control", control, CONTROLS)
        if self.protocol is not None:
            _check_choice("protocol", self.protocol, ("authors",))
        self._check_sampling()
        self._check_template_args()
        if self.push is None and (self.public or self.pr):
            raise InputError(f"{'--pr' if self.pr else '--public'} needs a dataset to push to. Add --push OWNER/NAME.")

    def _check_sampling(self) -> None:
        if not isinstance(self.temperature, int | float) or not 0 <= self.temperature < math.inf:
            raise InputError(f"--temperature must be a number of at least 0, not {self.temperature!r}.")
        if not isinstance(self.top_p, int | float) or not 0 < self.top_p <= 1:
            raise InputError(f"--top-p must be above 0 and at most 1, not {self.top_p!r}.")
        if not isinstance(self.seed, int):
            raise InputError(f"--seed must be a whole number, not {self.seed!r}.")
        if not isinstance(self.repeats, int) or self.repeats > MOST_REPEATS:
            raise InputError(f"--repeats must be from 1 to {MOST_REPEATS}, not {self.repeats!r}.")
        for name in ("top_p", "repeats"):
            if getattr(self, name) != 1 and not self.temperature:
                raise InputError(f"{_flag(name)} changes nothing in greedy decoding. Add --temperature, as in 0.7.")

    def _check_template_args(self) -> None:
        try:
            _ = self.template_args
        except (TypeError, ValueError) as error:
            raise InputError(f"chat_template_args must be a dict of JSON values: {error}.") from error
        if self.chat_template_args and not self.chat_template:
            raise InputError("--chat-template-arg needs the chat template. Leave out --no-chat-template.")

    @property
    def template_args(self) -> dict[str, Any]:
        """As they will be read back from run.json."""
        return json.loads(json.dumps(dict(self.chat_template_args or {}), allow_nan=False))

    @property
    def controls(self) -> list[str]:
        return list(dict.fromkeys([self.control] if isinstance(self.control, str) else self.control or ()))


def split_options(settings: dict[str, Any]) -> tuple[RunOptions, ModelOptions]:
    """Sort keywords into those for the run and those for opening the model, and refuse any other."""
    run_names, model_names = ([field.name for field in fields(options)] for options in (RunOptions, ModelOptions))
    for name in settings.keys() - {*run_names, *model_names}:
        close = difflib.get_close_matches(name, [*run_names, *model_names], n=1)
        raise InputError(f"run() has no setting {name!r}." + (f" Closest match: {close[0]!r}." if close else ""))
    return (
        RunOptions(**{name: value for name, value in settings.items() if name in run_names}),
        ModelOptions(**{name: value for name, value in settings.items() if name in model_names and value is not None}),
    )


def refuse_others(function: str, settings: Mapping[str, Any], taken: Sequence[str]) -> None:
    """For a function that honours only some of `run`'s keywords."""
    for name in (name for name in settings if name not in taken):
        raise InputError(f"{function}() takes no {name!r}. Its settings are {', '.join(sorted(taken))}.")


def _check_choice(name: str, value: object, allowed: Sequence[str]) -> None:
    if value not in allowed:
        raise InputError(f"{_flag(name)} must be one of {', '.join(allowed)}, not {value!r}.")


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"
