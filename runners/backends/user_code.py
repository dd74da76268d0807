"""Finding the user's own function or class, and telling when it has changed."""

import hashlib
import importlib
import inspect
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cached_property, partial, reduce
from pathlib import Path, PurePath
from types import CodeType, ModuleType
from typing import Any
from weakref import WeakKeyDictionary

from audioeval.metrics.rules.errors import InputError

_PLAIN = (str, bytes, int, float, PurePath)
_DEPTH = 3  # Enough for a function that calls a wrapper around a pipeline's model.
_sources_run: WeakKeyDictionary[ModuleType, bytes] = WeakKeyDictionary()


class UserCode:
    """A function, class or instance under a name. `folder` is on the path while it runs, for its late imports."""

    def __init__(self, name: str, value: Any, module: ModuleType | None = None, folder: str | None = None) -> None:
        self.name, self.value, self._module, self._folder = name, value, module, folder

    @classmethod
    def imported(cls, target: str) -> "UserCode":
        """`target` is `module:name`."""
        module_name, _, name = target.partition(":")
        if not all(part.isidentifier() for part in [*module_name.split("."), *name.split(".")]):
            raise InputError(f"Cannot read 'python:{target}'. Write python:module:function, as in python:my_model:ask.")
        folder = str(Path.cwd())
        with _on_path(folder):
            module = _import(module_name)
        value: Any = reduce(lambda owner, part: getattr(owner, part, None), name.split("."), module)  # type: ignore[arg-type,return-value]
        if not callable(value) and not hasattr(value, "generate"):
            raise InputError(f"{module_name} has no function {name!r}. Name a function or a class in it.")
        return cls(target, value, module, folder)

    @cached_property
    def source_hash(self) -> str:
        defining = _source(inspect.getmodule(self.value.func if isinstance(self.value, partial) else self.value))
        if self._module is not None:
            return _hash(_source(self._module), defining)
        # An object in memory may have no file, or share it with others that differ only in what they hold.
        return _hash(defining, repr(_state(self.value, _DEPTH)).encode())

    def running(self) -> AbstractContextManager[None]:
        return _on_path(self._folder)


def name_of(value: Any) -> str:
    named = value.func if isinstance(value, partial) else value
    return getattr(named, "__name__", type(named).__name__).strip("<>")


@contextmanager
def _on_path(folder: str | None) -> Iterator[None]:
    if folder is None:
        yield
        return
    sys.path.insert(0, folder)
    try:
        yield
    finally:
        with suppress(ValueError):
            sys.path.remove(folder)


def _import(name: str) -> ModuleType:
    importlib.invalidate_caches()
    try:
        module = importlib.import_module(name)
        # In a notebook, the old code would otherwise answer under the edited file's hash.
        if _sources_run.setdefault(module, source := _source(module)) != source:
            _sources_run[importlib.reload(module)] = source
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and f"{name}.".startswith(f"{error.name}."):
            raise InputError(
                f"No module {name!r} in the current folder or on the path. Run from its folder."
            ) from error
        raise InputError(f"Importing {name} failed with {type(error).__name__}: {error}. Fix the module.") from error
    return module


def _source(module: ModuleType | None) -> bytes:
    file = getattr(module, "__file__", None)
    return Path(file).read_bytes() if file and Path(file).is_file() else b""


def _hash(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(dict.fromkeys(parts))).hexdigest()[:32]


def _state(value: Any, depth: int) -> object:
    """Its code, and the plain values and weights that it holds. Lists and dicts are left out: most are logs."""
    if isinstance(value, _PLAIN):
        return value
    if isinstance(value, tuple):
        return [_state(part, depth) for part in value]
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, _state(value.co_consts, depth)
    if isinstance(value, ModuleType) or not depth:
        return None
    if "torch" in sys.modules and isinstance(value, sys.modules["torch"].nn.Module):
        from audioeval.runners.backends.live import weights_digest

        return weights_digest(value)
    if isinstance(value, partial):
        return _state((value.func, value.args, *value.keywords.items()), depth)
    if inspect.ismethod(value):
        return _state((value.__func__, value.__self__), depth)
    if inspect.isfunction(value):
        held = dict(value.__kwdefaults__ or {})
        with suppress(ValueError):  # A name in its closure has no value yet.
            seen = inspect.getclosurevars(value)
            held |= {**seen.globals, **seen.nonlocals}
        return _state((value.__code__, value.__defaults__, *sorted(held.items())), depth - 1)
    owner = value if inspect.isclass(value) else type(value)
    # Only the object's own methods count. Those of what it holds are mostly a library's.
    methods = tuple(filter(inspect.isfunction, vars(owner).values())) if depth == _DEPTH else ()
    return _state((methods, *getattr(value, "__dict__", {}).items()), depth - 1)
