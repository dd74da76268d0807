"""BLEU and chrF beside sacreBLEU's."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu.metrics import BLEU, CHRF

from audioeval.metrics.rules.translation import bleu, chrf

PIECES = [
    "a",
    "a",
    "b",
    "A",
    "ab",
    "é",
    "İ",
    "猫",
    "狗",
    "3",
    "5",
    " ",
    " ",
    " ",
    " ",
    "\xa0",
    "\n",
    *".,-'&(。",
    "&amp;",
    "<skipped>",
]
TEXT = st.lists(st.sampled_from(PIECES), max_size=20).map("".join)
CORPUS = st.lists(st.tuples(TEXT, st.lists(TEXT, min_size=1, max_size=3)), min_size=1, max_size=4)
SCORES = [
    *((bleu, BLEU, {"tokenize": name}) for name in ("13a", "intl", "zh", "char", "none")),
    (bleu, BLEU, {"lowercase": True}),
    (chrf, CHRF, {}),
    (chrf, CHRF, {"word_order": 1}),
    (chrf, CHRF, {"word_order": 2, "lowercase": True}),
]


def compare(score, peer, settings, corpus):
    predictions, references = zip(*corpus, strict=True)
    streams = [[own[at] if at < len(own) else None for own in references] for at in range(max(map(len, references)))]
    expected = peer(**settings).corpus_score(predictions, streams).score / 100
    assert (score(predictions, references, **settings).value() or 0) == pytest.approx(expected, abs=1e-12)
    return expected


@pytest.mark.parametrize(("score", "peer", "settings"), SCORES)
@given(corpus=CORPUS)
def test_any_small_corpus_scores_as_in_sacrebleu(score, peer, settings, corpus):
    compare(score, peer, settings, corpus)


@pytest.mark.parametrize(("score", "peer", "settings"), SCORES)
def test_a_corpus_of_several_batches_scores_as_in_sacrebleu(score, peer, settings):
    draw = random.Random(0)

    def varied(pieces):
        return " ".join(piece if draw.random() < 0.8 else "".join(draw.choices(PIECES, k=3)) for piece in pieces)

    sources = [draw.choices(PIECES, k=draw.randint(0, 120)) for _ in range(400)]
    corpus = [(varied(source), [varied(source) for _ in range(draw.randint(1, 3))]) for source in sources]
    assert 0.1 < compare(score, peer, settings, corpus) < 0.9


@pytest.mark.parametrize("score", [bleu, chrf])
def test_a_perfect_translation_scores_one_and_nothing_has_no_score(score):
    assert score(["the dog barks at night"], [["the dog barks at night"]]).value() == 1
    assert score([""], [["the dog barks"]]).value() == 0
    assert score([""], [[""]]).value() is None
    assert score([], []).value() is None
