import random
import string

import jiwer
import pytest
from hypothesis import given
from hypothesis import strategies as st
from whisper_normalizer.basic import BasicTextNormalizer
from whisper_normalizer.english import EnglishTextNormalizer

from audioeval.metrics.packaging import load_metric
from audioeval.metrics.rules.errors import InputError
from audioeval.metrics.rules.normalizers import load_normalizer
from audioeval.metrics.rules.transcription import count_edits, transcription_tallies
from support.files import read_jsonl

ASCII = "x".join(chr(code) for code in range(128) if chr(code) not in "([<")
ENGLISH = EnglishTextNormalizer()
SENTENCE = st.lists(st.sampled_from(["a", "A", "the", "the,", "dog", "狗", "é", "97"]), max_size=9).map(" ".join)


def compute(predictions, references, **settings):
    return load_metric("word_accuracy").compute(predictions=predictions, references=references, **settings)


@given(st.lists(st.tuples(SENTENCE, SENTENCE), min_size=1, max_size=5))
def test_word_errors_agree_with_jiwer(pairs):
    references, predictions = map(list, zip(*pairs, strict=True))
    result = compute(predictions, references, normalizer="none")
    assert result["wer"] == pytest.approx(jiwer.wer(references, predictions)) == 1 - result["war"]
    assert result["mean_war"] == pytest.approx(1 - sum(jiwer.wer(*pair) for pair in pairs) / len(pairs))


@given(st.lists(st.tuples(*[st.text("今天下雨雪a", max_size=9)] * 2), min_size=1, max_size=5))
def test_character_errors_agree_with_jiwer(pairs):
    references, predictions = map(list, zip(*pairs, strict=True))
    assert compute(predictions, references, unit="character")["wer"] == pytest.approx(
        jiwer.cer(references, predictions)
    )


@given(st.text(string.printable, max_size=12) | st.text(max_size=12))
def test_the_basic_normalizer_gives_the_words_that_the_library_gives(text):
    for sample in (text, ASCII, f"{ASCII}Ａ，é"):
        assert load_normalizer("basic")(sample).split() == BasicTextNormalizer(preserve_marks=True)(sample).split()


@pytest.mark.parametrize(
    ("normalizer", "text", "words"),
    [
        ("none", "Don't\tstop.", "Don't stop."),
        ("basic", "Don't [noise] stop—now.", "don t stop now"),
        ("basic", "नमस्ते, दुनिया", "नमस्ते दुनिया"),
        ("whisper", "Um, Dr. Grey's colour: twenty-one", "doctor gray is color 21"),
        ("audiomarathon", "Don't (re-run) É*, don’t", "dont rerun é* don’t"),
    ],
)
def test_normalizers(normalizer, text, words):
    assert load_normalizer(normalizer)(text).split() == words.split()


@pytest.mark.parametrize("normalizer", ["none", "basic", "whisper", "audiomarathon"])
def test_broken_unicode_is_scored(normalizer):
    assert compute(["dog \ud83d"], ["dog cat"], normalizer=normalizer)["wer"] == 0.5


@given(st.lists(st.sampled_from([*"([<>])'., \n", "   ", "s", "um", "1", "two", "Mr"]), max_size=12).map("".join))
def test_brackets_and_spaces_are_treated_as_the_library_treats_them(text):
    for name, library in (("basic", BasicTextNormalizer()), ("whisper", ENGLISH)):
        assert load_normalizer(name)(text).split() == library(text).split()


@pytest.mark.parametrize("normalizer", ["basic", "whisper"])
@pytest.mark.parametrize(("loop", "right"), [("(", True), ("[", True), (" ", True), ("7", False)])
def test_a_model_that_loops_is_scored(normalizer, loop, right):
    assert (compute(["dog " + loop * 200_000], ["dog"], normalizer=normalizer)["wer"] == 0) == right


def test_a_long_transcript_agrees_with_jiwer_however_wrong_it_is():
    draw = random.Random(0)
    words = draw.choices(string.ascii_lowercase, k=900)
    for heard in (words[:400] + words[420:], words[::-1], words[:30], words * 2):
        reference, prediction = " ".join(words), " ".join(heard)
        assert compute([prediction], [reference])["wer"] == pytest.approx(jiwer.wer(reference, prediction))


def test_silence_is_a_reference():
    assert compute([""], [""]) == {"war": 1, "mean_war": 1, "wer": 0}
    assert compute(["thank you", "a b c d"], ["", "a b c d"]) == {"war": 0.5, "mean_war": 0, "wer": 0.5}


def test_a_group_without_items_has_no_score():
    assert {tally.only([False]).value() for tally in transcription_tallies(["a"], ["b"]).values()} == {None}


@pytest.mark.parametrize("setting", [{"normalizer": "wisper"}, {"unit": "char"}, {"normalizer": ["basic"]}])
def test_an_unknown_setting_is_refused(setting):
    with pytest.raises(InputError, match="Choose from"):
        compute(["a"], ["a"], **setting)


def test_item_error_rates_equal_audiomarathons(shared):
    rows = [row for row in read_jsonl(shared / "audiomarathon/parity.jsonl.gz") if row["task"] == "ASR"]
    edits = count_edits([row["gold"] for row in rows], [row["official"]["prediction"] for row in rows], "audiomarathon")
    assert len(rows) > 100
    assert 100 * edits.error_rates() == pytest.approx([row["official"]["wer_percent"] for row in rows])


def test_a_script_without_spaces_is_counted_by_character_unless_words_are_asked_for():
    predictions, references = ["打开 蓝牙 speaker"], ["打开篮牙speaker"]
    assert compute(predictions, references)["wer"] == 1 / 5
    assert compute(predictions, references, unit="word")["wer"] == 3


@pytest.mark.parametrize("block", ["<think>{}</think>", "[THINK]{}[/THINK]", "◁think▷{}◁/think▷"])
def test_reasoning_is_no_part_of_a_transcript(block):
    assert compute([block.format("It is faint.") + "good night"], ["good night"])["wer"] == 0


def test_none_is_not_taken_for_the_default_normalizer():
    with pytest.raises(InputError, match="Did you mean 'none'"):
        compute(["Hi"], ["hi"], normalizer=None)
