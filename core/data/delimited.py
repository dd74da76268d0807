"""CSV and TSV text as a grid of cells, which all stay text."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from threading import Lock
from typing import TextIO

from audioeval import limits
from audioeval.data.grids import HEADER_SEARCH_ROWS, Grid, header_likeness
from audioeval.metrics.rules.errors import InputError

_DELIMITERS = ",\t;"
_LONGEST_HEADER = 100_000
_cell_limit_lock = Lock()


def read_delimited(path: Path, file: TextIO, known: set[str]) -> Grid:
    """The delimiter is the one that splits a row near the top into the most `known` column names."""
    with _long_cells():
        candidates = [
            (cells, delimiter)
            for line in islice(_lines(file), HEADER_SEARCH_ROWS)
            for delimiter in _DELIMITERS
            for cells in csv.reader([line[:_LONGEST_HEADER]], delimiter=delimiter, skipinitialspace=True)
        ]
        if not candidates:
            return []
        header, delimiter = max(candidates, key=lambda candidate: header_likeness(candidate[0], known))
        return _read_grid(path, file, delimiter, max(len(header), 1), has_quoting=True)


def _read_grid(path: Path, file: TextIO, delimiter: str, width: int, has_quoting: bool) -> Grid:
    quotechar = '"' if has_quoting else None
    # Unless it is strict, the reader lets a stray quotation mark swallow the rows up to the next.
    rows = csv.reader(_lines(file), delimiter=delimiter, quotechar=quotechar, skipinitialspace=True, strict=True)
    grid: list[list[str]] = []
    try:
        # This many rows are past the limits, wherever the header is.
        for cells in islice(rows, min(limits.MOST_ROWS, limits.MOST_CELLS // width) + HEADER_SEARCH_ROWS + 1):
            grid.append(cells)
            if len(cells) > width:
                raise InputError(
                    f"{path}, row {len(grid)}, has {len(cells)} cells, but the header has {width}. "
                    f"Put quotation marks around cells that contain {delimiter!r}."
                )
    except csv.Error as error:
        if has_quoting and delimiter == "\t":  # Plain TSV has no quoting, so there the marks are part of the text.
            return _read_grid(path, file, delimiter, width, has_quoting=False)
        problem = (
            f"a cell longer than the limit of {limits.MOST_CELL_CHARACTERS:,} characters"
            if "field limit" in str(error)
            else "text after a closing one"
        )
        raise InputError(
            f"{path}, row {len(grid) + 1}, has a quotation mark that is never closed, or {problem}. "
            'Write "" for a quotation mark inside a quoted cell.'
        ) from None
    return grid


def _lines(file: TextIO) -> Iterator[str]:
    """From the start, and without the NULs that fixed-width exports pad their cells with."""
    file.seek(0)
    return (line.replace("\0", "") for line in file)


@contextmanager
def _long_cells() -> Iterator[None]:
    """The csv module's limit on a cell is shorter than a long response, and is one setting for the whole process."""
    with _cell_limit_lock:
        usual = csv.field_size_limit(limits.MOST_CELL_CHARACTERS)
        try:
            yield
        finally:
            csv.field_size_limit(usual)
