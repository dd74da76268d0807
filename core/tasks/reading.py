"""From a task's keys to its items."""

import re
from collections.abc import Callable
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import Any

from audioeval.custom import local_clip
from audioeval.data.cells import cell_text
from audioeval.data.columns import Columns
from audioeval.data.files import Files
from audioeval.data.records import RecordReader
from audioeval.data.source import Source
from audioeval.data.splits import read_card, read_tables, split_files, with_named_clips
from audioeval.data.tables import Record, Table, read_table
from audioeval.items import Clip, Item, Kind
from audioeval.metrics.rules.errors import InputError
from audioeval.tasks.class_labels import ClassNames, names_in_dataset, names_in_parquet, with_class_names
from audioeval.tasks.metrics import METRICS, REFERENCE_COUNT
from audioeval.tasks.spec import Subset

_FIELD = re.compile(r"\{([^\W\d][\w.-]*)\}")


def read_items(keys: Subset, path: Path, source: Source) -> list[Item]:
    """The sound rows' items, for the task file at `path`. Each other row adds a fault to `source`."""
    named = [*_listed(list(keys.columns.model_dump().values())), *keys.groups]
    table, classes, find_clip = _from_table(keys, path, named) if keys.table else _from_dataset(keys, source)
    if missing := [column for column in named if column not in table.columns]:
        raise InputError(
            f"{table.name} lacks the columns {missing}. It has {table.columns!r:.400}. "
            f"Name them under `columns` or `groups` in {path}."
        )
    table = with_class_names(table, classes)
    labels = classes.get(keys.columns.answer) or _distinct_answers(table, keys.columns.answer)
    values = {"subset": source.subset, "labels": ", ".join(labels), **keys.values}
    _check_question(keys, table, values, path)
    made = _made_cells(keys, values, labels)
    reader = RecordReader(table, _roles(keys, made), find_clip, _kind(keys))
    # All the cells come first, since the way that the other rows answer decides what one answer means.
    sound = []
    for index, record in enumerate(table.records):
        try:
            record |= {_made(role): make(record) for role, make in made.items()}
            sound.append(index)
        except InputError as error:
            source.faults.append(str(reader.fault(index, error)))
    items = []
    for index in sound:
        try:
            item = reader.item(index)
        except InputError as error:
            source.faults.append(str(error))
            continue
        if "answer" in made and isinstance(answers := table.records[index].get(keys.columns.answer), list):
            item = replace(item, meta=item.meta | {REFERENCE_COUNT: len(answers)})
        items.append(item)
    return items


def _from_table(keys: Subset, path: Path, named: list[str]) -> tuple[Table, ClassNames, Callable[[str], Clip]]:
    file = path.parent / Path(keys.table or "").expanduser()
    table = with_named_clips(read_table(file, named))
    return table, names_in_parquet(file), partial(local_clip, file.parent.absolute())


def _from_dataset(keys: Subset, source: Source) -> tuple[Table, ClassNames, Callable[[str], Clip]]:
    files = source.open(keys.dataset or "", keys.revision)
    card = read_card(files)
    names = _table_names(keys, files, card)
    table = read_tables(files, names)
    return table, names_in_dataset(files.path(names[0]), card, keys.config), files.clip


def _table_names(keys: Subset, files: Files, card: dict[str, Any]) -> list[str]:
    if keys.files:
        if names := [name for name in files.sizes if fnmatchcase(name, keys.files)]:
            return names
        raise InputError(f"{files.label} has no {keys.files}. It must be in the layout of {keys.dataset}.")
    names = split_files(files, keys.split, keys.config)
    if keys.config not in (None, "default") and not card.get("configs") and keys.config not in names[0].split("/"):
        raise InputError(f"{files.label} has no config {keys.config!r}. Check it, or give the tables' path as `files`.")
    return names


def _distinct_answers(table: Table, column: str) -> list[str]:
    cells = (record.get(column) for record in table.records)
    return sorted({cell_text(cell) for cell in cells if isinstance(cell, str | int | float)} - {""})


def _check_question(keys: Subset, table: Table, values: dict[str, str], path: Path) -> None:
    for field in set(_FIELD.findall(keys.question or "")) - set(values):
        if field == keys.columns.answer:
            raise InputError(f"{path}: `question` uses {{{field}}}, which is the answer.")
        if field not in table.columns:
            raise InputError(
                f"{path}: `question` uses {{{field}}}, which is none of {[*values, *table.columns]!r:.400}."
            )


def _made_cells(keys: Subset, values: dict[str, str], labels: list[str]) -> dict[str, Callable[[Record], Any]]:
    """For each role that no column holds as it is, what makes its cell from a record."""
    columns, made = keys.columns, dict[str, Callable[[Record], Any]]()
    if isinstance(columns.audio, list):
        made["audio"] = lambda record: _listed([record.get(column) for column in columns.audio])
    if columns.id == columns.audio:
        made["id"] = lambda record: getattr(cell := record.get(str(columns.id)), "name", cell)
    if keys.question is not None:
        made["question"] = partial(_question, keys.question, values)
    if keys.choices is not None:
        made["choices"] = lambda _: labels if keys.choices == "labels" else keys.choices
    if _kind(keys) == "open":
        made["answer"] = lambda record: _references(record.get(columns.answer))
    return made


def _made(role: str) -> str:
    """The name of the column that holds a made cell, which stays clear of the data's own."""
    return f"({role})"


def _roles(keys: Subset, made: dict[str, Any]) -> Columns:
    roles = {role: column for role, column in keys.columns if isinstance(column, str)}
    options = keys.columns.choices if isinstance(keys.columns.choices, list) else []
    return Columns(roles | {role: _made(role) for role in made}, options, keys.groups)


def _kind(keys: Subset) -> Kind | None:
    kind = METRICS[keys.metric].kind if keys.metric else "open" if keys.module else None
    takes_options = keys.module or kind == "short_answer"
    return "choice" if takes_options and (keys.choices or keys.columns.choices) else kind


def _question(template: str, values: dict[str, str], record: Record) -> str:
    def filled(field: re.Match[str]) -> str:
        if field[1] in values:
            return values[field[1]]
        cell = record.get(field[1])
        if text := ", ".join(map(cell_text, cell)) if isinstance(cell, list) else cell_text(cell):
            return text
        raise InputError(f"column {field[1]!r}: the cell is empty, but the question uses it")

    return _FIELD.sub(filled, template)


def _references(cell: Any) -> Any:
    """Several references as one text with a line for each, so that the data's fingerprint covers them all."""
    if not isinstance(cell, list):
        return cell
    lines = [" ".join(cell_text(member).split()) for member in cell]
    if "" in lines:
        raise InputError("one of the references is empty")
    return "\n".join(lines)


def _listed(cells: list[Any]) -> list[Any]:
    """The filled cells, with the members of any list among them."""
    return [member for cell in cells for member in (cell if isinstance(cell, list) else [cell]) if member]
