"""The raw response in each row of a file, and the prompt that it answers."""

from typing import Any

from audioeval.data.cells import cell_text
from audioeval.data.records import RecordReader
from audioeval.limits import response_fault
from audioeval.metrics.rules.errors import InputError
from audioeval.submissions.store import storable


def responses_by_id(reader: RecordReader, ids: list[str]) -> dict[str, str | None]:
    """None is a failed item. A repeated row or a retry is harmless, but two responses to one id are not."""
    responses: dict[str, str | None] = {}
    for index, (item_id, response) in enumerate(zip(ids, _responses(reader), strict=True)):
        if (earlier := responses.get(item_id)) is None:
            responses[item_id] = response
        elif response not in (None, earlier):
            first = reader.table.numbers[ids.index(item_id)]
            raise InputError(
                f"{reader.table.where(index)}: the id {item_id!r:.100} already has another response, in row {first}. "
                "Keep one of them, or name the column that tells items apart with --column id=NAME."
            )
    return responses


def prompts_by_id(reader: RecordReader, ids: list[str]) -> dict[str, str]:
    if (column := reader.table.column_named("prompt")) is None:
        return {}
    prompts = (record.get(column) for record in reader.table.records)
    return {item_id: cell_text(prompt) for item_id, prompt in zip(ids, prompts, strict=True) if isinstance(prompt, str)}


def _responses(reader: RecordReader) -> list[str | None]:
    responses = reader.column("response", _raw)
    if (column := reader.table.column_named("error")) is None:
        return responses
    # A CSV cannot hold null, so there a failed item is an empty response beside an error.
    return [
        None if response == "" and record.get(column) else response
        for response, record in zip(responses, reader.table.records, strict=True)
    ]


def _raw(cell: Any) -> str | None:
    if isinstance(cell, list) and len(cell) == 1:
        cell = cell[0]
    if cell is None or cell != cell:  # pandas writes a missing value as NaN.
        return None
    if not isinstance(cell, str):
        return cell_text(cell)
    if fault := response_fault(cell):
        raise InputError(fault)
    return cell if cell.isascii() else storable(cell)
