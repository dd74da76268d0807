"""Scoring a model at each of a `Trainer`'s evaluations."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from accelerate.utils import broadcast, broadcast_object_list
from transformers import Trainer, TrainerCallback, TrainerControl, TrainerState, TrainingArguments

from audioeval.loading import PathLike
from audioeval.metrics.rules.errors import InputError
from audioeval.results import Results, has_failures
from audioeval.runners.running import run

logger = logging.getLogger(__name__)


class BenchmarkCallback(TrainerCallback):
    """Runs `benchmarks` at each evaluation, and logs their scores as `eval_BENCHMARK/SCORE`.

    `settings` are those of `run`. The processor is the trainer's `processing_class` unless one is given. `results`
    holds each evaluation's by step, in the first process.
    """

    def __init__(self, trainer: Trainer, benchmarks: PathLike | Iterable[PathLike], **settings: Any) -> None:
        if trainer.is_fsdp_enabled or getattr(trainer.accelerator.state.deepspeed_plugin, "zero_stage", 0) == 3:
            raise InputError("No process holds the whole model under FSDP or ZeRO-3. Run its saved checkpoints.")
        self.results: dict[int, Results] = {}
        self._trainer = trainer
        self._benchmarks = (
            list(benchmarks) if isinstance(benchmarks, Iterable) and not isinstance(benchmarks, str) else benchmarks
        )
        self._out = Path(settings.pop("out", None) or Path(trainer.args.output_dir or ".", "audioeval"))
        self._settings = {"processor": trainer.processing_class, **settings}
        # A wrong name or setting shows now, and not hours into training.
        run(self._model, self._benchmarks, dry_run=True, **self._settings)

    @property
    def _model(self) -> Any:
        return self._trainer.accelerator.unwrap_model(self._trainer.model, keep_torch_compile=False)

    def on_evaluate(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **given: Any) -> None:
        # Each process has its own batch-norm statistics, and the first one's are those that a checkpoint gets.
        norms = [module for module in self._model.modules() if getattr(module, "track_running_stats", False)]
        broadcast([buffer for norm in norms for buffer in norm.buffers()])
        out = self._out / f"step-{state.global_step}"
        self.results[state.global_step] = results = run(self._model, self._benchmarks, out=out, **self._settings)
        for result in filter(has_failures, results):
            logger.warning("%s at step %d: %s", result["benchmark"], state.global_step, " ".join(result["notes"]))
        # Every process must agree on which checkpoint is the best.
        [scores] = broadcast_object_list([{f"eval_{name}": value for name, value in results.to_flat_dict().items()}])
        # The trainer has already logged its own metrics, but has yet to look in them for `metric_for_best_model`.
        given["metrics"].update(scores)
        self._trainer.log(scores)
