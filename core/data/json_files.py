"""JSON documents and JSON lines, parsed within the limits."""

import json
from collections.abc import Iterable
from itertools import count
from pathlib import Path
from typing import Any, TextIO

from audioeval import limits
from audioeval.metrics.rules.errors import InputError


def json_records(path: Path, file: TextIO) -> tuple[Any, list[int] | None]:
    """A file's records, and their line numbers if each has a line.

    Tools write both one document and an object per line under either file ending, so the first line decides.
    """
    first = next((line.strip() for line in iter(file.readline, "") if line.strip()), "{}")
    is_lines = first.startswith("{") and first.endswith("}")
    del first
    file.seek(0)
    if is_lines:
        return _parse_lines(path, file)
    content = parse_document(path, file.read())
    return [content] if isinstance(content, dict) else content, None


def _parse_lines(path: Path, lines: Iterable[str]) -> tuple[list[Any], list[int]]:
    """pydantic's parser shares repeated keys and values among the lines, which halves their time and memory."""
    from pydantic_core import from_json

    objects, numbers = [], []
    for number, line in enumerate(lines, start=1):
        if not line.isspace():
            try:
                objects.append(from_json(line))
            except ValueError:
                objects.append(_parse_refused_line(path, number, line))
            numbers.append(number)
            limits.check_rows(path, len(numbers))
            if line.count("[") + line.count("{") > limits.MOST_LEVELS:
                limits.check_nesting(f"{path}, line {number},", objects[-1:])
    return objects, numbers


def _parse_refused_line(path: Path, number: int, line: str) -> Any:
    """Python's parser also takes half of an emoji, which a response that was cut off can end with."""
    try:
        return json.loads(line)
    except json.JSONDecodeError as error:
        raise _not_json(path, number, error) from None


def parse_document(path: Path, text: str) -> Any:
    objects = count(1)

    def counted(record: dict[str, Any]) -> dict[str, Any]:
        limits.check_rows(path, next(objects))
        return record

    try:
        content = json.loads(text, object_hook=counted)
    except json.JSONDecodeError as error:
        raise _not_json(path, error.lineno, error) from None
    limits.check_nesting(path, [content])
    return content


def _not_json(path: Path, line: int, error: json.JSONDecodeError) -> InputError:
    return InputError(f"{path}, line {line}, is not JSON: {error.msg.removesuffix(' at')} at column {error.colno}.")
