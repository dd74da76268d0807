"""Corpus BLEU and chrF from 0 to 1, as sacreBLEU gives them by default. The tokenizers are its own."""

from collections.abc import Callable, Sequence

import numpy as np

from audioeval.metrics.rules.ngrams import count_matches, count_ngrams
from audioeval.metrics.rules.tally import Floats, Tally, divide

Split = Callable[[str], Sequence[str]]

_BLEU_ORDER, _CHARACTER_ORDER = 4, 6
_RECALL_WEIGHT = 4  # chrF's beta of 2, squared.


def bleu(
    predictions: Sequence[str], references: Sequence[Sequence[str]], tokenize: str = "13a", lowercase: bool = False
) -> Tally:
    """`references` has one or more for each prediction."""
    split = _cased(_tokenizer(tokenize), lowercase)
    items = ([split(prediction), *map(split, own)] for prediction, own in zip(predictions, references, strict=True))
    matches, lengths = count_matches(items, _BLEU_ORDER)
    totals = count_ngrams([given for given, *_ in lengths], _BLEU_ORDER)
    closest = [min((abs(length - given), length) for length in expected)[1] for given, *expected in lengths]
    return Tally(np.column_stack([matches, totals, closest]), _bleu)


def _bleu(sums: Floats) -> Floats:
    # Sums over bundles of clips can fall below zero.
    matches, totals, expected = np.split(np.maximum(sums, 0), [_BLEU_ORDER, 2 * _BLEU_ORDER], axis=-1)
    # The first order with no match counts as half of one, the next as a quarter, and so on.
    smoothed = np.where(matches == 0, 0.5 ** np.cumsum(matches == 0, axis=-1), matches)
    precision = divide(smoothed, totals, empty=0.0).prod(axis=-1) ** (1 / _BLEU_ORDER)
    brevity = np.exp(np.minimum(1 - divide(expected[..., 0], totals[..., 0], empty=0.0), 0))
    return np.where(sums.any(axis=-1), np.minimum(precision * brevity, 1) * matches.any(axis=-1), np.nan)


def _tokenizer(name: str) -> Split:
    from sacrebleu.metrics import BLEU

    tokenizer = BLEU(tokenize=name).tokenizer

    def split(text: str) -> list[str]:
        if name != "13a" or "\n" in text:
            return tokenizer(text.rstrip()).split()
        # Within a line, 13a treats each word alone and changes only its punctuation. It remembers those words.
        return " ".join([word if word.isalnum() else tokenizer(word) for word in text.split()]).split()

    return split


def chrf(
    predictions: Sequence[str], references: Sequence[Sequence[str]], word_order: int = 0, lowercase: bool = False
) -> Tally:
    """Each item counts with the first of its references that it scores best against. `word_order` 2 is chrF++."""
    pairs = [(prediction, text) for prediction, own in zip(predictions, references, strict=True) for text in own]
    parts = [_chrf_stats(pairs, _cased(lambda text: "".join(text.split()), lowercase), _CHARACTER_ORDER)]
    if word_order:
        from sacrebleu.metrics import CHRF

        parts.append(_chrf_stats(pairs, _cased(CHRF()._remove_punctuation, lowercase), word_order))
    stats = np.hstack([np.hstack(columns) for columns in zip(*parts, strict=True)])
    items = np.repeat(np.arange(len(references)), list(map(len, references)))
    best_first = np.lexsort((-np.nan_to_num(_chrf(stats)), items))
    return Tally(stats[best_first[np.diff(items, prepend=-1) > 0]], _chrf)


def _chrf_stats(pairs: Sequence[tuple[str, str]], split: Split, longest: int) -> tuple[Floats, Floats, Floats]:
    """By order, the matches and the n-grams predicted and expected. An order that the reference lacks counts none."""
    matches, lengths = count_matches((list(map(split, pair)) for pair in pairs), longest)
    given, expected = (count_ngrams([pair[side] for pair in lengths], longest) for side in (0, 1))
    return matches, given * (expected > 0), expected


def _chrf(sums: Floats) -> Floats:
    matches, given, expected = np.split(np.maximum(sums, 0), 3, axis=-1)
    counts = (given > 0) & (expected > 0)
    precision, recall = (
        divide((divide(matches, total, empty=0.0) * counts).sum(axis=-1), counts.sum(axis=-1), empty=0.0)
        for total in (given, expected)
    )
    score = divide((1 + _RECALL_WEIGHT) * precision * recall, _RECALL_WEIGHT * precision + recall, empty=0.0)
    return np.where(sums.any(axis=-1), np.minimum(score, 1), np.nan)


def _cased(split: Split, lowercase: bool) -> Split:
    return (lambda text: split(text.lower())) if lowercase else split
