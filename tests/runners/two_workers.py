"""What each of two launched processes does for `test_processes.py`, in a folder that holds pitches.jsonl."""

import json
import os
import sys
from pathlib import Path

import psutil
import torch
import transformers

from audioeval import InputError
from audioeval.runners import BenchmarkCallback, run
from support.benchmarks import ScriptedModel
from support.files import read_jsonl, write_jsonl

TABLE = "pitches.jsonl"


def refusal(model, table=TABLE, **settings):
    try:
        run(model, table, limit=4, **settings)
    except InputError as error:
        return str(error)
    return None


def files_opened_by_further_runs():
    before = psutil.Process().num_fds()
    for _ in range(3):
        refusal(ScriptedModel(), out="again")
    return psutil.Process().num_fds() - before


def scores_from_a_callback(folder, rank):
    model = transformers.Qwen2AudioForConditionalGeneration.from_pretrained(folder)
    model.statistics = torch.nn.BatchNorm1d(2)  # As in Granite Speech, each process keeps those of its own batches.
    model.statistics.running_mean += rank
    arguments = transformers.TrainingArguments("tuned", use_cpu=True, ddp_backend="gloo", disable_tqdm=True)
    trainer = transformers.Trainer(
        model, arguments, processing_class=transformers.AutoProcessor.from_pretrained(folder)
    )
    metrics = {}
    callback = BenchmarkCallback(trainer, TABLE, limit=4, max_new_tokens=2)
    callback.on_evaluate(arguments, trainer.state, trainer.control, metrics=metrics)
    return list(metrics)


def main(folder, rank):
    device = f"cuda:{rank}"
    own_table = write_jsonl(Path(f"{rank}.jsonl"), read_jsonl(Path(TABLE))[rank:])
    Path(str(rank)).mkdir()
    seen = {
        "other weights": refusal(ScriptedModel(revision=str(rank))),
        "other data": refusal(ScriptedModel(), own_table.rename(f"{rank}/{TABLE}")),
        "other folder": refusal(ScriptedModel(), out=f"out-{rank}"),
        "own device": refusal(lambda *_: device),
        "opened files": files_opened_by_further_runs(),
        "callback": scores_from_a_callback(folder, rank),
    }
    Path(f"seen-{rank}.json").write_text(json.dumps(seen))


if __name__ == "__main__":
    main(sys.argv[1], int(os.environ["RANK"]))
