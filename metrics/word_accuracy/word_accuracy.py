"""The `word_accuracy` module."""

from typing import Any, ClassVar

import evaluate

from audioeval.metrics.rules.citations import AUDIOMARATHON
from audioeval.metrics.rules.extraction.reasoning import without_reasoning
from audioeval.metrics.rules.inputs import RESPONSE, Kind
from audioeval.metrics.rules.module import RowModule, as_items
from audioeval.metrics.rules.transcription import count_edits


class WordAccuracy(RowModule, evaluate.Metric):
    """The word accuracy rate of transcripts, which is one minus their word error rate."""

    bibtex = AUDIOMARATHON
    columns: ClassVar[dict[str, Kind]] = {
        "predictions": RESPONSE,
        "references": Kind('a string ("" for silence)', (str,)),
    }

    def _score(
        self,
        predictions: list[str],
        references: list[str],
        normalizer: str = "basic",
        unit: str = "mixed",
        return_items: bool = False,
    ) -> dict[str, Any]:
        """Args:
            predictions: a transcript per item.
            references: the true transcript per item; "" is silence.
            normalizer: "none", "basic", "whisper" or "audiomarathon".
            unit: "word", "character", or "mixed": characters in scripts without spaces, and words in the others.
            return_items: add each item's result, as `items`.

        Returns:
            war (pooled), mean_war and wer.
        """
        # Looking for a tag's first character is many times faster than looking for the tag.
        transcripts = [
            without_reasoning(text) if "<" in text or "[" in text or "◁" in text else text for text in predictions
        ]
        edits = count_edits(references, transcripts, normalizer, unit)
        scores: dict[str, Any] = {name: tally.value() for name, tally in edits.tallies().items()}
        if return_items:
            scores["items"] = as_items(
                errors=edits.errors.tolist(), length=edits.lengths.tolist(), wer=edits.error_rates().tolist()
            )
        return scores
