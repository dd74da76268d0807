"""Finding a benchmark by name: ours, and those that other packages offer through an entry point."""

import difflib
import importlib
import logging
import pkgutil
from collections.abc import Iterable
from functools import cache
from importlib.metadata import EntryPoint, entry_points

import audioeval.benchmarks
from audioeval.benchmark import Benchmark
from audioeval.metrics.rules.errors import InputError
from audioeval.tasks.shipped import shipped_task, shipped_tasks

logger = logging.getLogger(__name__)

ENTRY_POINT_GROUP = "audioeval.benchmarks"
SUITES = {
    "balsa": ("clotho_aqa", "synonym_hypernym", "mmau", "mmar", "sakura", "audio_hallucination", "speech_ifeval"),
}


def benchmark_names() -> list[str]:
    return sorted({*_own_names(), *shipped_tasks(), *entry_points(group=ENTRY_POINT_GROUP).names})


def find_benchmark(name: str) -> Benchmark | None:
    if name in _own_names():
        return importlib.import_module(f"audioeval.benchmarks.{name}").BENCHMARK
    if name in shipped_tasks():
        return shipped_task(name)
    offers = entry_points(group=ENTRY_POINT_GROUP, name=name)
    if len(offers) > 1:
        raise InputError(f"Several packages offer {name!r}, as {[offer.value for offer in offers]}. Uninstall one.")
    return next(map(_offered_benchmark, offers), None)


def get_benchmark(name: str) -> Benchmark:
    if benchmark := find_benchmark(name):
        return benchmark
    if name in SUITES:
        raise InputError(f"{name} is a suite, where one benchmark is needed. Choose from {', '.join(SUITES[name])}.")
    close = difflib.get_close_matches(name.lower(), [*benchmark_names(), *SUITES], n=1)
    suggestion = f" Closest match: {close[0]!r}." if close else ""
    raise InputError(f"Unknown benchmark {name!r}.{suggestion} Run `audioeval list` to see them all.")


def all_benchmarks() -> list[Benchmark]:
    """In order of name. One that another package fails to give is left out, with a warning."""
    benchmarks = []
    for name in benchmark_names():
        try:
            benchmarks.append(get_benchmark(name))
        except InputError as error:
            logger.warning("Left out: %s", error)
    return benchmarks


def get_subset(benchmark: Benchmark, name: str) -> str:
    """The subset with this name in any case, or the default one for an empty name."""
    for subset in benchmark.subsets:
        if name.casefold() in ("", subset.casefold()):
            return subset
    raise InputError(f"{benchmark.name} has no subset {name!r}. Its subsets: {', '.join(benchmark.subsets)}.")


def expand_suites(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(member for name in names for member in SUITES.get(name, (name,))))


def _offered_benchmark(offer: EntryPoint) -> Benchmark:
    try:
        benchmark = offer.load()
    except Exception as error:  # It is anyone's code, and can fail in any way.
        raise InputError(
            f"Cannot load the benchmark {offer.name!r} from {offer.value} ({type(error).__name__}: {error}). "
            "Repair or uninstall its package."
        ) from error
    if not isinstance(benchmark, Benchmark) or benchmark.name != offer.name:
        raise InputError(f"The entry point {offer.value} must be an audioeval.Benchmark with the name {offer.name!r}.")
    return benchmark


@cache
def _own_names() -> list[str]:
    modules = pkgutil.iter_modules(audioeval.benchmarks.__path__)
    return [module.name for module in modules if not module.name.startswith("_")]
