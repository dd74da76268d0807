"""The names of the classes that a dataset stores as integers."""

import json
from pathlib import Path
from typing import Any

from audioeval.data.tables import Table
from audioeval.metrics.rules.errors import InputError

ClassNames = dict[str, list[str]]


def names_in_parquet(path: Path) -> ClassNames:
    """From the features that `datasets` writes into a Parquet file's schema."""
    import pyarrow.parquet as pq

    if path.suffix.lower() != ".parquet":
        return {}
    stored = (pq.read_schema(path).metadata or {}).get(b"huggingface", b"{}")
    try:
        features = json.loads(stored).get("info", {}).get("features") or {}
        leaves = {column: _member(feature) for column, feature in features.items()}
        return {
            column: list(map(str, leaf["names"]))
            for column, leaf in leaves.items()
            if leaf.get("_type") == "ClassLabel"
        }
    except (ValueError, AttributeError, KeyError, TypeError) as error:
        raise InputError(f"Cannot read the class labels of {path}: its features are damaged.") from error


def names_in_dataset(table: Path, card: dict[str, Any], config: str | None) -> ClassNames:
    """From one of a dataset's tables and from its card, which has the last word, as in `datasets`."""
    return names_in_parquet(table) | _names_in_card(card, config)


def _names_in_card(card: dict[str, Any], config: str | None) -> ClassNames:
    """From the `dataset_info` of a dataset card, for `config` or else the default one."""
    try:
        infos = card.get("dataset_info") or []
        infos = infos if isinstance(infos, list) else [infos]
        defaults = (entry["config_name"] for entry in card.get("configs") or [] if entry.get("default"))
        wanted = config or next(defaults, "default")
        chosen = [
            info for info in infos if info.get("config_name", wanted) == wanted or (len(infos) == 1 and not config)
        ]
        return {
            feature["name"]: _in_order(kind["class_label"]["names"])
            for info in chosen
            for feature in info.get("features") or []
            for kind in (feature.get("dtype"), feature.get("list"), feature.get("sequence"))
            if isinstance(kind, dict) and "class_label" in kind
        }
    except (ValueError, AttributeError, KeyError, TypeError) as error:
        raise InputError("Cannot read the class labels of the dataset card: its `dataset_info` is damaged.") from error


def with_class_names(table: Table, classes: ClassNames) -> Table:
    """`datasets` stores a class as its number, which would pass for the answer itself."""
    for column, names in classes.items():
        records = [record for record in table.records if column in record]
        # Where the names are digits too, such as ratings from 1, a "0" shows that a CSV file holds the numbers.
        is_numbered = "0" not in names and any(record[column] == "0" for record in records)
        numbers = {str(number): number for number in range(len(names)) if is_numbered}
        for record in records:
            cell = record[column]
            record[column] = _class_name(numbers.get(cell, cell) if isinstance(cell, str) else cell, names)
    return table


def _class_name(cell: Any, names: list[str]) -> Any:
    """The name, or the list of names, that a cell stands for. `datasets` writes -1 for a withheld label."""
    if isinstance(cell, list):
        return [_class_name(member, names) for member in cell]
    if isinstance(cell, str) and cell not in names and cell.removeprefix("-").isdecimal() and len(cell) < 10:
        cell = int(cell)  # A CSV file's cells are text.
    if not isinstance(cell, int):
        return cell
    return names[cell] if 0 <= cell < len(names) else None


def _member(feature: Any) -> dict[str, Any]:
    return feature[0] if isinstance(feature, list) else feature.get("feature", feature)


def _in_order(names: Any) -> list[str]:
    return [str(names[key]) for key in sorted(names, key=int)] if isinstance(names, dict) else list(map(str, names))
