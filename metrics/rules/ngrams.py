"""Counting the n-grams that predictions share with their references, for many items at once."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import chain, count

import numpy as np

from audioeval.metrics.rules.tally import Floats

# A prediction's tokens, and then those of each of its references.
Texts = Sequence[Sequence[Hashable]]

_BATCH_TOKENS = 30_000  # So few that sorting them stays within the processor's cache.


def count_matches(items: Iterable[Texts], longest: int) -> tuple[Floats, list[list[int]]]:
    """For each item, how many of its prediction's n-grams a reference has, for n up to `longest`; and its lengths.

    A repeated n-gram matches no more often than any one reference has it. Only a batch of tokens is held at a time.
    """
    matches, lengths = [np.zeros((0, longest))], []
    for batch in _batches(items):
        matches.append(_count_batch(batch, longest))
        lengths += [list(map(len, texts)) for texts in batch]
    return np.concatenate(matches), lengths


def count_ngrams(lengths: Sequence[int], longest: int) -> Floats:
    """For each text and each n from 1 to `longest`, how many n-grams it has."""
    return np.maximum(np.asarray(lengths, dtype=float)[:, None] - np.arange(longest), 0)


def _batches(items: Iterable[Texts]) -> Iterator[list[Texts]]:
    batch, size = [], 0
    for texts in items:
        batch.append(texts)
        size += sum(map(len, texts))
        if size >= _BATCH_TOKENS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _count_batch(items: list[Texts], longest: int) -> Floats:
    texts = list(chain.from_iterable(items))
    tokens = list(chain.from_iterable(texts))
    vocabulary = dict(zip(dict.fromkeys(tokens), count()))
    codes = np.fromiter(map(vocabulary.__getitem__, tokens), np.intp, len(tokens))
    lengths = list(map(len, texts))
    text_of_token, text_ends = np.repeat(np.arange(len(texts)), lengths), np.cumsum(lengths)
    item_of_text = np.repeat(np.arange(len(items)), list(map(len, items)))
    is_prediction = np.diff(item_of_text, prepend=-1) > 0

    matches = np.zeros((len(items), longest))
    # Where each n-gram starts, and a number that it shares only with its equals in the same item.
    starts, grams = np.arange(len(tokens)), item_of_text[text_of_token]
    for last in range(longest):
        fits = starts + last < text_ends[text_of_token[starts]]
        if not fits.any():
            break
        keys = grams[fits] * len(vocabulary) + codes[starts[fits] + last]
        order = np.argsort(keys, kind="stable")
        starts = starts[fits][order]
        # Equal n-grams now stand together, in a run for each text, with the prediction's first.
        text, is_new = text_of_token[starts], np.diff(keys[order], prepend=-1) > 0
        runs = np.flatnonzero(is_new | (np.diff(text, prepend=-1) != 0))
        sizes, first_runs = np.diff(runs, append=len(starts)), np.flatnonzero(is_new[runs])
        predicted = sizes * is_prediction[text[runs]]
        matched = np.minimum(predicted[first_runs], np.maximum.reduceat(sizes - predicted, first_runs))
        matches[:, last] = np.bincount(item_of_text[text[is_new]], matched, len(items))
        # Only an n-gram that matches can begin a longer one that does.
        grams = np.cumsum(is_new) - 1
        goes_on = matched[grams] > 0
        starts, grams = starts[goes_on], grams[goes_on]
    return matches
