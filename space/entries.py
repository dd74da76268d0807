"""From a submission's folder to an entry of the board, scored as `audioeval score` would."""

import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import xxhash

from audioeval.graded import Graded, grade
from audioeval.metrics.rules.bootstrap import Resampled, resample
from audioeval.metrics.rules.errors import InputError
from audioeval.results import Result, Score, official_score
from audioeval.scoring import summarise
from audioeval.space.checking import MOST_NAME_CHARACTERS, anchored_control, check
from audioeval.space.costs import Costs, costs_of
from audioeval.space.library import AnswerKey
from audioeval.submissions.finding import read_controls
from audioeval.submissions.record import RunRecord, with_variant
from audioeval.submissions.store import read_submission

logger = logging.getLogger(__name__)

MOST_GROUPS = 50  # Of one column. One with more is an id or a note, and no table could show it.
MOST_COLUMNS = 8
_FEW_GROUPS = 10
_GAIN_CONTROLS = ("silence", "swap")


@dataclass(frozen=True)
class Entry:
    """One model on one benchmark. `cache_key` finds its items, and `doubt` says why it is unchecked."""

    name: str
    record: RunRecord
    result: Result
    resampled: Resampled | None
    data_digest: str
    doubt: str | None
    judged: bool
    costs: Costs | None
    responses_digest: str
    cache_key: str = ""

    @property
    def score(self) -> Score | None:
        return self.result["scores"].get(self.result["primary"])

    @property
    def scoring(self) -> tuple[str, str | None]:
        """The primary score's name, and the judge if it takes one."""
        return self.result["primary"], self.record.judge if self.judged else None

    @property
    def footing(self) -> tuple[object, ...]:
        """What entries must share to be ranked together."""
        return self.doubt is None, self.data_digest, self.scoring

    @property
    def identity(self) -> str:
        """Equal for copies of one run, such as a folder and what a push made of it, whose files differ."""
        return repr((self.name, self.result["signature"], self.responses_digest, self.score, self.costs))

    @property
    def is_rankable(self) -> bool:
        return self.result["complete"] and self.resampled is not None

    @property
    def official(self) -> Score | None:
        return official_score(self.result)

    @property
    def main_grouping(self) -> str | None:
        """The first grouping column whose groups fit across a page."""
        return next((column for column, groups in self.result["groups"].items() if len(groups) <= _FEW_GROUPS), None)


@dataclass(frozen=True)
class Refusal:
    """A submission that is not on the board, and why."""

    label: str
    reason: str


def score_folder(folder: Path, answer_key: AnswerKey | None) -> tuple[Entry, Graded]:
    """Check a submission and score it from its responses. `scores.json` is never read."""
    claimed = read_submission(folder)
    checked = check(claimed, answer_key)
    controls = [
        anchored
        for control in read_controls(claimed)
        if control.record.settings.control in _GAIN_CONTROLS
        and (anchored := anchored_control(control, checked.submission))
    ]
    graded = _with_shown_groups(grade(replace(checked.submission, folder=None), controls=controls))
    record = graded.record
    entry = Entry(
        name=with_variant(record.model, record.variant),
        record=record,
        result=_trimmed(summarise(graded)),
        resampled=None if graded.primary is None else resample(graded.primary, graded.clips),
        data_digest=checked.data_digest,
        doubt=checked.doubt,
        judged=record.judge is not None and graded.grades.needs_judge,
        costs=costs_of(graded.submission),
        responses_digest=xxhash.xxh3_128_hexdigest(ascii([row.response for row in graded.rows]).encode()),
    )
    return entry, graded


@contextmanager
def refusing_faults() -> Iterator[None]:
    """Rules trust their own benchmark's rows, so forged ones can make them fail in any way at all."""
    try:
        yield
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"It cannot be read: {error.strerror}.") from error
    except Exception as error:
        logger.info("A submission could not be scored", exc_info=True)
        raise InputError(f"It is not what its benchmark's rules expect ({type(error).__name__}).") from error


def _with_shown_groups(graded: Graded) -> Graded:
    """Drop the grouping columns that no page shows, since each of their groups would cost a bootstrap."""
    groups = dict.fromkeys(pair for row in graded.rows for pair in row.groups.items())
    sizes = Counter(column for column, _ in groups)
    wordy = {column for column, value in groups if max(len(column), len(value)) > MOST_NAME_CHARACTERS}
    shown = [column for column, size in sizes.items() if size <= MOST_GROUPS and column not in wordy][:MOST_COLUMNS]
    if len(shown) == len(sizes):
        return graded
    rows = [
        replace(row, groups={name: row.groups[name] for name in shown if name in row.groups}) for row in graded.rows
    ]
    return replace(graded, submission=replace(graded.submission, rows=rows))


def _trimmed(result: Result) -> Result:
    """Keep one score for each group: the primary one, or for a group of another kind of question, its own first."""
    result["groups"] = {column: groups for column, groups in result["groups"].items() if len(groups) > 1}
    for groups in result["groups"].values():
        for group in groups.values():
            names = sorted(group["scores"], key=lambda name: name != result["primary"])[:1]
            group["scores"] = {name: group["scores"][name] for name in names}
    return result
