"""Turns a model string into a back end. Opening checks all that it can, and loads no weights."""

import inspect
import os
from dataclasses import replace
from typing import Any

from audioeval.metrics.rules.errors import InputError
from audioeval.runners.backend import Backend, ModelOptions
from audioeval.runners.backends.baseline import BaselineBackend
from audioeval.runners.backends.cascade import CascadeBackend
from audioeval.runners.backends.custom import CustomBackend
from audioeval.runners.backends.endpoint import EndpointBackend
from audioeval.runners.backends.function import FunctionBackend
from audioeval.runners.backends.user_code import UserCode, name_of


def open_backend(model: Any, options: ModelOptions) -> Backend:
    """Open anything that `run` takes: a string, a path, a transformers model, a back end, a class or a function."""
    if isinstance(model, str | os.PathLike):
        return open_model(os.fspath(model), options)
    if is_live(model):
        return open_live_model(model, options.processor, replace(options, processor=None))
    if not callable(model) and not hasattr(model, "generate"):
        raise InputError(
            f"Cannot run {model!r:.60}. Give a model string, a transformers model, a function or a back end."
        )
    code = UserCode(name_of(model), model)
    _refuse_engine(code.name, options)
    _refuse_weights(code.name, options)
    return _open_code(code)


def is_live(model: Any) -> bool:
    """Whether it is a transformers model, or a wrapper that passes for one, as PEFT's does."""
    return hasattr(model, "named_modules") and hasattr(getattr(model, "config", None), "model_type")


def open_model(model: str, options: ModelOptions) -> Backend:
    """Open a transformers id or folder, or a model string that starts with its kind, such as `cascade:`."""
    kind, _, name = model.partition(":")
    if kind == "cascade":
        return _open_cascade(name, options)
    if kind not in ("baseline", "openai", "python") or kind == model:
        return _open_checkpoint(model, options)
    _refuse_engine(model, options)
    _refuse_weights(model, options)
    if kind == "openai":
        return EndpointBackend(name, options)
    return BaselineBackend(name) if kind == "baseline" else _open_code(UserCode.imported(name))


def open_live_model(model: Any, processor: Any, options: ModelOptions) -> Backend:
    """Use a transformers model that is already in memory, as it is. For a text model, give its tokenizer."""
    from audioeval.runners.backends.live import LiveBackend

    _refuse_weights("A model in memory", options)
    if options.dtype != "auto" or options.device_map is not None:
        raise InputError("A model in memory runs as it is. Leave out dtype and device_map.")
    if processor is None or isinstance(processor, str | os.PathLike):
        raise InputError("A model in memory needs its processor. Pass processor=AutoProcessor.from_pretrained(...).")
    if model.config.model_type == "whisper":
        raise InputError("Whisper runs only from a folder or a Hub id. Save it with `save_pretrained`, and give that.")
    return LiveBackend(model, processor, options)


def _open_code(code: UserCode) -> Backend:
    is_custom = inspect.isclass(code.value) or hasattr(code.value, "generate")
    return CustomBackend(code) if is_custom else FunctionBackend(code)


def _open_checkpoint(model: str, options: ModelOptions) -> Backend:
    from audioeval.runners.backends.loading import Loader
    from audioeval.runners.backends.pretrained import PretrainedBackend
    from audioeval.runners.backends.whisper import WhisperBackend

    loader = Loader(model, options)
    if loader.source.config.get("model_type") == "whisper":
        _refuse_engine(model, options)
        return WhisperBackend(loader)
    return PretrainedBackend(loader)


def _open_cascade(stages: str, options: ModelOptions) -> Backend:
    recogniser, _, reader = stages.partition("+")
    if not recogniser or not reader:
        raise InputError(
            f"Cannot read 'cascade:{stages}'. "
            "Write cascade:ASR+LLM, as in cascade:openai/whisper-tiny+google/flan-t5-small."
        )
    # The options that choose weights or a back end are the text model's.
    recogniser_options = replace(options, backend="auto", revision=None, adapter=None, processor=None, method=None)
    return CascadeBackend(open_model(recogniser, recogniser_options), open_model(reader, options))


def _refuse_weights(model: str, options: ModelOptions) -> None:
    """Ignoring these would score other weights than the ones asked for."""
    if any(value is not None for value in (options.adapter, options.revision, options.processor)):
        raise InputError(f"{model} loads no checkpoint here. Leave out --adapter and --revision, and --processor.")


def _refuse_engine(model: str, options: ModelOptions) -> None:
    if options.backend == "engine" or options.method is not None:
        raise InputError(f"The engine does not run {model}. Leave out --backend engine and --method.")
