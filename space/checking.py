"""Checking a submission against its benchmark's data. All that it says of that data is only a claim."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from audioeval.benchmark import Benchmark, DataRecord, fingerprint
from audioeval.custom import CUSTOM
from audioeval.items import Item, Row
from audioeval.metrics.rules.errors import InputError
from audioeval.option_order import movable_count, shuffled
from audioeval.registry import find_benchmark, get_benchmark, get_subset
from audioeval.space.library import AnswerKey, facts_digest
from audioeval.submissions.record import RunRecord
from audioeval.submissions.store import Submission

MOST_NAME_CHARACTERS = 200


@dataclass(frozen=True)
class Checked:
    """A submission whose record tells the truth about its data, with its rows in order of id.

    Submissions with one `data_digest` answer the same questions. `doubt` says why this one could not be checked.
    """

    submission: Submission
    data_digest: str
    doubt: str | None = None


def check_names(record: RunRecord) -> None:
    """Refuse a record unless its benchmark is a declared one with its own rules, or passes for none."""
    for field in ("model", "benchmark"):
        name = getattr(record, field)
        if not name.strip() or len(name) > MOST_NAME_CHARACTERS:
            raise InputError(f"Its {field} needs a name of 1 to {MOST_NAME_CHARACTERS} characters.")
    if len(record.signature()) > 10 * MOST_NAME_CHARACTERS:
        raise InputError(f"Its settings make a signature of more than {10 * MOST_NAME_CHARACTERS:,} characters.")
    rules, colon, subset = record.benchmark.partition(":")
    if record.rules == CUSTOM.name and not find_benchmark(rules):
        return
    if record.rules != rules:
        raise InputError(f"It claims to be {record.benchmark!r}, but asks for the rules of {record.rules!r:.80}.")
    others = list(get_benchmark(rules).subsets)[1:]
    if colon and subset not in others:
        raise InputError(f"It claims to be {record.benchmark!r}, but the subsets that may be named are {others}.")


def check(submission: Submission, key: AnswerKey | None) -> Checked:
    """Refuse rows that contradict `key`. Without a key that covers them, they stand for data of their own."""
    record, rows = submission.record, sorted(submission.rows, key=lambda row: row.id)
    check_names(record)
    if not rows:
        raise InputError("It has no rows.")
    benchmark = CUSTOM if record.rules == CUSTOM.name else get_benchmark(record.rules)
    is_covered = key is not None and all(row.id in key.rows for row in rows)
    if benchmark is CUSTOM and not is_covered and len(rows) >= record.data.size:
        # A push takes local paths out of a user's own ids, which the claimed fingerprint was taken with.
        record = replace(record, data=replace(record.data, fingerprint=fingerprint(_as_published(rows, record))))
    submission = replace(submission, record=record, rows=rows)
    if key is None:
        return _unchecked(submission, benchmark, "The board does not have the benchmark's data.")
    # A user's table has no list of releases, so any other fingerprint may be an honest edit of it.
    is_release = record.data.fingerprint in benchmark.versions or benchmark is CUSTOM
    if is_release and record.data.fingerprint != key.data.fingerprint:
        return _unchecked(submission, benchmark, "The board's copy of the benchmark is of another release.")
    anchored = [_anchored(row, key.rows[row.id], record.settings.shuffle) for row in rows if row.id in key.rows]
    if is_covered:
        return Checked(replace(submission, rows=anchored, record=_truthful(record, key.data, len(rows))), key.digest)
    if key.data.size < key.data.expected or key.data.excluded:
        return _unchecked(submission, benchmark, "The board has only a part of the benchmark's data.")
    unknown = [row.id for row in rows if row.id not in key.rows]
    raise InputError(f"{len(unknown):,} of its ids are not in {record.benchmark}, such as {unknown[0]!r:.80}.")


def anchored_control(control: Submission, main: Submission) -> Submission | None:
    """The control's responses to the main run's questions, or None if it lacks any: those could be the easy ones."""
    answers = {row.id: row for row in control.rows if not row.failed}
    asked = [row for row in main.rows if not row.failed]
    if not all(row.id in answers for row in asked):
        return None
    own = ("response", "error", "details")
    rows = [replace(row, **{name: getattr(answers[row.id], name) for name in own}) for row in asked]
    return replace(control, rows=rows, record=replace(main.record, settings=control.record.settings))


def _anchored(row: Row, true: Row, shuffle: bool) -> Row:
    """The response with the benchmark's own facts, so that forged kinds, groups, meta and clips move nothing."""
    choices = _shuffled(row.id, true.choices) if shuffle else true.choices
    for name, claimed, fact in (
        ("reference", row.reference, true.reference),
        ("question", row.question, true.question),
        ("options", row.choices, choices),
    ):
        if claimed != fact:
            raise InputError(
                f"Item {row.id!r:.80} has the {name} {claimed!r:.120}, which is not what the benchmark's data has."
            )
    return replace(row, clip=true.clip, kind=true.kind, groups=true.groups, meta=true.meta)


def _unchecked(submission: Submission, benchmark: Benchmark, doubt: str) -> Checked:
    record, claim = submission.record, submission.record.data
    rows = _as_published(submission.rows, record)
    if len(rows) >= claim.size and fingerprint(rows) != claim.fingerprint:
        raise InputError(f"Its rows do not have the data fingerprint that it claims, {claim.fingerprint!r:.40}.")
    subset = "all" if benchmark is CUSTOM else get_subset(benchmark, record.benchmark.partition(":")[2])
    data = replace(
        claim,
        size=max(claim.size, len(rows)),
        expected=_expected(claim, benchmark, subset),
        version=benchmark.versions.get(claim.fingerprint),
        # Only a user's own task chooses its metric.
        scoring=claim.scoring if benchmark is CUSTOM else benchmark.scoring and benchmark.scoring(subset),
    )
    return Checked(replace(submission, record=_truthful(record, data, len(rows))), facts_digest(rows, data), doubt)


def _expected(claim: DataRecord, benchmark: Benchmark, subset: str) -> int:
    """The size of a full copy. A claim to leave out published rows is believed only as far as a loader would go."""
    published = benchmark.subsets[subset]
    if published is None:
        return claim.expected
    excluded = sum(claim.excluded.values())
    is_plausible = claim.fingerprint in benchmark.versions if benchmark.versions else excluded <= published // 20
    return published - excluded if is_plausible else published


def _truthful(record: RunRecord, data: DataRecord, row_count: int) -> RunRecord:
    return replace(record, data=data, limit=record.limit if record.limit and row_count < data.size else None)


def _shuffled(item_id: str, choices: Sequence[str]) -> tuple[str, ...]:
    return shuffled(Item(item_id, (), "", None, "choice", tuple(choices))).choices if choices else ()


def _as_published(rows: list[Row], record: RunRecord) -> list[Row]:
    """With their options back in the published order, which the fingerprint is taken in."""
    return [_unshuffled(row) for row in rows] if record.settings.shuffle else rows


def _unshuffled(row: Row) -> Row:
    movable = movable_count(row.choices)
    origins = _shuffled(row.id, [f"{index:03}" for index in range(movable)])
    published = [choice for _, choice in sorted(zip(origins, row.choices, strict=False))]
    return replace(row, choices=(*published, *row.choices[movable:]))
