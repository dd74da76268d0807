"""Word and character error rates, and the accuracy rates that are one minus them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

from audioeval.metrics.rules.inputs import check_setting
from audioeval.metrics.rules.normalizers import load_normalizer
from audioeval.metrics.rules.tally import Floats, Tally, mean
from audioeval.metrics.rules.unspaced import space_out

_UNITS: dict[str, Callable[[str], Sequence[str]]] = {
    "mixed": lambda text: space_out(text).split(),
    "word": str.split,
    # Spacing is arbitrary in the scripts that are scored by character, and normalizers turn punctuation into spaces.
    "character": lambda text: "".join(text.split()),
}


@dataclass(frozen=True)
class EditCounts:
    """Per item: the fewest substitutions, deletions and insertions that mend it, and its reference's length."""

    errors: NDArray[np.int64]
    lengths: NDArray[np.int64]

    def error_rates(self) -> Floats:
        """Each item's error rate. As in jiwer, a silent reference counts as one unit long."""
        return self.errors / np.maximum(self.lengths, 1)

    def tallies(self) -> dict[str, Tally]:
        """`wer` and `war` pool the items, and `mean_war` weighs each alike. Insertions can make accuracy negative."""
        stats = np.column_stack([self.errors, self.lengths, np.ones(len(self.errors))])
        return {
            "war": Tally(stats, lambda sums: 1 - _pooled_rate(sums)),
            "mean_war": mean(1 - self.error_rates()),
            "wer": Tally(stats, _pooled_rate),
        }


def _pooled_rate(sums: Floats) -> Floats:
    return np.where(sums[..., 2] > 0, sums[..., 0] / np.maximum(sums[..., 1], 1), np.nan)


def count_edits(
    references: Sequence[str], predictions: Sequence[str | None], normalizer: str = "basic", unit: str = "word"
) -> EditCounts:
    """Normalize both sides and compare them by "word", by "character", or "mixed" as each script needs.

    None is a failed item, which is wholly wrong even where its reference is silence.
    """
    check_setting("unit", unit, _UNITS)
    normalize, split, distance = load_normalizer(normalizer), _UNITS[unit], Levenshtein.distance
    errors, lengths = [], []
    for reference, prediction in zip(references, predictions, strict=True):
        expected = split(normalize(reference))
        lengths.append(len(expected))
        if prediction == reference:
            errors.append(0)
        elif prediction is None:
            errors.append(max(len(expected), 1))
        else:
            # The hint changes no result. It has long transcripts searched near the diagonal first.
            errors.append(distance(expected, split(normalize(prediction)), score_hint=len(expected) // 5))
    return EditCounts(np.array(errors, dtype=np.int64), np.array(lengths, dtype=np.int64))


def transcription_tallies(
    references: Sequence[str], predictions: Sequence[str | None], normalizer: str = "basic", unit: str = "word"
) -> dict[str, Tally]:
    """`war`, `mean_war` and `wer`."""
    return count_edits(references, predictions, normalizer, unit).tallies()
