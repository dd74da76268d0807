"""From graded rows to a result: scores with intervals, overall and by group, and all that qualifies them."""

from collections import Counter
from itertools import compress

import numpy as np

from audioeval.controls import control_scores, coverage_notes
from audioeval.figures import counted
from audioeval.graded import Graded, group_positions
from audioeval.items import Row
from audioeval.metrics.rules.bootstrap import Codes, estimate
from audioeval.repeat_scores import spreads
from audioeval.results import GroupResult, Result, as_score
from audioeval.submissions.repeats import later_repeats

_ROUNDING_S = 0.05  # Resampling can shorten a clip by a few samples.


def summarise(graded: Graded) -> Result:
    record, grades = graded.record, graded.grades
    chances = np.array([_chance(row) for row in graded.rows])
    answered = [not row.failed for row in graded.rows]
    has_response = np.array(answered, dtype=bool)

    def part(positions: Codes) -> GroupResult:
        result = GroupResult(n=len(positions), scores={})
        clips = graded.clips[positions]
        # With no response at all, zero would be a score of the failure and not of the model.
        for name, tally in grades.tallies.items() if has_response[positions].any() else ():
            if found := estimate(tally.take(positions), clips):
                result["scores"][name] = as_score(found, tally.scale)
        if len(positions) and not np.isnan(chance := chances[positions].mean()):
            result["chance"] = float(chance)
        return result

    overall = part(np.arange(len(graded.rows)))
    overall["scores"] |= control_scores(graded)
    counts = _counts(graded, answered)
    gaps = _gaps(graded, counts)
    has_primary = grades.primary in overall["scores"]
    is_explained = gaps or (graded.primary is None and grades.notes)
    if not has_primary and not is_explained:
        gaps = [f"There is no {grades.primary}, since its rule can score none of these responses."]
    result = Result(
        model=record.model,
        benchmark=record.benchmark,
        variant=record.variant,
        complete=has_primary and not gaps,
        primary=grades.primary,
        **overall,
        counts=counts,
        steps=dict(Counter([mark.step for mark in compress(grades.marks, answered) if mark.step]).most_common()),
        groups={
            column: {value: part(positions) for value, positions in groups.items()}
            for column, groups in group_positions(graded.rows).items()
        },
        signature=record.signature(),
        needs_judge=any(run.awaits_judge for run in (graded, *graded.controls.values())),
        notes=gaps + _cautions(graded, counts) + coverage_notes(graded) + grades.notes,
    )
    if repeats := spreads(grades):
        result["repeats"] = repeats
    if graded.submission.folder is not None:
        result["folder"] = str(graded.submission.folder)
    return result


def _chance(row: Row) -> float:
    """The chance that a uniformly random option is right, or NaN for a question without options."""
    if row.kind == "choice" and row.choices and row.reference is not None:
        return row.choices.count(row.reference) / len(row.choices)
    return 0.5 if row.kind == "yes_no" else np.nan


def _counts(graded: Graded, answered: list[bool]) -> dict[str, int]:
    record, rows = graded.record, list(compress(graded.rows, answered))
    # These two have an entry for each response, and so several for an item with repeats.
    marks = [mark for grades in graded.repeats or [graded.grades] for mark in compress(grades.marks, answered)]
    endings = [row.finish_reason for row in rows]
    endings += [repeat.get("finish_reason") for row in rows if row.details for repeat in later_repeats(row)]
    counts = {
        "unparsed": sum(mark.unparsed for mark in marks),
        "errors": len(graded.rows) - len(rows),
        "audio_truncated": sum(map(_was_cut, rows)),
        "judge_failures": sum(mark.judge_failed for mark in compress(graded.grades.marks, answered)),
        "missing": max(record.size - len(graded.rows), 0),
        "token_limit": endings.count("length"),
        "disputed": sum(mark.disputed for mark in marks),
    }
    if graded.controls:
        counts["control_errors"] = sum(
            row.failed or (mark.judge_failed and control.grades.needs_judge)
            for control in graded.controls.values()
            for row, mark in zip(control.rows, control.grades.marks, strict=True)
        )
    counts |= {f"excluded_{reason}": count for reason, count in record.data.excluded.items()}
    return counts | {f"corrected_{reason}": count for reason, count in record.data.corrected.items()}


def _was_cut(row: Row) -> bool:
    return row.heard_s is not None and row.duration_s is not None and row.heard_s < row.duration_s - _ROUNDING_S


def _gaps(graded: Graded, counts: dict[str, int]) -> list[str]:
    """The reasons why the result is not complete."""
    record, data = graded.record, graded.record.data
    failure = next(row for row in graded.rows if row.failed) if counts["errors"] else None
    reasons = [
        record.limit is not None and f"This is a sample: --limit {record.limit} of {data.size:,} items.",
        record.excerpt and f"The file from {record.imported_from} holds only {data.size:,} rows, not a whole run.",
        data.size != data.expected
        and f"The data has {data.size:,} items, where the full benchmark has {data.expected:,}.",
        counts["missing"] > 0 and f"{counts['missing']:,} of {record.size:,} items have no row.",
        failure is not None
        and f"{counts['errors']:,} of {len(graded.rows):,} items failed and earn no credit. "
        f"The first is {failure.id!r}: {failure.error}",
        counts["judge_failures"] > 0
        and f"The judge gave no verdict on {counted(counts['judge_failures'], 'item')}. Retry with --judge.",
        graded.awaits_judge and "Some scores need a judge.",
        any(row.reference is None for row in graded.rows)
        and "The answers are withheld, so only the authors can score these responses. See `audioeval export`.",
    ]
    return [reason for reason in reasons if isinstance(reason, str)]


def _cautions(graded: Graded, counts: dict[str, int]) -> list[str]:
    limit = graded.record.settings.max_new_tokens
    end = f"{limit} tokens" if limit else "the token limit"
    cautions = {
        "audio_truncated": ("item", "The model heard only part of {}."),
        "token_limit": ("response", f"Generation cut off {{}} at {end}. Raise that with --max-new-tokens."),
        "control_errors": ("item", "The control runs failed on {}, which their scores leave out."),
    }
    return [text.format(counted(counts[name], noun)) for name, (noun, text) in cautions.items() if counts.get(name)]
