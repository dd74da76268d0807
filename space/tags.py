"""What a reader should know before trusting an entry's score or setting it beside another's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from audioeval.custom import CUSTOM
from audioeval.publishing.reproducing import default_settings
from audioeval.registry import find_benchmark
from audioeval.space.entries import Entry
from audioeval.submissions.record import RunRecord

# Each look-up lists folders and entry points, and one page can make thousands.
_find_benchmark = lru_cache(maxsize=256)(find_benchmark)


@dataclass(frozen=True)
class Tag:
    text: str
    reason: str
    is_warning: bool = False


def entry_tags(entry: Entry) -> list[Tag]:
    record, tags = entry.record, []
    if entry.doubt:
        tags.append(Tag("unchecked", entry.doubt, True))
    if not entry.is_rankable:
        tags.append(partial_tag(entry))
    if record.judge:
        tags.append(Tag("self-reported judge", f"The submitter's own verdicts, said to be by {record.judge}.", True))
    if record.settings.prompt_version is None:
        tags.append(Tag("imported", "Made by another tool, so its prompt is not known."))
    elif changed := _own_settings(record):
        tags.append(Tag("own settings", f"It differs from the benchmark's defaults in: {', '.join(changed)}.", True))
    return tags


def partial_tag(entry: Entry) -> Tag:
    return Tag("partial", " ".join(entry.result["notes"]), True)


def unlike_fields(records: Sequence[RunRecord]) -> list[str]:
    signatures = [record.signature_fields() for record in records]
    names = dict.fromkeys(name for fields in signatures for name in fields)
    return [name for name in names if len({fields.get(name) for fields in signatures}) > 1]


def _own_settings(record: RunRecord) -> list[str]:
    """The fields of its signature that a plain run would not have. A method and a protocol show in the name."""
    own, benchmark = record.settings, _find_benchmark(record.rules) or CUSTOM
    plain = replace(default_settings(benchmark, own.protocol), method=own.method, protocol=own.protocol)
    if benchmark is CUSTOM and record.data.scoring:  # A task file has its own defaults for these.
        plain = replace(plain, system=own.system, shuffle=own.shuffle, max_new_tokens=own.max_new_tokens)
    return unlike_fields([record, replace(record, settings=plain)])
