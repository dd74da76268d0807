"""The leaderboard's tables, in one form that the page draws and the CSV writes."""

import csv
import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from audioeval.exporting.text import spreadsheet_text
from audioeval.figures import figure
from audioeval.results import Score
from audioeval.space.ranking import Rank
from audioeval.space.tags import Tag


@dataclass(frozen=True)
class Column:
    """`chance` is what guessing scores."""

    key: str
    title: str
    note: str = ""
    help: str = ""
    chance: float | None = None
    has_best: bool = True


@dataclass(frozen=True)
class Cell:
    """A cell with a `tag` does not count: it is never the best, and sorts last."""

    value: float
    low: float | None = None
    high: float | None = None
    is_rate: bool = True
    signed: bool = False
    tag: Tag | None = None

    @classmethod
    def of(cls, score: Score | None, tag: Tag | None = None) -> "Cell | None":
        return score and cls(score["value"], score["low"], score["high"], "scale" not in score, "p_value" in score, tag)

    @property
    def figures(self) -> list[str]:
        """The value and the ends of its interval."""
        return ["" if x is None else figure(x, self.is_rate, self.signed) for x in (self.value, self.low, self.high)]


@dataclass(frozen=True)
class Line:
    name: str
    rank: Rank | None
    cells: dict[str, Cell | None]
    tags: list[Tag] = field(default_factory=list)
    signature: str = ""


@dataclass(frozen=True)
class Section:
    """Lines that were ranked together, or not at all. `best` has the values to mark, whatever a filter hides."""

    title: str
    note: str
    lines: list[Line]
    best: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Table:
    """The first column is the one that ranks."""

    columns: list[Column]
    sections: list[Section]

    def only(self, keep: Callable[[Line], bool]) -> "Table":
        sections = (replace(section, lines=list(filter(keep, section.lines))) for section in self.sections)
        return replace(self, sections=[section for section in sections if section.lines])

    def sorted(self, key: str, descending: bool) -> "Table":
        """Each section by a column, or by "model". Empty cells go last either way."""

        def by_cell(line: Line) -> tuple[bool, bool, float]:
            cell = line.cells.get(key)
            value = 0.0 if cell is None else -cell.value if descending else cell.value
            return cell is None, cell is not None and cell.tag is not None, value

        def in_order(lines: list[Line]) -> list[Line]:
            if key == "model":
                return sorted(lines, key=lambda line: line.name.casefold(), reverse=descending)
            return sorted(lines, key=by_cell)

        return replace(self, sections=[replace(section, lines=in_order(section.lines)) for section in self.sections])

    def to_csv(self) -> str:
        file = io.StringIO()
        writer = csv.writer(file)
        titles = [f"{column.title}{end}" for column in self.columns for end in ("", " low", " high")]
        header = ["section", "rank", "best rank", "worst rank", "model", *titles, "notes", "signature"]
        writer.writerow(map(spreadsheet_text, header))
        writer.writerows(self._csv_row(section, line) for section in self.sections for line in section.lines)
        return file.getvalue()

    def _csv_row(self, section: Section, line: Line) -> list[object]:
        figures, notes = [], [tag.text for tag in line.tags]
        for column in self.columns:
            cell = line.cells.get(column.key)
            figures += [text.removeprefix("+") for text in cell.figures] if cell else ["", "", ""]
            notes += [f"{column.title}: {cell.tag.text}"] if cell and cell.tag else []
        ranks = (line.rank.place, line.rank.best, line.rank.worst) if line.rank else ("", "", "")
        title, name, note, signature = map(
            spreadsheet_text, (section.title, line.name, "; ".join(notes), line.signature)
        )
        return [title, *ranks, name, *figures, note, signature]


def best_values(columns: Sequence[Column], lines: Sequence[Line]) -> dict[str, float]:
    """Each column's highest value that counts, unless all are alike."""
    bests = {}
    for column in columns:
        values = {cell.value for line in lines if (cell := line.cells.get(column.key)) and not cell.tag}
        if column.has_best and len(values) > 1:
            bests[column.key] = max(values)
    return bests
