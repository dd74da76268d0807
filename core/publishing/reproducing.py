"""The commands that would make saved runs again. Words in capitals stand for what a record keeps private or long."""

import json
import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

from audioeval.benchmark import Benchmark
from audioeval.custom import CUSTOM
from audioeval.exporting.text import one_line
from audioeval.submissions.record import RunRecord, Settings

# Every other field of `Settings` is a flag of the same name.
_NOT_FLAGS = ("prompt_version", "profile")


def reproducing_commands(
    records: Sequence[RunRecord], controls: Mapping[str, Sequence[str]], declared: Mapping[str, Benchmark]
) -> list[str]:
    """A line for the runs that share a model and flags, or for a profile's methods. Another tool's have none."""
    lines: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for record in (record for record in records if record.settings.prompt_version is not None):
        model, name, method = _word(_model(record)), _word(_benchmark(record)), record.settings.method
        if record.settings.profile:
            vanilla = replace(record, settings=replace(record.settings, method=None))
            start = ("audioeval profile", model, name, *_flags(vanilla, declared[record.rules]))
            lines[" ".join(start), ""] += _setting_flags("method", method) if method else []
        else:
            flags = [*_flags(record, declared[record.rules]), *map(_control_flag, controls.get(record.folder, ()))]
            lines[f"audioeval run {model}", " ".join(flags)].append(name)
    return [" ".join([start, *dict.fromkeys(words), end]).rstrip() for (start, end), words in lines.items()]


def _benchmark(record: RunRecord) -> str:
    if record.rules != CUSTOM.name:
        return record.benchmark
    return "TASK_FILE" if record.data.scoring else "TABLE"


def _model(record: RunRecord) -> str:
    match record.model_identity:
        case {"endpoint": _, "model": str(name)}:
            return f"openai:{name}"
        case {"model": str(name), "revision": _}:
            return name
        case {"baseline": str(name)}:
            return f"baseline:{name}"
        case {"function": str(name)}:
            return f"python:{name}"
        case {"asr": {"model": str(recogniser)}, "llm": {"model": str(reader), "revision": _}}:
            return f"cascade:{recogniser}+{reader}"
    return "MODEL"


def _flags(record: RunRecord, benchmark: Benchmark) -> Iterator[str]:
    identity = record.model_identity
    if isinstance(identity.get("llm"), dict):  # A cascade's flags are its LLM's.
        identity = identity["llm"]
    values = {
        "name": record.model != _model(record) and record.model,
        "revision": "model" in identity and identity.get("revision"),
        "adapter": identity.get("adapter") and "ADAPTER",
        "processor": identity.get("processor_files") and "PROCESSOR",
        "dtype": identity.get("dtype"),
        "base-url": identity.get("endpoint") == "[address]" and "URL",
        "limit": record.limit,
        "judge": record.judge and (record.judge if record.judge.startswith("openai:") else "JUDGE"),
    }
    yield from (f"--{flag} {_word(str(value))}" for flag, value in values.items() if value)
    if record.judge and record.judge_all:
        yield "--judge-all"
    defaults = default_settings(benchmark, record.settings.protocol)
    for name in (field.name for field in fields(Settings) if field.name not in _NOT_FLAGS):
        if (value := getattr(record.settings, name)) != getattr(defaults, name):
            yield from _setting_flags(name, value)


def default_settings(benchmark: Benchmark, protocol: str | None) -> Settings:
    """What a run under `protocol` gets with no other flag."""
    usual = Settings(
        prompt_version=benchmark.prompt_version,
        system=benchmark.system,
        shuffle=benchmark.shuffle,
        max_new_tokens=benchmark.max_new_tokens,
    )
    if not (protocol and (authors := benchmark.authors)):
        return usual
    most_tokens = None if callable(authors.max_new_tokens) else authors.max_new_tokens or usual.max_new_tokens
    return replace(usual, shuffle=False, max_new_tokens=most_tokens, long_audio=authors.long_audio)


def _setting_flags(name: str, value: Any) -> list[str]:
    flag = name.replace("_", "-")
    match name, value:
        case "template", _:
            return ["--prompt TEMPLATE"]
        case "system", _:
            return ["--system SYSTEM" if value else "--system ''"]
        case "chat_template_args", _:
            return [f"--chat-template-arg {_word(f'{key}={json.dumps(each)}')}" for key, each in value.items()]
        case _, None:
            return []
        case _, bool():
            return [f"--{flag}" if value else f"--no-{flag}"]
        case _, int() | float():
            return [f"--{flag} {value}"]
    return [f"--{flag} {_word(str(value))}"]


def _control_flag(control: str) -> str:
    return "--backbone BACKBONE" if control == "backbone" else f"--control {control}"


def _word(text: str) -> str:
    """One argument on one line, which neither the shell nor our own parser takes for more."""
    return shlex.quote(one_line(text).lstrip("-"))
