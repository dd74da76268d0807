"""The user's own class or instance, which follows the back-end protocol and may leave out all but `generate`."""

import inspect
import json
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any

from audioeval.metrics.rules.errors import InputError, RunStopped
from audioeval.runners.backend import DEFAULT_SAMPLING_RATE, Reply, Request, prepare
from audioeval.runners.backends.user_code import UserCode

_EXPECTED = "generate(requests) must yield an audioeval.runners.Reply for each request"


class CustomBackend:
    """A class is built on first use, with no arguments, since that is where it loads its weights."""

    def __init__(self, code: UserCode) -> None:
        if not callable(getattr(code.value, "generate", None)):
            raise InputError(f"{code.name} has no method `generate`. Its {_EXPECTED}.")
        self._code = code
        self.unsupported: Collection[str] = getattr(code.value, "unsupported", ())

    @property
    def sampling_rate(self) -> int:
        rate = getattr(self._model, "sampling_rate", DEFAULT_SAMPLING_RATE)
        if not isinstance(rate, int) or rate < 1:
            raise InputError(f"{self._code.name}'s sampling_rate is {rate!r:.60}, and must be a whole number of hertz.")
        return rate

    def identity(self) -> dict[str, Any]:
        is_own = hasattr(self._code.value, "identity")
        identity = self._described("identity") if is_own else {"source": self._code.source_hash}
        return {"function": self._code.name, **identity}

    def runtime(self) -> dict[str, Any]:
        return {"backend": "python", **self._described("runtime")}

    def prepare(self, request: Request) -> None:
        with self._running():
            prepare(self._model, request)

    def generate(self, requests: Iterable[Request]) -> Iterator[Reply]:
        with self._running():
            yield from map(self._checked, self._model.generate(requests))

    def _checked(self, reply: object) -> Reply:
        """With plain values, since a row that cannot be read back would block its folder."""
        if not isinstance(reply, Reply) or not all(
            isinstance(text, str | None) for text in (reply.text, reply.finish_reason)
        ):
            raise InputError(f"{self._code.name} gave {reply!r:.80}. Its {_EXPECTED}, with str for its texts.")
        return replace(
            reply,
            error=None if reply.error is None else str(reply.error),
            heard_s=None if reply.heard_s is None else float(reply.heard_s),
            details=self._as_json(reply.details, "A reply's details"),
        )

    @cached_property
    def _model(self) -> Any:
        if not inspect.isclass(self._code.value):
            return self._code.value
        try:
            with self._code.running():
                return self._code.value()
        except Exception as error:
            raise InputError(f"{self._code.name}() failed with {type(error).__name__}: {error}") from error

    def _described(self, method: str) -> dict[str, Any]:
        if not hasattr(self._code.value, method):
            return {}
        with self._running():
            description = getattr(self._model, method)()
        return self._as_json(description, f"What {method}() returns")

    def _as_json(self, value: Any, what: str) -> dict[str, Any]:
        """As it will be read back once it is saved."""
        try:
            return json.loads(json.dumps(dict(value)))
        except (TypeError, ValueError) as error:
            raise InputError(
                f"{what} must be a dict of JSON values, and in {self._code.name} is not: {error}."
            ) from error

    @contextmanager
    def _running(self) -> Iterator[None]:
        try:
            with self._code.running():
                yield
        except (InputError, RunStopped):
            raise
        except Exception as error:
            raise RunStopped(
                f"{self._code.name} raised {type(error).__name__}: {error}. All that was finished is saved."
            ) from error
