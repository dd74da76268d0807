"""An xlsx workbook's table as a grid of the text that the spreadsheet shows."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

import openpyxl

from audioeval import limits
from audioeval.data.grids import HEADER_SEARCH_ROWS, Grid, header_likeness
from audioeval.metrics.rules.errors import InputError


class SheetError:
    """A cell such as #NAME?, which is what a spreadsheet makes of text that starts like a formula."""

    def __init__(self, shown: str) -> None:
        self._shown = shown

    def __repr__(self) -> str:
        return f"the spreadsheet error {self._shown}"


def read_sheet(path: Path, content: bytes, known: set[str]) -> Grid:
    """The visible sheet with the most `known` column names. Dates and errors stay objects, which are not text."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        limits.check_unpacked(path, sum(member.file_size for member in archive.infolist()))
    try:
        with closing(openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)) as book:
            return list(_rows(path, _table_sheet(path, book.worksheets, known)))
    except (LookupError, SyntaxError, TypeError, RuntimeError) as error:
        raise InputError(f"Cannot read {path}: it is damaged, or not an xlsx workbook.") from error


def _table_sheet(path: Path, sheets: list[Any], known: set[str]) -> Any:
    def likeness(sheet: Any) -> tuple[int, bool]:
        top = islice(_rows(path, sheet), HEADER_SEARCH_ROWS)
        return max((header_likeness(cells, known) for cells in top), default=(0, False))

    scores = {sheet: likeness(sheet) for sheet in sheets if sheet.sheet_state == "visible"}
    best = [sheet for sheet, score in scores.items() if score == max(scores.values())]
    if len(best) > 1 and scores[best[0]][0] > 1:
        raise InputError(
            f"In {path}, both sheets {best[0].title!r} and {best[1].title!r} could be the table. Hide or remove one."
        )
    return best[0]


def _rows(path: Path, sheet: Any) -> Iterator[list[Any]]:
    sheet.reset_dimensions()  # The size that a sheet declares can be too small, or vast.
    width = 1
    for number, cells in enumerate(sheet.iter_rows(), start=1):
        width = max(width, len(cells))
        limits.check_rows(path, number, width)
        yield [_shown(cell) for cell in cells]


def _shown(cell: Any) -> Any:
    value = cell.value
    if value is None:
        return ""
    if cell.data_type == "e":
        return SheetError(value)
    if isinstance(value, bool):
        return str(value)
    if not isinstance(value, int | float):
        return value
    # A spreadsheet keeps 15 digits, and stores a typed 50% as 0.5.
    if cell.number_format.endswith("%"):
        return f"{100 * value:.15g}%"
    text = str(value) if isinstance(value, int) else f"{value:.15g}"
    return text.zfill(len(cell.number_format)) if re.fullmatch("0+", cell.number_format) else text
