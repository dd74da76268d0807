"""What the modules that read predictions as classes have in common."""

from typing import Any, ClassVar

from audioeval.metrics.rules.classification import ClassCounts
from audioeval.metrics.rules.inputs import CHOICES, LABEL, TEXT, Kind
from audioeval.metrics.rules.labels import reference_classes, refuse_padding
from audioeval.metrics.rules.module import Columns, RowModule


class LabelModule(RowModule):
    """A module whose items have a label and a prediction, and perhaps options and a question."""

    columns: ClassVar[dict[str, Kind]] = {
        "predictions": LABEL,
        "references": LABEL,
        "choices": CHOICES.or_none(),
        "questions": TEXT.or_none(),
    }

    def _check_batch(self, batch: Columns) -> None:
        refuse_padding(reference_classes(batch["references"], batch.get("choices")))


def averaged_scores(counts: ClassCounts, average: str) -> dict[str, Any]:
    """`f1`, `precision` and `recall` under the "weighted" or the "macro" average, and `per_class`."""
    tallies = counts.tallies()
    scores = {name: tallies[f"{average}_{name}"].value() for name in ("f1", "precision", "recall")}
    return {**scores, "per_class": counts.per_class()}
