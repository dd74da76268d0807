"""From a BENCHMARK argument to checked items."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

from audioeval.benchmark import Benchmark, DataRecord, LoadedBenchmark, fingerprint
from audioeval.collector import collector_paused
from audioeval.custom import CUSTOM, open_custom
from audioeval.data.source import Source
from audioeval.items import Item, Row
from audioeval.metrics.rules.errors import InputError
from audioeval.prompts import MOST_OPTIONS
from audioeval.registry import benchmark_names, expand_suites, find_benchmark, get_benchmark, get_subset
from audioeval.tasks.finding import task_file

PathLike = str | os.PathLike[str]
ColumnNames = Mapping[str, str]


def load_benchmark(name: PathLike, data: PathLike | None = None, columns: ColumnNames | None = None) -> LoadedBenchmark:
    """Load `NAME`, `NAME:SUBSET`, or the user's own task file, table or Hub dataset. No audio is decoded.

    `data` is a local copy in the benchmark's own layout, or a folder that holds such a copy under the benchmark's
    name. Without it the data comes from the Hub. `columns` maps a role, such as "answer", to a table's own column.
    """
    loaded, faults = load_with_faults(name, data, columns)
    refuse_faults(faults)
    return loaded


def load_benchmarks(
    names: PathLike | Iterable[PathLike], data: PathLike | None = None, columns: ColumnNames | None = None
) -> list[LoadedBenchmark]:
    """Load several benchmarks, and the members of any suite."""
    given = [names] if isinstance(names, str | os.PathLike) else names
    benchmarks = [load_benchmark(name, data, columns) for name in expand_suites(os.fspath(name) for name in given)]
    if not benchmarks:
        raise InputError("Name at least one benchmark. Run `audioeval list` to see them all.")
    for name, count in Counter(benchmark.name for benchmark in benchmarks).items():
        if count > 1:
            raise InputError(f"Two of the benchmarks are named {name!r}, and would share a folder. Rename or drop one.")
    return benchmarks


@collector_paused()
def load_with_faults(
    name: PathLike, data: PathLike | None = None, columns: ColumnNames | None = None
) -> tuple[LoadedBenchmark, list[str]]:
    """The sound items, and a message for each faulty row."""
    label, benchmark, subset = resolve_benchmark(os.fspath(name), columns)
    source = Source(subset) if data is None else _local_source(Path(data).expanduser(), label, benchmark, subset)
    try:
        items = list(benchmark.load(source))
    except InputError:
        if isinstance(source, _MissingCopy) and benchmark.name != CUSTOM.name:
            raise source.error() from None
        raise
    except OSError as error:
        raise InputError(f"Cannot load {label}: {error}.") from error
    _refuse_untyped(label, items)
    faults = source.faults + item_faults(label, items)
    if not items and not faults:
        raise InputError(f"{data or 'The Hub'} has no items of {label}. Check that the copy includes that subset.")
    return LoadedBenchmark(label, benchmark, items, describe_data(benchmark, source, items)), faults


def _refuse_untyped(label: str, items: Sequence[Item]) -> None:
    """A JSON file's numbers reach a loader as numbers, and could not be saved or hashed."""
    for item in items:
        for value in (item.id, item.question, *item.choices, *item.groups.values()):
            if not isinstance(value, str):
                raise InputError(f"{label}, item {item.id!r:.80}: {value!r:.80} is not text. Pass it through str().")
        if not isinstance(item.reference, str | None):
            raise InputError(f"{label}, item {item.id!r:.80}: its answer {item.reference!r:.80} is not text.")


def describe_data(benchmark: Benchmark, source: Source, items: Sequence[Item]) -> DataRecord:
    published = benchmark.subsets[source.subset]
    digest = fingerprint(items)
    return DataRecord(
        fingerprint=digest,
        size=len(items),
        expected=len(items) if published is None else published - source.excluded.total(),
        version=benchmark.versions.get(digest),
        revisions=source.revisions,
        excluded=dict(source.excluded),
        corrected=dict(source.corrected),
        scoring=benchmark.scoring and benchmark.scoring(source.subset),
    )


def resolve_benchmark(name: str, columns: ColumnNames | None = None) -> tuple[str, Benchmark, str]:
    """The label, the benchmark and the subset that a BENCHMARK argument names."""
    base, _, wanted = name.partition(":")
    is_declared = find_benchmark(base) is not None
    if not is_declared and (task := task_file(name)):
        from audioeval.tasks.declaring import declare_task

        benchmark, wanted = declare_task(task[0]), task[1]
        base, benchmark = _own_label(benchmark.name), replace(benchmark, name=CUSTOM.name)
    elif not is_declared and (custom := open_custom(name, columns)):
        return _own_label(custom[0]), custom[1], get_subset(custom[1], "")
    else:
        benchmark = get_benchmark(base)
    subset = get_subset(benchmark, wanted)
    return (base if subset == get_subset(benchmark, "") else f"{base}:{subset}"), benchmark, subset


def trust_task(name: PathLike) -> str:
    """Let the `evaluate` module of a task file score submissions in this process, and give the task's name."""
    label, benchmark, subset = resolve_benchmark(os.fspath(name))
    if benchmark.scoring:
        benchmark.scoring(subset)
    return label


def _own_label(label: str) -> str:
    """A user's data must never pass for the published benchmark of the same name."""
    return f"custom-{label}" if find_benchmark(label) else label


def refuse_faults(faults: Sequence[str]) -> None:
    if faults:
        raise InputError(faults[0] + (f" That is the first of {len(faults):,} faults." if len(faults) > 1 else ""))


class _MissingCopy(Source):
    """`data` is the folder that a root of copies lacks. A benchmark that reads no dataset loads all the same."""

    def open(self, repo: str, revision: str | None = None) -> NoReturn:
        raise self.error()

    def error(self) -> InputError:
        assert self.data is not None
        return InputError(
            f"--data {self.data.parent} has folders for other benchmarks, but no {self.data.name}/. "
            f"Put a copy there, or run {self.data.name} without --data to use the Hub."
        )


def _local_source(data: Path, label: str, benchmark: Benchmark, subset: str) -> Source:
    if not data.exists():
        raise InputError(
            f"--data {data} does not exist. Give a local copy of the benchmark, or leave --data out to use the Hub."
        )
    if benchmark.name == CUSTOM.name and not benchmark.scoring:  # For a table, it is the root of the audio.
        return Source(subset, data)
    folder = data / label.partition(":")[0]
    if folder.is_dir():
        return Source(subset, folder)
    # Searching the whole of such a root could find another benchmark's tables.
    is_root = any((data / other).is_dir() for other in benchmark_names())
    return _MissingCopy(subset, folder) if is_root else Source(subset, data)


def item_faults(label: str, items: Sequence[Item]) -> list[str]:
    ids = Counter(item.id for item in items)
    faults = [
        f"{label} has {count} items with the id {item_id!r}. Ids must be unique."
        for item_id, count in ids.items()
        if count > 1
    ]
    return faults + [f"{label}, item {item.id!r}: {fault}." for item in items if (fault := answer_fault(item))]


def answer_fault(item: Item | Row) -> str | None:
    if item.kind == "choice" and not 2 <= len(item.choices) <= MOST_OPTIONS:
        return f"it has {len(item.choices)} options, but a choice needs 2 to {MOST_OPTIONS}"
    allowed = item.choices if item.kind == "choice" else ("yes", "no") if item.kind == "yes_no" else ()
    if allowed and item.reference is not None and item.reference not in allowed:
        return f"its answer {item.reference!r:.80} is not one of {list(allowed)!r:.200}"
    return None
