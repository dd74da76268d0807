"""MMAU's and MMAR's submissions: the benchmark's question file with the response added to each row."""

from pathlib import Path

from audioeval.data.tables import Table, table_suffix
from audioeval.importing.log import Log
from audioeval.metrics.rules.errors import InputError

_SHARED_KEYS = {"id", "question", "choices", "category", "sub-category"}


def read(path: Path, table: Table) -> Log | None:
    first, columns = table.records[0], set(table.columns)
    if not columns >= _SHARED_KEYS:
        return None
    if {"audio_path", "modality", "answer_prediction"} <= columns:
        return Log(table=table, tool="MMAR", benchmark="mmar", is_question_file="answer" in columns)
    if not {"audio_id", "task", "difficulty"} <= columns:
        return None
    # The authors' file has the options as a list, and lmms-eval's copy as a JSON string.
    has_spelt_options = table_suffix(path) == ".json" and isinstance(first.get("choices"), str)
    if has_spelt_options and not columns & {"answer", "model_output"}:
        raise InputError(
            f"{path} is lmms-eval's submission, whose predictions are parsed or picked at random. "
            "Give its _samples_ file, which has the raw responses."
        )
    withheld = first.get("split") == "test"
    benchmark = "mmau:test" if withheld else "mmau"
    return Log(table=table, tool="MMAU", benchmark=benchmark, is_question_file=withheld or "answer" in columns)
