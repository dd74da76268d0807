"""Reading one cell of a table as text, options, seconds or an answer."""

import ast
import json
import math
import re
import warnings
from collections.abc import Sequence
from datetime import date, time, timedelta
from typing import Any

from audioeval.data.inline_options import inline_options
from audioeval.metrics.rules.choices import reference_index
from audioeval.metrics.rules.errors import InputError

_LETTERED = re.compile(r"\(?([A-Za-z])[.):]\s+(.*)", re.DOTALL)
_LONGEST_LITERAL = 100_000  # Python's parser takes hundreds of bytes for each character.


def column_key(name: object) -> str:
    """A column's name without the case and spacing that vary between copies of a file."""
    return re.sub(r"[\s_-]+", "_", str(name).strip().casefold())


def cell_text(cell: Any) -> str:
    """A cell as a spreadsheet shows it. An empty one gives an empty string, and a list of one its member."""
    if isinstance(cell, str):
        return cell.strip() if cell.isascii() else cell.strip().encode(errors="replace").decode()
    if cell is None:
        return ""
    if isinstance(cell, list) and len(cell) == 1:
        return cell_text(cell[0])
    if isinstance(cell, date | time | timedelta):
        raise InputError(f"{cell} is stored as a date or time, so what was typed is lost. Format the column as text")
    if isinstance(cell, float) and math.isnan(cell):
        return ""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if not isinstance(cell, int | float):
        raise InputError(f"expected text, but got {cell!r:.80}")
    return str(cell)


def cell_list(cell: Any) -> list[Any] | None:
    """A list, whether stored as one or spelt out as JSON or by pandas. None for any other cell."""
    if isinstance(cell, str):
        cell = _literal(cell.strip()) if cell.lstrip().startswith(("[", "{")) else None
    if cell is None:
        return None
    if isinstance(cell, dict):  # Keys such as "A" and "B" give the order, whichever is written first.
        return [cell[key] for key in (sorted(cell, key=str) if all(len(str(key)) == 1 for key in cell) else cell)]
    return list(cell) if isinstance(cell, list | tuple) else None


def _literal(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        # Python would join the items of numpy's ['a' 'b'] into one string.
        if len(text) > _LONGEST_LITERAL or re.search(r"""['"]\s+['"]""", text):
            return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(text)
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return None


def cell_choices(cell: Any) -> tuple[str, ...]:
    """A cell's options as bare text. An empty cell gives none."""
    if cell is None:
        return ()
    options = cell if isinstance(cell, list) else cell_list(cell)
    if options is None and (text := cell_text(cell)):
        options = _split_options(text)
    texts = list(map(cell_text, options or ()))
    while texts and not texts[-1]:
        texts.pop()
    if "" in texts:
        raise InputError(f"option {texts.index('') + 1} is empty, but a later one is not")
    return without_letters(texts)


def _split_options(text: str) -> list[str]:
    is_broken_list = text.startswith(("['", '["'))
    if not is_broken_list and ("\n" in text or "|" in text):
        return [line for line in text.split("\n") if line.strip()] if "\n" in text else text.split("|")
    if (inline := inline_options(text)) and not inline.question:
        return list(inline.choices)
    raise InputError(f'cannot tell the options apart in {text!r:.80}. Write them as ["dog", "cat"] or dog|cat')


def without_letters(options: Sequence[str]) -> tuple[str, ...]:
    """Options that come as "(A) dog", "(B) cat" without their letters, which the prompt adds. Others are unchanged."""
    if not options or not _LETTERED.match(options[0]):
        return tuple(options)
    matches = [_LETTERED.fullmatch(option) for option in options]
    bare = [match[2] for index, match in enumerate(matches) if match and ord(match[1].upper()) - ord("A") == index]
    return tuple(bare if len(bare) == len(options) else options)


def cell_option(cell: Any, choices: Sequence[str]) -> str:
    """The text of the option that a cell names by its text, its letter, or its index from 0 as an integer."""
    text = cell_text(cell)
    if isinstance(cell, int) and not isinstance(cell, bool) and 0 <= cell < len(choices):
        if text in choices and choices[cell] != text:
            raise InputError(f"{cell} could be an option's text or its index. Give the option's letter")
        return choices[cell]
    try:
        return choices[reference_index(text, choices)]
    except InputError:
        raise InputError(
            f"{text!r:.80} is none of the options {list(choices)!r:.200}. Give an option's text or its letter"
        ) from None


def cell_seconds(cell: Any) -> float | None:
    if not (text := cell_text(cell)):
        return None
    if not re.fullmatch(r"(\d{1,6}(\.\d*)?|\.\d+)([eE][-+]?\d{1,2})?", text):
        raise InputError(f"{text!r:.40} is not a time. Give seconds, such as 12.5")
    return float(text)
