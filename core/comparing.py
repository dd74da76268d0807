"""`compare`: which runs meet, and whether they are alike enough to."""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import chain

from audioeval.collector import collector_paused
from audioeval.custom import CUSTOM
from audioeval.differences import Comparison, Entrant, Ranking, compare_two, rank
from audioeval.graded import Graded, grade
from audioeval.loading import ColumnNames, PathLike
from audioeval.metrics.rules.errors import InputError
from audioeval.opening import open_submissions
from audioeval.submissions.record import RunRecord, with_variant

logger = logging.getLogger(__name__)

# These describe the system under test, as its weights do, so they may differ between its two sides.
_MODEL_FIELDS = ("method", "control")
_JUDGE_FIELDS = ("judge", "judge_all")


@collector_paused()
def compare(
    *paths: PathLike,
    benchmark: str | None = None,
    data: PathLike | None = None,
    columns: ColumnNames | None = None,
    ignore: Collection[str] = (),
) -> list[Comparison | Ranking]:
    """Compare the models in `paths` on each benchmark that at least two of them ran: the first minus the second.

    More than two give a ranking. Unlike signatures are refused, except in the fields that `ignore` names.
    """
    by_benchmark: dict[str, list[Entrant]] = defaultdict(list)
    for path in paths:
        for submission in open_submissions(path, benchmark, data, columns=columns):
            rivals = by_benchmark[submission.record.benchmark]
            name = with_variant(submission.record.model, submission.record.variant)
            is_taken = any(rival.name == name for rival in rivals)
            rivals.append(Entrant(f"{name} ({path})" if is_taken else name, grade(submission)))
    shared = _of_several(by_benchmark.values())
    if not shared:
        raise InputError(
            f"There is nothing to compare: no benchmark has two submissions. Found one each of {list(by_benchmark)}."
            + " Say what a file answers with --benchmark." * (CUSTOM.name in by_benchmark)
        )
    contests = _contests(shared)
    for first, *others in contests:
        for other in others:
            refuse_unlike(first, other, ignore)
    entries = [compare_two(*entrants) if len(entrants) == 2 else rank(entrants) for entrants in contests]
    for entrant in chain(*shared):
        if entrant not in chain(*contests):
            logger.warning("Left out: %s", entrant.lack or f"{entrant.name} has no like run on {entrant.benchmark}.")
    return entries


def _contests(shared: list[list[Entrant]]) -> list[list[Entrant]]:
    """Ordinary runs, the authors' protocol and profiles lie side by side in a tree, and each meets its own kind.

    A run with no such rival, or with no score yet, must not hold up the rest. It stays in only if nothing else is left,
    so that it is compared after all, or refused with the reason.
    """
    by_kind = defaultdict(list)
    for entrant in chain(*shared):
        settings = entrant.graded.record.settings
        by_kind[entrant.benchmark, settings.protocol, settings.profile].append(entrant)
    contests = _of_several(by_kind.values()) or shared
    return _of_several([entrant for entrant in entrants if not entrant.lack] for entrants in contests) or contests


def _of_several(lists: Iterable[list[Entrant]]) -> list[list[Entrant]]:
    return [entrants for entrants in lists if len(entrants) > 1]


def primary_fields(record: RunRecord, needs_judge: bool) -> dict[str, object]:
    """What two primary scores must share. A judge that only adds other scores is no part of that."""
    left_out = _MODEL_FIELDS if needs_judge else (*_MODEL_FIELDS, *_JUDGE_FIELDS)
    return {name: value for name, value in record.signature_fields().items() if name not in left_out}


def refuse_unlike(a: Entrant, b: Entrant, ignore: Collection[str] = ()) -> None:
    def fields(graded: Graded) -> dict[str, object]:
        named = primary_fields(graded.record, graded.grades.needs_judge)
        return {name: value for name, value in named.items() if name not in ignore}

    def refusal(problems: dict[str, str]) -> InputError:
        found = ", ".join(f"`{field}` ({problem})" for field, problem in problems.items())
        flags = " ".join(f"--ignore {field}" for field in problems)
        return InputError(
            f"{a.name} and {b.name} differ in {found} on {a.benchmark}. "
            f"Run them alike, or pass {flags} if that is what you are comparing."
        )

    if len({entrant.graded.record.settings.protocol for entrant in (a, b)}) > 1:
        raise InputError(
            f"Only one of {a.name} and {b.name} has the authors' score as its primary. "
            "Run both with --protocol authors, or neither."
        )
    ours, theirs = fields(a.graded), fields(b.graded)
    if unlike := [field for field in ours | theirs if ours.get(field) != theirs.get(field)]:
        raise refusal(
            {field: f"{ours.get(field, 'not set')} against {theirs.get(field, 'not set')}" for field in unlike}
        )
    # A published benchmark's copies can encode one clip differently, but nothing else vouches for a user's audio.
    if (
        a.graded.record.rules == CUSTOM.name
        and "audio" not in ignore
        and a.graded.record.settings.control == b.graded.record.settings.control
    ):
        hashes = {row.id: row.audio_hash for row in b.graded.rows if row.audio_hash}
        for row in a.graded.rows:
            if row.audio_hash and hashes.get(row.id, row.audio_hash) != row.audio_hash:
                raise refusal({"audio": f"item {row.id!r} had other audio"})
