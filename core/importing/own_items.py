"""The items of a file that holds its own references."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from string import ascii_uppercase

from audioeval.benchmark import Benchmark, LoadedBenchmark
from audioeval.data.cells import column_key
from audioeval.data.columns import TRANSCRIPT_NAMES, Columns
from audioeval.data.kinds import are_transcripts, is_short, yes_or_no
from audioeval.data.records import RecordReader
from audioeval.data.source import Source
from audioeval.data.tables import Table
from audioeval.items import Item, Kind
from audioeval.loading import describe_data, item_faults, refuse_faults
from audioeval.metrics.rules.errors import InputError

_OPTION_LETTERS = tuple(ascii_uppercase[:10])
_FEWEST_LETTERS = 4


def read_items(reader: RecordReader, label: str, benchmark: Benchmark, subset: str) -> LoadedBenchmark:
    source = Source(subset)
    return _checked(reader.items(source.faults), source, label, benchmark)


def load_items(path: Path, label: str, benchmark: Benchmark, subset: str) -> LoadedBenchmark:
    """Those of a question file, from the benchmark's own loader, which knows its groups and its known faults."""
    source = Source(subset, path)
    return _checked(benchmark.load(source), source, label, benchmark)


def _checked(loaded: Iterable[Item], source: Source, label: str, benchmark: Benchmark) -> LoadedBenchmark:
    items: list[Item] = []
    first: dict[str, Item] = {}
    for item in loaded:
        if (earlier := first.setdefault(item.id, item)) is item or _asks(earlier) != _asks(item):
            items.append(item)
    refuse_faults(source.faults + item_faults(label, items))
    return LoadedBenchmark(label, benchmark, items, describe_data(benchmark, source, items))


def _asks(item: Item) -> tuple[object, ...]:
    return item.clips, item.question, item.choices, item.reference


def without_questions(table: Table, columns: Columns, kind: Kind | None) -> tuple[Table, Columns, Kind | None]:
    """Settle the kind of a table that has only references to go by. If they are letters, so are its options."""
    roles = columns.roles
    if columns.options or roles.keys() & {"question", "choices", "kind"} or "answer" not in roles:
        return table, columns, kind
    answers = [_text(record.get(roles["answer"])) for record in table.records]
    if kind in (None, "choice") and set(answers) <= set(_OPTION_LETTERS):
        letters = list(_OPTION_LETTERS[: max(_OPTION_LETTERS.index(max(answers)) + 1, _FEWEST_LETTERS)])
        lettered = replace(table, records=[record | {"choices": letters} for record in table.records])
        return lettered, replace(columns, roles=roles | {"choices": "choices"}), "choice"
    return table, columns, kind or _evident_kind(table, roles.get("response"), answers)


def _evident_kind(table: Table, response_column: str | None, answers: list[str]) -> Kind | None:
    """None leaves it to each row, which is then a yes/no question or has a short answer."""
    if column_key(response_column) in TRANSCRIPT_NAMES:
        return "transcription"
    if all(yes_or_no(answer) or is_short(answer) for answer in set(answers)):
        return None
    responses = [_text(record.get(response_column or "")) for record in table.records]
    if are_transcripts(list(zip(answers, responses, strict=True))):
        return "transcription"
    raise InputError(
        f"{table.name} has no questions, and its references could be transcripts or free answers. "
        "Pass --kind transcription, --kind short_answer, or --kind open with a --judge."
    )


def _text(cell: object) -> str:
    return "" if cell is None else str(cell).strip()
