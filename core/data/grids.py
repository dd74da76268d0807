"""Finding the header and the records in a spreadsheet's grid of cells."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from audioeval import limits
from audioeval.data.cells import column_key
from audioeval.metrics.rules.errors import InputError

HEADER_SEARCH_ROWS = 20
Grid = Sequence[Sequence[Any]]


def header_likeness(cells: Sequence[Any], known: set[str]) -> tuple[int, bool]:
    """Of several rows, the header has the most known names, or else is the first that is more than a title."""
    return len(known.intersection(map(column_key, cells))), sum(bool(str(cell).strip()) for cell in cells) > 1


def grid_records(path: Path, grid: Grid, known: set[str]) -> tuple[list[dict[str, Any]], list[int]]:
    """The rows under the header, and their numbers."""
    if not grid:
        return [], []
    top = max(range(min(len(grid), HEADER_SEARCH_ROWS)), key=lambda row: header_likeness(grid[row], known))
    header = [str(cell).strip() for cell in grid[top]]
    limits.check_rows(path, len(grid) - top - 1, len(header))
    if repeated := [name for name, uses in Counter(header).items() if name and uses > 1]:
        raise InputError(f"{path} has two columns named {repeated[0]!r:.80}. Rename or remove one.")
    records, numbers, empty = [], [], dict.fromkeys(header, "")
    for number, cells in enumerate(grid[top + 1 :], start=top + 2):
        record = empty.copy()
        record.update(zip(header, cells, strict=False))
        record.pop("", None)
        # Files that were joined end to end repeat their header.
        if cells != grid[top] and "".join(map(str, record.values())).strip():
            records.append(record)
            numbers.append(number)
    return records, numbers
