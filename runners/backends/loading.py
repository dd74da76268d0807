"""Decides where and how a transformers checkpoint runs, and loads it."""

import os
import platform
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any

from audioeval.metrics.rules.errors import InputError
from audioeval.runners.backend import DEFAULT_SAMPLING_RATE, ModelOptions
from audioeval.runners.backends.adapters import load_adapters
from audioeval.runners.backends.source import Source, find_processor, find_source

_REMOTE_CODE = "runs code of its own. Read it, and if you trust it pass --trust-remote-code."
_DTYPES = ("auto", "float32", "bfloat16", "float16")
_DEVICE_MAP = re.compile(r"auto|balanced|balanced_low_0|sequential|cpu|mps|(cuda|xpu)(:\d+)?")


def require(modules: Iterable[str], extra: str, purpose: str) -> None:
    if missing := [module for module in modules if find_spec(module) is None]:
        raise InputError(
            f"{purpose} needs {' and '.join(missing)}. "
            f"Install the `{extra}` extra: pip install '.[{extra}]' in audioeval's folder."
        )


class Loader:
    """A checkpoint that has been found and checked, but not yet read."""

    def __init__(self, name: str, options: ModelOptions) -> None:
        if options.dtype not in _DTYPES:
            raise InputError(f"Unknown dtype {options.dtype!r}. Choose from {', '.join(_DTYPES)}.")
        if options.device_map is not None and not _DEVICE_MAP.fullmatch(str(options.device_map)):
            raise InputError(
                f"Unknown device map {options.device_map!r}. Give auto to spread the model, or a device such as cuda:1."
            )
        require(("torch", "transformers", "accelerate"), "run", f"Running {name}")
        self.name = name
        self.options = options
        self.source = find_source(name, options.revision)
        if self.source.config.get("model_type") == "phi4mm":
            raise InputError(f"{name} is not in transformers' own format. On the Hub, --revision refs/pr/70 is.")
        if self.source.config.get("auto_map") and not options.trust_remote_code:
            self._refuse_remote_code()
        self.processor_source = self.source
        if options.processor is not None:
            if not isinstance(options.processor, str | os.PathLike):
                raise InputError(f"For {name}, give the processor's folder or Hub id, and not the processor itself.")
            self.processor_source = find_processor(os.fspath(options.processor))
        self.adapter: Source | None = None
        if options.adapter is not None:
            require(("peft",), "families", "--adapter")
            self.adapter = find_source(os.fspath(options.adapter), config_name="adapter_config.json")

    @cached_property
    def device_map(self) -> str:
        import torch

        if (chosen := self.options.device_map) is not None:
            kind, _, index = chosen.partition(":")
            if kind == "cuda" and int(index or 0) >= (count := torch.cuda.device_count()):
                raise InputError(f"There is no {chosen}: torch sees {count} GPUs. Leave out --device-map.")
            return chosen
        if not torch.cuda.is_available():
            return "cpu"
        # A scheduler such as Slurm may show each process only its own card.
        return f"cuda:{int(os.environ.get('LOCAL_RANK', '0')) % torch.cuda.device_count()}"

    @cached_property
    def dtype(self) -> str:
        if self.options.dtype != "auto":
            return self.options.dtype
        import torch

        if self.device_map == "cpu" or not torch.cuda.is_available():
            return "float32"
        saved_as = self.source.config.get("dtype") or self.source.config.get("torch_dtype")
        has_bfloat16 = torch.cuda.is_bf16_supported(including_emulation=False)
        return "bfloat16" if has_bfloat16 and saved_as != "float16" else "float16"

    @cached_property
    def feature_settings(self) -> dict[str, Any]:
        """Those of its feature extractor; empty if it has none."""
        nested = self.processor_source.read_json("processor_config.json")
        settings = nested.get("feature_extractor") or nested.get("audio_processor")
        return settings or self.processor_source.read_json("preprocessor_config.json")

    @property
    def sampling_rate(self) -> int:
        return self.feature_settings.get("sampling_rate", DEFAULT_SAMPLING_RATE)

    def identity(self) -> dict[str, Any]:
        adapter = self.adapter.identity if self.adapter else None
        identity = {**self.source.identity, "dtype": self.dtype, "adapter": adapter, **decoding_identity(self.options)}
        if self.processor_source is not self.source:
            identity["processor_files"] = self.processor_source.identity
        if self.options.trust_remote_code and self.source.config.get("auto_map"):
            identity["remote_code"] = True  # It then runs in place of any that transformers has for the architecture.
        return identity

    def load_config(self) -> Any:
        with self._explaining_failures():
            config = self._from_pretrained("AutoConfig", self.source)
        return getattr(config, "thinker_config", config)

    def lacks(self, part: str) -> InputError:
        return InputError(
            f"{self.options.processor or self.name} has no {part}. "
            "Give --processor the folder or Hub id of the model that it was trained from."
        )

    def load_processor(self, class_name: str) -> Any:
        try:
            with self._explaining_failures():
                processor = self._from_pretrained(class_name, self.processor_source)
        except InputError as error:
            # A training run's checkpoints often hold the weights alone.
            if class_name == "AutoProcessor" and not self.feature_settings and isinstance(error.__cause__, OSError):
                raise self.lacks("audio processor") from error
            raise
        tokenizer = getattr(processor, "tokenizer", processor)
        # Without its files, transformers builds an empty tokenizer and says nothing.
        if not hasattr(tokenizer, "encode") or "yes" not in tokenizer.decode(tokenizer.encode("yes")).lower():
            raise self.lacks("tokenizer")
        return processor

    def load_model(self, class_name: str, own_adapter: str | None = None) -> Any:
        import torch

        if self.device_map.startswith("cuda:"):
            torch.cuda.set_device(self.device_map)
        with self._explaining_failures():
            model, report = self._from_pretrained(
                class_name,
                self.source,
                dtype=getattr(torch, self.dtype),
                device_map=self.device_map,
                output_loading_info=True,
            )
        # transformers fills the gaps with random numbers, which would still give a believable score.
        if missing := sorted(report["missing_keys"]):
            raise InputError(
                f"{self.name} lacks {len(missing)} of the weights of {type(model).__name__}, such as {missing[0]}. "
                "Give a complete checkpoint of a model that generates text."
            )
        with self._explaining_failures():
            folders = {
                "own": self.source.fetch_adapter(own_adapter) if own_adapter else None,
                "given": self.adapter.fetch_adapter() if self.adapter else None,
            }
            load_adapters(model, {name: folder for name, folder in folders.items() if folder})
        return model

    def _refuse_remote_code(self) -> None:
        """Many checkpoints still ship code for an architecture that transformers now has."""
        from transformers import CONFIG_MAPPING

        if self.source.config.get("model_type") not in CONFIG_MAPPING:
            raise InputError(f"{self.name} {_REMOTE_CODE}")

    def _from_pretrained(self, class_name: str, source: Source, **settings: Any) -> Any:
        import transformers

        return getattr(transformers, class_name).from_pretrained(
            source.location,
            trust_remote_code=self.options.trust_remote_code,
            **source.fetching,
            **settings,
        )

    @contextmanager
    def _explaining_failures(self) -> Iterator[None]:
        import torch
        from safetensors import SafetensorError

        try:
            yield
        except InputError:
            raise
        except torch.OutOfMemoryError as error:
            raise InputError(f"{self.name} does not fit on {self.device_map}. Try --device-map auto.") from error
        except (ImportError, OSError, RuntimeError, SafetensorError, ValueError) as error:
            cause = str(error).strip().partition("\n")[0][:300]
            if "trust_remote_code" in str(error) and not self.options.trust_remote_code:
                message = f"{self.name} {_REMOTE_CODE}"
            elif isinstance(error, ImportError):
                message = f"{self.name} needs a package that is missing; the `families` extra may have it. {cause}"
            else:
                message = f"Cannot load {self.name}. Check that its files are complete. transformers says: {cause}"
            raise InputError(message) from error


def decoding_identity(options: ModelOptions) -> dict[str, Any]:
    return {"long_audio": options.long_audio, "method": options.method}


def describe_hardware(device: Any) -> dict[str, Any]:
    import torch

    on_gpu = device.type == "cuda"
    return {
        "device": device.type,
        "hardware": torch.cuda.get_device_name(device) if on_gpu else f"{platform.machine()} CPU",
        **({} if on_gpu else {"threads": torch.get_num_threads()}),
        "versions": {library: version(library) for library in ("torch", "transformers")},
    }
