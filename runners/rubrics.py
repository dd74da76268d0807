"""`rubric`: generated audio against its description, from arguments to ranked candidates."""

import gc
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from audioeval.benchmark import LoadedBenchmark
from audioeval.data.tables import SUFFIXES, table_stem, table_suffix
from audioeval.items import Row
from audioeval.loading import PathLike
from audioeval.metrics.rules.errors import InputError
from audioeval.rubrics import files
from audioeval.rubrics.asking import as_benchmark
from audioeval.rubrics.files import SavedRubric
from audioeval.rubrics.prompts import Candidate, file_candidates, table_candidates
from audioeval.rubrics.ranking import Ranked, rank_candidates
from audioeval.runners.backend import Backend, ModelOptions
from audioeval.runners.filling import fill
from audioeval.runners.judges import open_judge
from audioeval.runners.naming import open_named
from audioeval.runners.options import ASKING_SETTINGS, RunOptions, refuse_others, split_options
from audioeval.runners.planning import main_record, plan_run, refuse_unsupported
from audioeval.runners.workers import Workers
from audioeval.submissions import store

# Hidden, so that `score`, `push` and the board never take these responses for a benchmark's.
ANSWERS = ".answers"
_SETTINGS = (*ASKING_SETTINGS, "base_url", "backend", "batch_size", "memory_gb", "method")


def rubric(
    model: PathLike | Backend,
    audio: PathLike | Iterable[PathLike],
    text: str | None = None,
    *,
    rubric: PathLike | None = None,
    out: PathLike = "rubrics",
    **settings: Any,
) -> list[Ranked]:
    """Score and rank `audio` files against the description `text`, or the candidates in a table against its own.

    It gives an entry for each description. Their rubrics come from the file or folder `rubric`, or else from `out`,
    where `judge` writes those that are missing. `settings` are the other flags of `audioeval rubric` as keywords.
    """
    refuse_others("rubric", settings, _SETTINGS)
    options, model_options = split_options(settings)
    folder = Path(out).expanduser()
    given = [] if rubric is None else files.read_rubrics(Path(rubric).expanduser())
    label, prompts = _prompts(audio, text, given, options)
    backend, name = open_named(model, model_options)
    refuse_unsupported(backend, options)
    if given:
        rubrics = files.given_rubrics(list(prompts), given)
    else:
        rubrics = _saved_or_written(list(prompts), folder, options, model_options)
        gc.collect()  # The audio model needs the memory that a local judge had.
    asked = (
        (candidate, question)
        for description, saved in rubrics.items()
        for candidate in prompts[description]
        for question in saved.rubric.questions
    )
    rows = _answer(backend, options.name or name, as_benchmark(label, asked), folder, options, model_options)
    return [rank_candidates(each, candidates, rubrics.get(each), rows) for each, candidates in prompts.items()]


def _prompts(
    audio: PathLike | Iterable[PathLike], text: str | None, given: list[SavedRubric], options: RunOptions
) -> tuple[str, dict[str, list[Candidate]]]:
    """A name for the answers' folder, and each description's candidates."""
    paths = [os.fspath(path) for path in ([audio] if isinstance(audio, str | os.PathLike) else audio)]
    if tables := [Path(path).expanduser() for path in paths if table_suffix(Path(path)) in SUFFIXES]:
        if len(paths) > 1 or text is not None:
            raise InputError(f"{tables[0]} is a table, with its own descriptions. Give it alone, and without --text.")
        return table_stem(tables[0]), table_candidates(tables[0], options.columns)
    candidates = file_candidates(paths)
    if text is None and len(given) == 1:
        text = given[0].rubric.text or given[0].path.name
    if not (text := store.storable(text or "").strip()):
        raise InputError("Say what the audio should be with --text, or give --rubric a file of one rubric.")
    return files.short_name(text), {text: candidates}


def _saved_or_written(
    texts: list[str], folder: Path, options: RunOptions, model_options: ModelOptions
) -> dict[str, SavedRubric]:
    rubrics = files.saved_rubrics(texts, folder)
    if not (missing := [text for text in texts if text not in rubrics]):
        return rubrics
    judge = open_judge(options.judge, options.judge_base_url or model_options.base_url)
    if judge is None:
        raise InputError(f"There is no rubric yet for {missing[0]!r:.80}. Give --judge to write one, or --rubric FILE.")
    if rubrics := rubrics | files.write_rubrics(missing, folder, judge):
        return rubrics
    raise InputError(
        f"The judge wrote no valid rubric for {missing[0]!r:.80}. Give a larger model as --judge, or write one for "
        '--rubric FILE, as in {"questions": ["Does a dog bark?"]}.'
    )


def _answer(
    backend: Backend, name: str, loaded: LoadedBenchmark, out: Path, options: RunOptions, model_options: ModelOptions
) -> dict[str, Row]:
    plan = plan_run(loaded, main_record(loaded, name, backend.identity(), options, model_options), out / ANSWERS)
    fill(plan, backend, Workers(alone=True), options.progress)
    return {row.id: row for row in store.read_submission(plan.folder).rows}
