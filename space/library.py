"""The benchmarks' own data, which submissions are checked against and audio is played from.

A name only ever selects a declared benchmark or one of the tables in `data`. It is never opened as a path or a repo.
"""

import hashlib
import json
import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from audioeval.benchmark import DataRecord, LoadedBenchmark
from audioeval.data.files import Files
from audioeval.data.hub import HubRepo
from audioeval.data.source import Source
from audioeval.data.tables import SUFFIXES, table_suffix
from audioeval.items import Clip, Item, Row
from audioeval.loading import describe_data, item_faults, load_benchmark, refuse_faults, resolve_benchmark
from audioeval.metrics.rules.errors import InputError
from audioeval.registry import find_benchmark, get_benchmark, get_subset
from audioeval.space.cache import Cache

logger = logging.getLogger(__name__)

MOST_UNASKED_BYTES = 100_000_000


class TooLarge(InputError):
    """A download that waits until a visitor asks for it."""


class _NeedsHub(Exception):
    pass


@dataclass(frozen=True)
class AnswerKey:
    """A benchmark's items by id, as rows without responses. `digest` changes with any fact of any item."""

    digest: str
    data: DataRecord
    rows: dict[str, Row]


def facts_digest(rows: Iterable[Row], data: DataRecord) -> str:
    """A hash of all that scoring takes from the data. The fingerprint covers less, and is short enough to forge."""
    facts = sorted(
        json.dumps(
            [row.id, row.clip, row.kind, row.question, row.choices, row.reference, row.groups, row.meta], sort_keys=True
        )
        for row in rows
    )
    return hashlib.sha256("\n".join([ascii(data.scoring), *facts]).encode()).hexdigest()


class Library:
    """Answer keys are kept in the cache, so that a restart need not wait for the data.

    `problems` says why a benchmark's data is not at hand. `local` names those that `data` has a copy of, and `asked`
    those that may be downloaded whatever their size.
    """

    def __init__(self, cache: Cache, data: Path | None = None) -> None:
        self.data = data
        self.problems: dict[str, InputError] = {}
        self.local: set[str] = set()
        self.asked: set[str] = set()
        self._cache = cache
        self._keys: dict[str, AnswerKey] = {}
        self._clips: dict[str, list[dict[str, tuple[Clip, ...]]]] = {}
        self._sources: dict[str, _OwnSource] = {}

    def digest(self, name: str) -> str | None:
        """The digest of the benchmark's latest answer key, if it has ever been loaded."""
        return self._cache.get(self._slot(name), "digest")

    def answer_key(self, name: str) -> AnswerKey | None:
        digest = self.digest(name)
        if digest is not None and digest not in self._keys:
            self._keys[digest] = self._cache.get(digest, "key")
        return None if digest is None else self._keys[digest]

    def is_loaded(self, name: str) -> bool:
        return name in self._clips

    def load(self, name: str, use_hub: bool = True) -> None:
        """Read the benchmark from `data`, or failing that from its own source. A failure is noted in `problems`."""
        copies: list[tuple[list[Item], DataRecord]] = []
        problems: list[InputError] = []
        is_declared = find_benchmark(name.partition(":")[0]) is not None
        if self.data is not None:
            try:
                loaded = load_benchmark(name, self.data) if is_declared else _own_table(name, self.data)
                self.local.add(name)
                copies.append((loaded.items, loaded.data))
            except Exception as error:  # `data` may be another benchmark's, on which a loader can fail in any way.
                logger.info("--data has no copy of %s: %s", name, error)
                if isinstance(error, InputError):
                    problems.append(InputError(f"With --data: {error}".replace(str(self.data), self.data.name)))
        try:
            # A benchmark that ships in the package plays its own audio, whichever benchmark `data` is a copy of.
            copies += [self._load_own(name, use_hub and not copies)] if is_declared else []
        except _NeedsHub:
            pass
        except InputError as error:
            problems.append(error)
        except Exception:
            logger.exception("The data of %s cannot be loaded", name)
            problems.append(InputError("Its files cannot be read."))
        if copies:
            self._remember(name, *copies[0])
            self._clips[name] = [{item.id: item.clips for item in items} for items, _ in copies]
            self.problems.pop(name, None)
        elif problems:
            # The last one's type says whether a download is on offer.
            self.problems[name] = type(problems[-1])(" ".join(map(str, problems)))

    def clips(self, name: str, item_id: str) -> tuple[Clip, ...]:
        return self._clips.get(name, [{}])[0].get(item_id, ())

    def audio(self, name: str, item_id: str, index: int) -> bytes:
        """The encoded audio of one of an item's clips."""
        if source := self._sources.get(name):
            source.spent = 0
        for copy in self._clips.get(name, []):
            for clip in copy.get(item_id, ())[index : index + 1]:
                try:
                    return clip.read()
                except OSError:
                    continue
        raise InputError("The board's copy of the benchmark has no audio for this item.")

    def _load_own(self, name: str, use_hub: bool) -> tuple[list[Item], DataRecord]:
        rules, _, subset = name.partition(":")
        benchmark = get_benchmark(rules)
        source = _OwnSource(get_subset(benchmark, subset), use_hub=use_hub, was_asked=lambda: name in self.asked)
        items = list(benchmark.load(source))
        refuse_faults(source.faults + item_faults(name, items))
        self._sources[name] = source
        return items, describe_data(benchmark, source, items)

    def _remember(self, name: str, items: list[Item], data: DataRecord) -> None:
        rows = {item.id: Row.of(item, response=None) for item in items}
        digest = facts_digest(rows.values(), data)
        if digest != self.digest(name):
            self._cache.put(digest, {"key": AnswerKey(digest, data, rows)})
            self._cache.put(self._slot(name), {"digest": digest})

    def _slot(self, name: str) -> str:
        return f"{name} in {self.data}"


def _own_table(name: str, data: Path) -> LoadedBenchmark:
    """The user's table or task that a run on it is named after: `data` itself, or a table directly in that folder."""
    tables = [path for path in sorted(data.iterdir()) if table_suffix(path) in SUFFIXES] if data.is_dir() else [data]
    for path in tables:
        if resolve_benchmark(str(path))[0] == name:
            return load_benchmark(path)
    raise InputError(f"{data} has no table of that name.")


@dataclass
class _OwnSource(Source):
    """A benchmark's own source, which downloads only so much unasked."""

    use_hub: bool = False
    was_asked: Callable[[], bool] = field(default=bool)
    spent: int = 0

    def open(self, repo: str, revision: str | None = None) -> Files:
        if not self.use_hub:
            raise _NeedsHub
        files = _MeteredRepo(repo, revision, self._spend)
        self.revisions[repo] = files.commit
        return files

    def _spend(self, size: int, total: int) -> None:
        if self.spent + size > MOST_UNASKED_BYTES and not self.was_asked():
            raise TooLarge(f"It is a large download: its Hub dataset holds {total / 1e9:.1f} GB.")
        self.spent += size


class _MeteredRepo(HubRepo):
    def __init__(self, repo: str, revision: str | None, spend: Callable[[int, int], None]) -> None:
        super().__init__(repo, revision)
        self._spend = spend
        self._counted: set[str] = set()

    def fetch(self, names: Sequence[str]) -> list[Path]:
        self._count(names)
        return super().fetch(names)

    def locate(self, name: str) -> Path:
        self._count([name])
        return super().locate(name)

    def _count(self, names: Sequence[str]) -> None:
        from huggingface_hub import try_to_load_from_cache

        cached = partial(try_to_load_from_cache, self.repo, repo_type="dataset", revision=self.commit)
        if new := {name for name in names if self.has(name) and name not in self._counted and not cached(name)}:
            self._spend(sum(self.sizes[name] for name in new), sum(self.sizes.values()))
            self._counted |= new
