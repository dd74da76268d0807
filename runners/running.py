"""`run`: a model on benchmarks, from arguments to results."""

import gc
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Literal, overload

from audioeval.benchmark import LoadedBenchmark
from audioeval.grading import make_judging
from audioeval.loading import PathLike, load_benchmarks
from audioeval.metrics.rules.errors import InputError
from audioeval.publishing.pushing import open_dataset, push_results
from audioeval.results import Results, Throughput
from audioeval.runners.backend import Backend, ModelOptions
from audioeval.runners.filling import fill
from audioeval.runners.finishing import score_plan
from audioeval.runners.judges import open_judge
from audioeval.runners.models import is_live, open_backend
from audioeval.runners.naming import model_name
from audioeval.runners.options import RunOptions, split_options
from audioeval.runners.planning import Plan, main_record, options_for, plan_backbone, plan_run, refuse_unsupported
from audioeval.runners.previewing import Preview, preview
from audioeval.runners.workers import Workers
from audioeval.submissions.record import RunRecord

Benchmarks = PathLike | Iterable[PathLike]


@overload
def run(model: Any, benchmarks: Benchmarks, *, dry_run: Literal[False] = False, **settings: Any) -> Results: ...
@overload
def run(model: Any, benchmarks: Benchmarks, *, dry_run: Literal[True], **settings: Any) -> list[Preview]: ...
def run(model: Any, benchmarks: Benchmarks, *, dry_run: bool = False, **settings: Any) -> Results | list[Preview]:
    """Run a model on one benchmark or several, save the submissions under `out`, and score them.

    `model` is a model string, a transformers model with its `processor`, a function, or a back end or its class.
    `settings` are the flags of `audioeval run` as keywords. The same call resumes an unfinished run. Under a launcher
    such as `torchrun`, every process must make the call, and the first one gets the results.
    """
    options, model_options = split_options(settings)
    with ExitStack() as stack:
        if is_live(model):
            from audioeval.runners.backends.live import keeping_random_state

            stack.enter_context(keeping_random_state())
        # Everything that can be refused is checked before any weights load.
        loaded = load_benchmarks(benchmarks, options.data, options.columns)
        return (preview if dry_run else _run)(model, loaded, options, model_options)


def _run(model: Any, loaded: list[LoadedBenchmark], options: RunOptions, model_options: ModelOptions) -> Results:
    judging = make_judging(
        open_judge(options.judge, options.judge_base_url or model_options.base_url), options.judge_all
    )
    if options.push is not None:
        gated = [each.benchmark.name for each in loaded if each.benchmark.gated]
        open_dataset(options.push, gated, public=options.public, pr=options.pr)
    workers = Workers(alone=not options.distributed)
    finished = _answer_all(model, loaded, options, model_options, workers)
    if options.backbone:
        gc.collect()
    if not workers.leads:
        return Results()
    results = Results(score_plan(plan, throughput, judging) for plan, throughput in finished)
    if options.push is not None:
        push_results(results, options.push, public=options.public, pr=options.pr)
    return results


def _answer_all(
    model: Any,
    benchmarks: list[LoadedBenchmark],
    options: RunOptions,
    model_options: ModelOptions,
    workers: Workers,
) -> list[tuple[Plan, Throughput | None]]:
    """Fill every folder, and return each benchmark's main plan with its throughput."""
    out = Path(options.out).expanduser()
    # A protocol may cut long clips on some benchmarks only, and the model is then opened once for each way.
    ways = [options_for(loaded, options, model_options) for loaded in benchmarks]
    backends = {way.long_audio: open_backend(model, way) for way in {way.long_audio: way for way in ways}.values()}
    refuse_unsupported(backends[ways[0].long_audio], options)
    identities = {long_audio: backend.identity() for long_audio, backend in backends.items()}
    name = options.name or model_name(model, model_options, identities[ways[0].long_audio])
    pairs = [
        (loaded, main_record(loaded, name, identities[way.long_audio], options, way))
        for loaded, way in zip(benchmarks, ways, strict=True)
    ]
    plans = [
        plan_run(loaded, record, out, control) for loaded, record in pairs for control in (None, *options.controls)
    ]
    backbone_plans = _backbone_plans(pairs, options, model_options.base_url)
    progress = options.progress if workers.leads else None
    throughputs = {}
    for long_audio in list(backends):
        for plan in (plan for plan in plans if plan.record.settings.long_audio == long_audio):
            throughputs[plan.folder] = fill(plan, backends[long_audio], workers, progress)
        del backends[long_audio]
        gc.collect()  # The next model, or a local judge, needs the memory that this one had.
    for plan, backbone in backbone_plans:
        fill(plan, backbone, workers, progress)
    return [(plan, throughputs[plan.folder]) for plan in plans if plan.record.settings.control is None]


def _backbone_plans(
    pairs: list[tuple[LoadedBenchmark, RunRecord]], options: RunOptions, base_url: str | None
) -> list[tuple[Plan, Backend]]:
    """The text-only runs, each with the one model that answers them."""
    if not options.backbone:
        return []
    backbone = open_backend(options.backbone, ModelOptions(base_url=base_url))
    refuse_unsupported(backbone, options)
    in_text = [(loaded, record) for loaded, record in pairs if loaded.benchmark.backbone_subset]
    if not in_text:
        raise InputError("--backbone needs a benchmark with a text-only form, such as speech_ifeval.")
    return [(plan_backbone(*pair, backbone.identity(), options), backbone) for pair in in_text]
