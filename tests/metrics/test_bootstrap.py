import numpy as np
import pytest
from scipy import stats

from audioeval.metrics.rules.bootstrap import estimate, holm, paired_difference, rank_ranges, resample
from audioeval.metrics.rules.official.audiomarathon import choice_tallies
from audioeval.metrics.rules.tally import macro, mean, ratio
from audioeval.metrics.rules.transcription import transcription_tallies

TRIALS = 1000


def answers(generator, clips, questions, level, shared=None):
    """Right-or-wrong items whose clips differ in difficulty, with `level` as their true mean."""
    chances = generator.beta(4 * level, 4 * (1 - level), clips) if shared is None else shared
    return (generator.random((clips, questions)) < chances[:, None]).ravel()


@pytest.mark.parametrize(
    ("clips", "questions", "level"), [(280, 1, 0.6), (100, 1, 0.9), (40, 30, 0.7), (150, 30, 0.85)]
)
def test_intervals_cover_the_truth_95_times_in_100(clips, questions, level):
    generator, codes = np.random.default_rng(1), np.repeat(np.arange(clips), questions)
    found = [estimate(mean(answers(generator, clips, questions, level)), codes, 500, seed) for seed in range(TRIALS)]
    assert 0.93 <= np.mean([interval.low <= level <= interval.high for interval in found]) <= 0.97


@pytest.mark.parametrize(("clips", "questions"), [(280, 1), (40, 30)])
def test_paired_intervals_cover_the_truth_95_times_in_100(clips, questions):
    generator, codes, covered = np.random.default_rng(2), np.repeat(np.arange(clips), questions), []
    for seed in range(TRIALS):
        chances = generator.beta(3, 2, clips)
        first = answers(generator, clips, questions, None, chances)
        second = answers(generator, clips, questions, None, chances * generator.uniform(0.8, 1, clips))
        found = paired_difference(mean(first), mean(second), codes, 300, seed)
        covered.append(found.low <= 0.06 <= found.high)
    assert 0.93 <= np.mean(covered) <= 0.97


@pytest.mark.parametrize("right", [0, 30])
def test_all_right_or_all_wrong_gets_wilsons_interval_over_the_clips(right):
    found = estimate(mean([right > 0] * 300), np.repeat(np.arange(30), 10))
    assert (found.low, found.high) == pytest.approx(stats.binomtest(right, 30).proportion_ci(method="wilson"))


def test_identical_models_differ_by_nothing_but_not_certainly():
    same = mean([True, False] * 25)
    found = paired_difference(same, same, np.arange(50))
    assert (found.value, found.p_value) == (0, 1)
    assert found.high == -found.low == pytest.approx(0.071, abs=0.001)


def test_a_few_flips_are_not_significant():
    found = paired_difference(mean([True] * 100), mean([False] * 4 + [True] * 96), np.arange(100))
    assert found.p_value > 0.05 and found.low < 0


@pytest.mark.parametrize(("clips", "is_clear"), [(1, False), (2, False), (3, False), (6, True)])
def test_a_few_clips_that_all_flip_are_not_significant(clips, is_clear):
    found = paired_difference(mean([True] * clips), mean([False] * clips), np.arange(clips))
    assert (found.p_value < 0.05, found.low > 0) == (is_clear, is_clear)


def test_many_distinct_clips_give_the_textbook_interval():
    values = np.random.default_rng(3).normal(5, 1, 2500)
    found = estimate(mean(values, (1, 10)), np.arange(2500))
    assert (found.high - found.low) / 2 == pytest.approx(1.96 / 50, rel=0.1)


def test_an_error_rate_above_one_keeps_an_interval_around_it():
    found = estimate(ratio([30, 5, 12, 9], [4, 5, 6, 4]), np.arange(4))
    assert found.low < found.value == 56 / 19 < found.high


def test_one_looping_transcript_gives_no_negative_error_rate():
    tallies = transcription_tallies(["good night"] * 8, ["good night"] * 7 + ["la " * 60])
    wer, war = (estimate(tallies[name], np.arange(8)) for name in ("wer", "war"))
    assert wer.low == 0 and wer.high > wer.value == 60 / 16
    assert (war.low, war.high) == pytest.approx((1 - wer.high, 1))


def test_a_perfect_score_that_varies_in_resamples_stays_on_its_scale():
    """Their F1 gives zero to a letter that a resample lacks."""
    found = estimate(choice_tallies("MC", [0, 1, 2, 3] * 2, [0, 1, 2, 3] * 2, ["abcd"] * 8)["f1"], np.arange(8))
    assert found.low < found.value == found.high == 1


def test_the_order_of_the_items_does_not_move_an_interval():
    correct = np.random.default_rng(4).random(200) < 0.6
    assert estimate(mean(correct), np.arange(200)) == estimate(mean(correct[::-1]), np.arange(200))


def test_a_macro_mean_weighs_its_groups_alike_and_an_empty_score_is_undefined():
    assert macro(mean([1, 1, 1, 0, None]), "aaabc").value() == 0.5
    assert estimate(mean([None, None]), np.arange(2)) is None


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])


def test_rank_ranges_join_only_the_models_that_cannot_be_told_apart():
    generator, codes = np.random.default_rng(5), np.arange(1500)
    models = [resample(mean(generator.random(1500) < level), codes) for level in (0.6, 0.9, 0.6, 0.3)]
    assert rank_ranges(models) == [(2, 3), (1, 1), (2, 3), (4, 4)]
