"""Reading a table of people's verdicts, which has a row for each person on each item."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import fmean

from audioeval.data.cells import cell_option, cell_text, column_key
from audioeval.data.tables import read_table
from audioeval.grading.by_judge import NONE_CHOSEN
from audioeval.items import Row
from audioeval.metrics.rules.errors import InputError
from audioeval.metrics.rules.judging.rating import SCALE

Verdict = str | float | bool
Settled = tuple[dict[str, Verdict], int]  # The verdicts by id, and the number of items that have no majority.

_COLUMNS = ("id", "label")
_PASSES = dict.fromkeys(("yes", "true", "correct", "right", "1"), True) | dict.fromkeys(
    ("no", "false", "incorrect", "wrong", "0"), False
)
_PREFERENCES = {"a": "A", "a is better": "A", "b": "B", "b is better": "B"} | dict.fromkeys(
    ("tie", "equal", "both are equal"), "tie"
)


def read_labels(path: Path, rows: Mapping[str, Row], judged: Mapping[str, Verdict]) -> Settled:
    """People's verdicts on the items in `judged`, each read as the same kind of verdict as the judge's."""

    def read(row: Row, label: str) -> Verdict | None:
        verdict = judged.get(row.id)
        if isinstance(verdict, bool):
            return _look_up(label, _PASSES, "yes or no")
        if isinstance(verdict, str):
            names_none = label.casefold() in ("none", NONE_CHOSEN) and label not in row.choices
            return NONE_CHOSEN if names_none else cell_option(label, row.choices)
        return None if verdict is None else _rating(label)

    return _settled(path, rows, read)


def read_preferences(path: Path, rows: Mapping[str, Row], models: Sequence[str]) -> Settled:
    """Which of two models' responses people prefer, written as "A", "B", "tie" or the model's name."""
    names = {model.casefold(): side for model, side in zip(models, "AB", strict=True) if models.count(model) == 1}
    return _settled(path, rows, lambda _, label: _look_up(label, names | _PREFERENCES, "A, B, tie or a model's name"))


def _settled(path: Path, rows: Mapping[str, Row], read: Callable[[Row, str], Verdict | None]) -> Settled:
    """Each item's mean rating, or else the label that most of its people gave. An empty label is passed over."""
    table = read_table(path, _COLUMNS)
    columns = {column_key(name): name for name in table.columns}
    id_column, label_column = (columns.get(name, name) for name in _COLUMNS)
    votes = defaultdict(list)
    for index, record in enumerate(table.require(id_column, label_column).records):
        try:
            item_id, label = cell_text(record.get(id_column)), cell_text(record.get(label_column))
            if item_id not in rows:
                raise InputError(f"the submission has no id {item_id!r:.80}. Its ids look like {next(iter(rows))!r}")
            if label and (verdict := read(rows[item_id], label)) is not None:
                votes[item_id].append(verdict)
        except InputError as error:
            raise InputError(f"{table.where(index)}: {error}.") from None
    settled: dict[str, Verdict] = {}
    for item_id, cast in votes.items():
        [(commonest, count)] = Counter(cast).most_common(1)
        if isinstance(commonest, float):
            settled[item_id] = fmean(map(float, cast))
        elif 2 * count > len(cast):
            settled[item_id] = commonest
    return settled, len(votes) - len(settled)


def _look_up(label: str, known: Mapping[str, Verdict], expected: str) -> Verdict:
    if label.casefold() not in known:
        raise InputError(f"the label {label!r:.60} is not {expected}")
    return known[label.casefold()]


def _rating(label: str) -> float:
    if not label.replace(".", "", 1).isdecimal() or not SCALE[0] <= float(label) <= SCALE[1]:
        raise InputError(f"the label {label!r:.60} is not a rating from 1 to 10. For preferences, give two submissions")
    return float(label)
