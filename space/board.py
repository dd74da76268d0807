"""The board: every source's submissions, checked, scored, cached and kept up to date."""

import hashlib
import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path

from audioeval.loading import PathLike
from audioeval.metrics.rules.errors import InputError
from audioeval.space.cache import Cache
from audioeval.space.checking import check_names
from audioeval.space.entries import Entry, Refusal, refusing_faults, score_folder
from audioeval.space.library import Library
from audioeval.space.ranking import Overall, Standings, overall, standings_of
from audioeval.space.sheets import Sheet, sheet_parts
from audioeval.space.sources import Tree, fetch_tree, open_tree
from audioeval.submissions.finding import submission_folders
from audioeval.submissions.store import read_record

logger = logging.getLogger(__name__)

SECONDS_BETWEEN_SCANS = 30
SECONDS_BETWEEN_FETCHES = 300


@dataclass(frozen=True)
class Snapshot:
    """The board at one moment. A page reads one snapshot, so an update never shows it half of another."""

    standings: dict[str, Standings] = field(default_factory=dict)
    profiles: list[Entry] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)

    @classmethod
    def of(cls, entries: Sequence[Entry], refusals: list[Refusal]) -> "Snapshot":
        """Timed runs repeat a model's other runs, mostly on a sample, so they stay out of the standings."""
        profiles = [entry for entry in entries if entry.record.settings.profile]
        return cls(standings_of(entry for entry in entries if not entry.record.settings.profile), profiles, refusals)

    @cached_property
    def overall(self) -> Callable[[tuple[str, ...]], list[Overall]]:
        """The overall ranking on the benchmarks with these names."""
        return lru_cache(maxsize=64)(lambda names: overall([self.standings[name] for name in names]))


class Board:
    """`snapshot` is None until the first `refresh` ends, and `progress` counts the submissions that it has seen.

    `loading` names the benchmarks whose data is still to be looked for, or is on its way.
    """

    def __init__(self, sources: Iterable[PathLike], data: PathLike | None = None) -> None:
        copy = None if data is None else Path(data).expanduser().resolve()
        if copy is not None and not copy.exists():
            raise InputError(f"--data {data} does not exist. Give a local copy of the benchmarks, or leave it out.")
        self.trees = list(dict.fromkeys(map(open_tree, sources)))
        self.cache = Cache()
        self.library = Library(self.cache, copy)
        self.snapshot: Snapshot | None = None
        self.progress = (0, 0)
        self.loading: set[str] = set()
        self.sheet = lru_cache(maxsize=32)(self._sheet)
        self._outcomes: dict[str, Entry | str] = {}
        self._benchmarks: set[str] = set()
        self._refreshing = threading.Lock()

    @property
    def results_repo(self) -> str | None:
        """The dataset that visitors submit to."""
        return next((tree.repo for tree in self.trees if tree.repo), None)

    def refresh(self) -> Snapshot:
        """Score what is new or changed. This never waits for the Hub."""
        with self._refreshing:
            places = {folder: tree for tree in self.trees for folder in submission_folders(tree.root)}
            outcomes: dict[str, Entry | str] = {}
            entries, refusals = [], []
            for done, (folder, tree) in enumerate(places.items()):
                self.progress = (done, len(places))
                try:
                    with refusing_faults():
                        entry = self._entry(tree, folder, outcomes)
                except InputError as error:
                    refusals.append(Refusal(tree.label(folder), tree.without_paths(str(error))))
                else:
                    entries += [(entry, tree, folder)] if entry else []
            if self.snapshot is None or outcomes.keys() != self._outcomes.keys() or refusals != self.snapshot.refusals:
                self.snapshot = Snapshot.of(_with_distinct_names(entries), refusals)
            for key, outcome in self._outcomes.items():
                # A run that is still going would otherwise leave a copy of itself at every scan.
                if key not in outcomes and isinstance(outcome, Entry) and outcome.result["counts"]["missing"]:
                    self.cache.forget(key)
            self._outcomes = outcomes
            return self.snapshot

    def load_data(self, names: Iterable[str]) -> None:
        """Load these benchmarks' data, and check their submissions against it. Local copies never wait for the Hub."""
        wanted = sorted(names)
        for use_hub in (False, True):
            for name in wanted:
                before = self.library.digest(name)
                if not self.library.is_loaded(name):
                    self.library.load(name, use_hub)
                if self.library.digest(name) != before:
                    self.refresh()
                if use_hub or self.library.is_loaded(name):
                    self.loading.discard(name)

    def download(self, name: str) -> None:
        """Start to load a benchmark on the board, whatever its size."""
        if name in self._benchmarks:
            self.library.asked.add(name)
            if name not in self.loading:
                self.loading.add(name)
                self._load_meanwhile([name])

    def watch(self, stop: threading.Event) -> None:
        """Keep up with the folders and the Hub until `stop` is set."""
        fetched_at, tried = time.monotonic(), set[str]()
        while not stop.is_set():
            try:
                if time.monotonic() - fetched_at > SECONDS_BETWEEN_FETCHES:
                    fetched_at, tried = time.monotonic(), set(self.loading)
                    self.trees = [fetch_tree(tree.repo, tree.revision) if tree.repo else tree for tree in self.trees]
                self.refresh()
                untried = self._benchmarks - tried
                self._load_meanwhile(untried)
                tried |= untried
            except (InputError, OSError) as error:
                logger.warning("The board was not updated: %s", error)
            stop.wait(SECONDS_BETWEEN_SCANS)

    def _load_meanwhile(self, names: Iterable[str]) -> None:
        threading.Thread(target=self.load_data, args=(names,), daemon=True).start()

    def _entry(self, tree: Tree, folder: Path, outcomes: dict[str, Entry | str]) -> Entry | None:
        files = tree.files(folder)
        record = read_record(folder)
        if record.settings.control is not None:
            return None
        check_names(record)
        name = record.benchmark
        if name not in self._benchmarks:
            self._benchmarks.add(name)
            if self.library.digest(name) is None:
                self.library.load(name, use_hub=False)
            if not self.library.is_loaded(name):
                self.loading.add(name)
        content = [(path.parent == folder, path.name, self.cache.file_digest(path)) for path in files]
        key = hashlib.sha256(repr([content, self.library.digest(name)]).encode()).hexdigest()
        outcome = self._outcomes.get(key) or self.cache.get(key, "entry") or self._score(tree, folder, name, key)
        outcomes[key] = outcome
        if isinstance(outcome, str):
            raise InputError(outcome)
        return outcome

    def _score(self, tree: Tree, folder: Path, name: str, key: str) -> Entry | str:
        """The entry, or the reason to refuse it."""
        try:
            with refusing_faults():
                entry, graded = score_folder(folder, self.library.answer_key(name))
                parts = sheet_parts(graded)
        except InputError as error:
            return tree.without_paths(str(error))
        entry = replace(entry, cache_key=key)
        self.cache.put(key, parts | {"entry": entry})
        return entry

    def _sheet(self, key: str) -> Sheet:
        if (sheet := self.cache.get(key, "sheet")) is None:
            raise InputError("That run has changed since this page was drawn. Reload the page.")
        return sheet


def _with_distinct_names(found: Sequence[tuple[Entry, Tree, Path]]) -> list[Entry]:
    """Copies count once. A name that two runs on a benchmark claim goes to one folder, on every benchmark.

    That is the first folder which is filed under the name. An overall score could otherwise mix two models.
    """
    distinct: dict[str, tuple[Entry, Tree, Path]] = {}
    for entry, tree, folder in sorted(found, key=lambda one: not one[2].match(one[0].record.folder)):
        distinct.setdefault(entry.identity, (entry, tree, folder))
    claims = Counter((entry.record.benchmark, entry.name) for entry, _, _ in distinct.values())
    contested = {name for (_, name), count in claims.items() if count > 1}
    owners: dict[str, Path] = {}
    named: dict[tuple[str, str], Entry] = {}
    for entry, tree, folder in distinct.values():
        name, suffix = entry.name, f" ({tree.label(folder.parent if folder != tree.root else folder)})"
        if name in contested and owners.setdefault(name, folder.parent) != folder.parent:
            name += suffix
        while (entry.record.benchmark, name) in named:
            name += suffix
        named[entry.record.benchmark, name] = replace(entry, name=name)
    return list(named.values())
