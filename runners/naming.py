"""The name that a model's results go under."""

import hashlib
import json
import os
from pathlib import Path, PurePath
from typing import Any

from audioeval.runners.backend import Backend, ModelOptions
from audioeval.runners.backends.user_code import name_of
from audioeval.runners.models import is_live, open_backend

_RUN_SETTINGS = ("long_audio", "method")


def open_named(model: Any, options: ModelOptions) -> tuple[Backend, str]:
    """The back end, and the name that its results go under."""
    backend = open_backend(model, options)
    return backend, model_name(model, options, backend.identity())


def model_name(model: Any, options: ModelOptions, identity: dict[str, Any]) -> str:
    """A folder's path is private and its name is often shared, so its weights tell it apart. So do a live model's."""
    if is_live(model):
        return f"{PurePath(model.config.name_or_path).name or model.config.model_type}-{_digest(identity)}"
    if not isinstance(model, str | os.PathLike):
        return name_of(model)
    written = os.fspath(model)
    prefix = "cascade:" if written.startswith("cascade:") else ""
    parts = written.removeprefix(prefix).split("+") if prefix else [written]
    parts += [os.fspath(options.adapter)] if options.adapter else []
    folders = {part: Path(part).expanduser().resolve().name for part in parts if Path(part).expanduser().is_dir()}
    name = prefix + "+".join(folders.get(part, part) for part in parts)
    return f"{name}-{_digest(identity)}" if folders else name


def _digest(identity: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(_of_weights(identity), sort_keys=True).encode()).hexdigest()[:8]


def _of_weights(identity: Any) -> Any:
    """One model keeps one name, however it is run."""
    if not isinstance(identity, dict):
        return identity
    return {name: _of_weights(value) for name, value in identity.items() if name not in _RUN_SETTINGS}
