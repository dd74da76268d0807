"""A table of anyone's making, or a JSON object that holds one."""

from collections.abc import Collection
from pathlib import Path

from audioeval.data.cells import column_key
from audioeval.data.tables import Table, table_suffix
from audioeval.importing.log import Log


def read(path: Path, table: Table, headers: Collection[str]) -> Log:
    """Also takes `{ID: RESPONSE}` and `{ID: {COLUMN: VALUE}}`, which have none of `headers` among their keys."""
    entries = table.records[0]
    is_one_object = table_suffix(path) == ".json" and len(table.records) == 1
    if not is_one_object or set(map(column_key, headers)).intersection(map(column_key, entries)):
        return Log(table=table)
    records = [
        {"id": key, **(value if isinstance(value, dict) else {"response": value})} for key, value in entries.items()
    ]
    return Log(table=Table.of(table.name, records))
