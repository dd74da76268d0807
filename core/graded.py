"""A submission with its rows graded, which is what scores, comparisons and item listings all start from."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from audioeval.benchmark import Scoring
from audioeval.custom import CUSTOM
from audioeval.grading import Grades, Judging, Mark
from audioeval.items import Row
from audioeval.loading import answer_fault
from audioeval.metrics.rules.bootstrap import Codes, clip_codes
from audioeval.metrics.rules.errors import InputError
from audioeval.metrics.rules.judging.judge import Judge
from audioeval.metrics.rules.tally import Tally
from audioeval.registry import get_benchmark, get_subset
from audioeval.repeat_scores import mean_grades
from audioeval.submissions.record import RunRecord
from audioeval.submissions.repeats import by_repeat
from audioeval.submissions.store import PREDICTIONS, UNNAMED_JUDGE, Submission, merge_verdicts
from audioeval.tasks.metrics import grade_with_metric
from audioeval.tasks.module_scores import grade_with_module
from audioeval.tasks.modules import opened_module


@dataclass
class Graded:
    """`controls` are the same model's control runs on the same items, by name.

    With repeats, `grades` has their mean scores, and `repeats` has each one's own grades.
    """

    submission: Submission
    grades: Grades
    controls: dict[str, "Graded"] = field(default_factory=dict)
    repeats: Sequence[Grades] = ()

    @property
    def record(self) -> RunRecord:
        return self.submission.record

    @property
    def rows(self) -> list[Row]:
        return self.submission.rows

    @property
    def primary(self) -> Tally | None:
        return self.grades.tallies.get(self.grades.primary)

    @property
    def awaits_judge(self) -> bool:
        """A rotation is scored by rule, whatever its run's primary score takes."""
        return self.grades.needs_judge and self.record.judge is None and self.record.settings.control != "rotate"

    @cached_property
    def clips(self) -> Codes:
        return clip_codes([row.clip for row in self.rows])


def grade(submission: Submission, judging: Judging | None = None, controls: Iterable[Submission] = ()) -> Graded:
    """Grade with `judging`, or else with the verdicts that the submission holds. New verdicts are added to it."""
    if not submission.rows or any(row.reference is None for row in submission.rows):
        return Graded(submission, Grades("accuracy", {}, [Mark() for _ in submission.rows]))
    _refuse_edited(submission)
    scoring = _true_scoring(submission.record)
    submission, *controls = (_with_scoring(run, scoring) for run in (submission, *controls))
    graded = _replayed(submission) if judging is None else _judged(submission, judging)
    graded.controls = {
        str(control.record.settings.control): _graded_control(control, graded, judging) for control in controls
    }
    return graded


def with_judge(submission: Submission, judge: str | None, judge_all: bool = False) -> Submission:
    """The submission as it is scored by one of the judges whose verdicts it holds, or by none."""
    return replace(submission, record=replace(submission.record, judge=judge, judge_all=judge_all))


def _refuse_edited(submission: Submission) -> None:
    """Rows from a folder may have been edited since their items were checked."""
    for row in submission.rows if submission.folder else ():
        if fault := answer_fault(row):
            raise InputError(f"{submission.folder}, item {row.id!r:.80}: {fault}. Mend that row of {PREDICTIONS}.")


def _true_scoring(record: RunRecord) -> Scoring | None:
    """A declared benchmark's own, whatever the record claims. A module's has the hash of the code that will run."""
    if record.rules != CUSTOM.name:
        benchmark = get_benchmark(record.rules)
        return benchmark.scoring and benchmark.scoring(get_subset(benchmark, record.benchmark.partition(":")[2]))
    module = record.data.scoring and opened_module(record.data.scoring)
    return module.scoring if module else record.data.scoring


def _with_scoring(submission: Submission, scoring: Scoring | None) -> Submission:
    record = submission.record
    if scoring == record.data.scoring:
        return submission
    return replace(submission, record=replace(record, data=replace(record.data, scoring=scoring)))


def _apply_rules(submission: Submission, judging: Judging | None) -> Graded:
    record = submission.record
    repeats = [_grade_rows(record, rows, judging) for rows in by_repeat(submission.rows, record.settings.repeats)]
    return Graded(submission, mean_grades(repeats), repeats=repeats)


def _grade_rows(record: RunRecord, rows: Sequence[Row], judging: Judging | None) -> Grades:
    if scoring := record.data.scoring:
        return grade_with_module(scoring, rows) if scoring.module else grade_with_metric(scoring, rows, judging)
    benchmark = CUSTOM if record.rules == CUSTOM.name else get_benchmark(record.rules)
    grades = benchmark.grade(rows, judging)
    return benchmark.authors_protocol().scored(grades) if record.settings.protocol else grades


def _replayed(submission: Submission) -> Graded:
    record = submission.record
    stored = record.judge and Judge.replaying(record.judge, submission.verdicts.get(record.judge, {}))
    return _apply_rules(submission, Judging(stored, record.judge_all) if stored else None)


def _judged(submission: Submission, judging: Judging) -> Graded:
    judge = judging.judge
    judge.verdicts.clear()  # They are of the submission before.
    graded = _apply_rules(submission, judging)
    grades = graded.grades
    has_failures = any(mark.judge_failed for mark in grades.marks)
    if not (judge.verdicts or has_failures or grades.needs_judge or "aligned_accuracy" in grades.tallies):
        # A judge that no rule turns to moves no score, so it stays out of the signature.
        return graded
    name = judge.name or UNNAMED_JUDGE
    verdicts = merge_verdicts(submission.verdicts, {name: judge.verdicts})
    submission = with_judge(replace(submission, verdicts=verdicts), name, judging.judge_all)
    may_have_more = has_failures and verdicts[name] != judge.verdicts
    return _replayed(submission) if may_have_more else replace(graded, submission=submission)


def _graded_control(control: Submission, main: Graded, judging: Judging | None) -> Graded:
    """A control counts only through its primary score. If that takes a judge, it must be the main run's."""
    if not main.grades.needs_judge or control.record.settings.control == "rotate":
        return grade(control)
    if judging is not None:
        return grade(control, judging)
    judge = main.record.judge
    has_seen = judge in (control.record.judge, *control.verdicts)
    return grade(with_judge(control, judge if has_seen else None, main.record.judge_all))


def group_positions(rows: Iterable[Row]) -> dict[str, dict[str, Codes]]:
    """For each grouping column and each of its values, the positions of the rows that have it."""
    positions: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for position, row in enumerate(rows):
        for column, value in row.groups.items():
            positions[column][value].append(position)
    return {
        column: {value: np.array(groups[value]) for value in sorted(groups)} for column, groups in positions.items()
    }


def shared_positions(runs: Sequence[Graded]) -> list[Codes]:
    """Where each run has the items that all of them answered and that no judge failed on, in one order.

    Items that are scored together share `meta["unit"]`, and are left out together.
    """
    places = [
        {
            row.id: position
            for position, (row, mark) in enumerate(zip(run.rows, run.grades.marks, strict=True))
            if not row.failed and not (mark.judge_failed and run.grades.needs_judge)
        }
        for run in runs
    ]
    shared = [item_id for item_id in places[0] if all(item_id in own for own in places[1:])]
    if any(len(run.rows) > len(shared) for run in runs):
        held = set(shared)
        broken = {row.meta["unit"] for run in runs for row in run.rows if row.id not in held and "unit" in row.meta}
        shared = [item_id for item_id in shared if runs[0].rows[places[0][item_id]].meta.get("unit") not in broken]
    return [np.array([own[item_id] for item_id in shared], dtype=np.intp) for own in places]
