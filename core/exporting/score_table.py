"""Results laid out as a paper has them: a row for each model and a column for each benchmark."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count, product
from string import ascii_lowercase
from typing import Any

from audioeval.comparing import primary_fields
from audioeval.figures import figure
from audioeval.graded import grade
from audioeval.registry import SUITES
from audioeval.results import Result, Score
from audioeval.scoring import summarise
from audioeval.submissions.finding import read_controls
from audioeval.submissions.record import RunRecord, with_variant
from audioeval.submissions.store import Submission

Column = tuple[str, str]  # A benchmark and the name of a score.
Signature = tuple[tuple[str, object], ...]


@dataclass(frozen=True)
class Run:
    record: RunRecord
    result: Result
    needs_judge: bool  # For its primary score, whether or not it has had one.

    @classmethod
    def of(cls, submission: Submission) -> "Run":
        """Scored afresh from the responses and verdicts."""
        graded = grade(submission, None, read_controls(submission))
        result = summarise(graded)
        result.pop("folder", None)
        return cls(submission.record, result, graded.grades.needs_judge)

    @property
    def name(self) -> str:
        return with_variant(self.record.model, self.record.variant)

    @property
    def score(self) -> Score | None:
        return self.result["scores"].get(self.result["primary"])


@dataclass(frozen=True)
class Cell:
    """`mark` is the letter of the footnote on a signature unlike the column's usual one."""

    run: Run
    best: bool
    mark: str


@dataclass(frozen=True)
class ScoreTable:
    """`footnotes` are by letter."""

    columns: list[Column]
    rows: dict[str, list[Cell | None]]
    footnotes: dict[str, str]

    @property
    def cells(self) -> list[Cell]:
        return [cell for row in self.rows.values() for cell in row if cell]


def score_table(runs: Sequence[Run]) -> ScoreTable:
    rows = _rows(_without_doubles(runs))
    columns = _in_order({column for row in rows.values() for column in row})
    letters: dict[str, str] = {}
    cells = [
        _column_cells({name: row[column] for name, row in rows.items() if column in row}, letters) for column in columns
    ]
    models = sorted(rows, key=lambda name: (name.casefold(), name))
    laid_out = {name: [column.get(name) for column in cells] for name in models}
    return ScoreTable(columns, laid_out, {letter: text for text, letter in letters.items()})


def figures(score: Score) -> tuple[str, str, str]:
    """The value and the interval's ends: a rate as a percentage to one decimal, and any other score to two."""
    value, low, high = (figure(end, "scale" not in score) for end in (score["value"], score["low"], score["high"]))
    return value, low, high


def _in_order(columns: set[Column]) -> list[Column]:
    """A suite's benchmarks stand as in its paper, and any others by name."""
    names = {benchmark for benchmark, _ in columns}
    order = next((suite for suite in SUITES.values() if names <= set(suite)), tuple(sorted(names)))
    return sorted(columns, key=lambda column: (order.index(column[0]), column[1]))


def _rows(runs: Sequence[Run]) -> dict[str, dict[Column, Run]]:
    """Where two runs want one cell, their name gets numbered rows, each of which keeps to one model's weights."""
    # The authors' score has a column of its own, and so needs no row of its own.
    places = [(_with_settings(run, protocol=None).name, (run.record.benchmark, run.result["primary"])) for run in runs]
    contested = {name for (name, _), claims in Counter(places).items() if claims > 1}
    rows: dict[str, dict[Column, Run]] = defaultdict(dict)
    for run, (name, column) in zip(runs, places, strict=True):
        for number in count(1):
            row = rows[name if number == 1 else f"{name} ({number})"]
            is_same_model = all(other.record.model_identity == run.record.model_identity for other in row.values())
            if column not in row and (is_same_model or name not in contested):
                row[column] = run
                break
    return rows


def _without_doubles(runs: Sequence[Run]) -> list[Run]:
    """A profile adds nothing to a table that has the ordinary run on as many items."""
    sizes = {run.record.folder: run.result["n"] for run in runs if not run.record.settings.profile}
    return [
        run
        for run in runs
        if not run.record.settings.profile
        or sizes.get(_with_settings(run, profile=False).record.folder, -1) < run.result["n"]
    ]


def _with_settings(run: Run, **settings: Any) -> Run:
    return replace(run, record=replace(run.record, settings=replace(run.record.settings, **settings)))


def _column_cells(runs: dict[str, Run], letters: dict[str, str]) -> dict[str, Cell]:
    """Only complete results under the column's commonest signature compete. `letters` gains the footnotes' texts."""
    signatures = {name: _signature(run) for name, run in runs.items()}
    complete = [name for name, run in runs.items() if run.result["complete"]]
    usual = Counter(signatures[name] for name in complete or runs).most_common(1)[0][0]
    rivals = {
        name: float(figures(score)[0]) for name in complete if signatures[name] == usual and (score := runs[name].score)
    }
    best = max(rivals.values()) if len(rivals) > 1 else None
    cells = {}
    for name, run in runs.items():
        unlike = _difference(dict(signatures[name]), dict(usual))
        mark = unlike and letters.setdefault(f"Not comparable within its column: {unlike}.", _letter(letters))
        cells[name] = Cell(run, name in rivals and rivals[name] == best, mark)
    return cells


def _signature(run: Run) -> Signature:
    """Without a limit, which the mark of a partial result shows."""
    return tuple(field for field in primary_fields(run.record, run.needs_judge).items() if field[0] != "limit")


def _difference(own: dict[str, object], usual: dict[str, object]) -> str:
    return "; ".join(
        f"{name} is {own.get(name, 'not set')}, against {usual.get(name, 'not set')}"
        for name in own | usual
        if own.get(name) != usual.get(name)
    )


def _letter(taken: dict[str, str]) -> str:
    """The next of a to z, aa, ab and so on."""
    used = set(taken.values())
    words = ("".join(word) for length in count(1) for word in product(ascii_lowercase, repeat=length))
    return next(word for word in words if word not in used)
