"""`profile`: vanilla and each method on the same items, from arguments to entries."""

import gc
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from audioeval.graded import Graded, grade
from audioeval.grading import make_judging
from audioeval.loading import PathLike, load_benchmark
from audioeval.metrics.rules.errors import InputError
from audioeval.opening import open_submissions
from audioeval.runners.answering import audio_hash, stand_in
from audioeval.runners.backend import Backend, ModelOptions, render
from audioeval.runners.finishing import score_plan
from audioeval.runners.judges import open_judge
from audioeval.runners.naming import open_named
from audioeval.runners.options import ASKING_SETTINGS, Progress, refuse_others, split_options
from audioeval.runners.planning import Plan, main_record, make_trials, options_for, refuse_unsupported
from audioeval.runners.profiling.plot import check_plot, save_plot
from audioeval.runners.profiling.saving import holds_earlier_profile, saving
from audioeval.runners.profiling.summary import VANILLA, Profile, summarise_profile
from audioeval.submissions import store
from audioeval.submissions.record import RunRecord

PLOT = "profile.png"
_SETTINGS = (*ASKING_SETTINGS, "data", "out", "limit", "shuffle", "protocol", "judge_all")


def profile(
    model: PathLike | Backend,
    benchmark: PathLike,
    method: str | Iterable[str] | None = None,
    *,
    plot: PathLike | None = None,
    **settings: Any,
) -> list[Profile]:
    """Time vanilla and each `method` (NAME:RATIO) on one benchmark, and save their submissions and a plot under `out`.

    `settings` are the other flags of `audioeval profile` as keywords. Every item is answered afresh.
    """
    refuse_others("profile", settings, _SETTINGS)
    options, model_options = split_options(settings)
    plot_path = None if plot is None else Path(plot).expanduser()
    check_plot(plot_path)
    loaded = load_benchmark(benchmark, options.data, options.columns)
    judging = make_judging(open_judge(options.judge, options.judge_base_url), options.judge_all)
    model_options = options_for(loaded, options, model_options)
    backend, name = _open(model, model_options)
    refuse_unsupported(backend, options)
    plain = main_record(loaded, options.name or name, backend.identity(), options, model_options)
    trials = make_trials(loaded, plain.settings, plain.limit)
    render(backend, stand_in(trials[0], plain.settings))  # It refuses what the model cannot be asked.
    records = [_timed_record(plain, each) for each in (None, *_spellings(method))]
    out = Path(options.out).expanduser()
    plans = [Plan(out / record.folder, record, trials, {trial.item.id for trial in trials}) for record in records]
    for plan in plans:
        holds_earlier_profile(plan)
    _time_all(backend, plans, options.progress)
    del backend
    gc.collect()  # A local judge needs the memory that the model had.
    for plan in plans:
        score_plan(plan, None, judging)
    runs = [grade(store.read_submission(plan.folder)) for plan in plans]
    profiles = [summarise_profile(run, runs[0]) for run in runs]
    save_plot(profiles, plot_path or plans[0].folder / PLOT)
    return profiles


def saved_profiles(*paths: PathLike, plot: PathLike | None = None) -> list[Profile]:
    """The entries of the profiles saved in `paths`, each beside the first vanilla one of its model and benchmark."""
    plot_path = None if plot is None else Path(plot).expanduser()
    studies: dict[tuple[str, str, str | None], list[Graded]] = defaultdict(list)
    for path in paths:
        for submission in open_submissions(path):
            if (record := submission.record).settings.profile:
                studies[record.model, record.benchmark, record.settings.protocol].append(grade(submission))
    if not studies:
        raise InputError(f"There is no profile in {', '.join(map(str, paths))}. An ordinary run has no timings.")
    profiles = []
    for (model, benchmark, _), runs in studies.items():
        runs.sort(key=lambda run: run.record.settings.method is not None)
        if runs[0].record.settings.method is not None:
            raise InputError(f"There is no vanilla profile of {model} on {benchmark}. Give its folder too.")
        profiles += [summarise_profile(run, runs[0]) for run in runs]
    if plot_path is not None:
        if len(studies) > 1:
            raise InputError("A plot shows one model on one benchmark. Give only those profiles' folders.")
        check_plot(plot_path)
        save_plot(profiles, plot_path)
    return profiles


def _open(model: PathLike | Backend, options: ModelOptions) -> tuple[Backend, str]:
    backend, name = open_named(model, options)
    # Asking the class loads no weights.
    if not hasattr(type(backend), "checkpoint"):
        raise InputError(
            f"profile times a transformers language model in the engine, and {name} is not one. "
            "`audioeval run` shows any model's throughput."
        )
    return backend, name


def _spellings(methods: str | Iterable[str] | None) -> list[str]:
    from audioeval.runners.compression import parse_method

    given = [methods] if isinstance(methods, str) else methods or ()
    return list(dict.fromkeys(str(parse_method(method)) for method in given if method != VANILLA))


def _timed_record(plain: RunRecord, method: str | None) -> RunRecord:
    settings = replace(plain.settings, method=method, profile=True)
    return replace(plain, settings=settings, model_identity=plain.model_identity | {"method": method})


def _time_all(backend: Any, plans: Sequence[Plan], progress: Progress | None) -> None:
    """Every method answers an item before any gets the next, so that a machine's drift falls on all alike."""
    from audioeval.runners.backends.pretrained import evaluating
    from audioeval.runners.profiling.timing import TimedEngine

    trials, settings = plans[0].trials, plans[0].record.settings
    with evaluating(backend.checkpoint.model), ExitStack() as stack:
        engines = [TimedEngine(backend, plan.record.settings.method) for plan in plans]
        plans = [
            replace(plan, record=replace(plan.record, runtime=engine.runtime()))
            for plan, engine in zip(plans, engines, strict=True)
        ]
        for plan in plans:
            holds_earlier_profile(plan)
        turns = [(engine, stack.enter_context(saving(plan))) for engine, plan in zip(engines, plans, strict=True)]
        is_warm = False
        for done, trial in enumerate(trials):
            if progress:
                progress(plans[0].label, done, len(trials))
            audio_hash(trial.clips)  # Whoever goes first must not pay for a download or a cold disk.
            if not is_warm:
                warm_ups = [engine.time(trial, settings) for engine in engines]
                is_warm = not all(row.failed for row in warm_ups)
            first = done % len(turns)
            for engine, save in turns[first:] + turns[:first]:
                save(engine.time(trial, settings))
        if progress:
            progress(plans[0].label, len(trials), len(trials))
