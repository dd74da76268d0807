"""Turning a caller's column into a list of plain Python values, with every row checked."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence, ValuesView
from dataclasses import dataclass, replace
from difflib import get_close_matches
from itertools import chain
from numbers import Integral, Real
from types import NoneType
from typing import Any

from audioeval.metrics.rules.errors import InputError


@dataclass(frozen=True)
class Kind:
    """What a row may hold: a value of one of `types`, or, given `items`, a list or a dict of that kind.

    `description` finishes the sentence "It must be ...". `accepts` is a further test of a value that is not None.
    """

    description: str
    types: tuple[type, ...]
    items: "Kind | None" = None
    accepts: Callable[[Any], bool] | None = None

    def or_none(self) -> "Kind":
        """The same kind, or None, which is also what a missing value of pandas becomes."""
        return replace(self, description=f"{self.description}, or None", types=(*self.types, NoneType))


TEXT = Kind("a string", (str,))
RESPONSE = Kind('a string ("" if the model gave no response)', (str,))
LABEL = Kind("a string or an integer", (str, int, bool))
CHOICES = Kind("a list of that item's options (repeat a shared list for every item)", (list,), items=TEXT)
JSON = Kind("plain data: strings, numbers, lists and dicts", (str, int, float, bool, NoneType, list, dict))


def read_column(name: str, values: Any, kind: Kind) -> list[Any]:
    """A copy of a list, array, series or dataset column that shares nothing with it and survives JSON unchanged."""
    rows = _as_list(values)
    if rows is None:
        raise InputError(f"{name} must be a list with one entry per item, not {_describe(values)}.")
    if _all_plain(rows, kind):
        return rows
    if _all_plain_lists(rows, kind):
        return list(map(list, rows))
    return [_read(row, kind, f"{name}[{at}]") for at, row in enumerate(rows)]


def _all_plain(values: list[Any], kind: Kind) -> bool:
    """Whether `values` can be taken as they are, found without a Python loop."""
    types = set(map(type, values))
    if not types.issubset(kind.types) or not types.isdisjoint((list, dict, set)):
        return False
    if float in types and any(value != value for value in values):
        return False
    return kind.accepts is None or all(map(kind.accepts, set(values) - {None}))


def _all_plain_lists(rows: list[Any], kind: Kind) -> bool:
    if not kind.items or kind.accepts or list not in kind.types or not set(map(type, rows)) <= {list, tuple}:
        return False
    return _all_plain(list(chain.from_iterable(rows)), kind.items)


def _read(value: Any, kind: Kind, place: str) -> Any:
    plain = value if type(value) in (str, int, bool, list, dict) else _plain(value)
    if type(plain) is float and float not in kind.types and plain.is_integer():
        plain = int(plain)  # As in a tensor of labels, or a pandas column that once had gaps.
    if isinstance(plain, set | frozenset) and set in kind.types:
        plain = sorted(plain, key=str)
    if type(plain) in kind.types:
        if isinstance(plain, list):
            plain = [_read(item, kind.items or JSON, f"{place}[{at}]") for at, item in enumerate(plain)]
        elif isinstance(plain, dict):
            plain = {
                _read(key, TEXT, f"A key of {place}"): _read(item, kind.items or JSON, f"{place}[{key!r}]")
                for key, item in plain.items()
            }
        if plain is None or kind.accepts is None or kind.accepts(plain):
            return plain
    raise InputError(f"{place} is {_describe(value)}. It must be {kind.description}.")


def _plain(value: Any) -> Any:
    """The built-in value that a numpy, pandas, Arrow or torch value stands for."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    elif hasattr(value, "as_py"):
        value = value.as_py()
    if value is None or type(value) in (str, int, bool):
        return value
    if isinstance(value, float):
        return None if math.isnan(value) else float(value)
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real):
        return _plain(float(value))
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, Mapping):
        return dict(value)
    return None if type(value).__name__ == "NAType" else value


def _as_list(values: Any) -> list[Any] | None:
    if hasattr(values, "columns") and hasattr(values, "iloc"):
        return values.to_dict("records")
    for method in ("to_pylist", "tolist", "to_list"):
        if hasattr(values, method):
            values = getattr(values, method)()
            return values if isinstance(values, list) else None
    if isinstance(values, list | tuple | Iterator | ValuesView):
        return list(values)
    if isinstance(values, Sequence) and not isinstance(values, str | bytes | bytearray):
        # A dataset's column is many times faster to slice than to iterate.
        return _as_list(values[:]) if hasattr(values, "column_name") else list(values)
    return None


def _describe(value: Any) -> str:
    return "None" if value is None else f"{' '.join(repr(value)[:60].split())} ({type(value).__name__})"


def unknown_name(what: str, name: object, known: Collection[str]) -> InputError:
    """The error for a name that is not among `known`, with the closest one suggested."""
    closest = get_close_matches(str(name), known, n=1)
    hint = f" Did you mean {closest[0]!r}?" if closest else ""
    return InputError(f"Unknown {what} {name!r:.60}.{hint} Choose from: {', '.join(known)}.")


def check_setting(what: str, value: object, known: Collection[str]) -> None:
    """Refuse a setting that is not one of the `known` names."""
    if not isinstance(value, str) or value not in known:
        raise unknown_name(what, value, known)
