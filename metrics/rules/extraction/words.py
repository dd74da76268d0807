"""Splitting text into words, and the forms under which two words count as the same.

A word is lower case, with these exceptions. A lone letter is upper case ("B"), or bracketed if the text marks it as
a label ("(B)"). Every article is "the". The punctuation that shapes a sentence stays, as ".", "?", ":" and ",".
"""

import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import TypeVar

from audioeval.metrics.rules.extraction.chinese import GRAMMAR, NAMES
from audioeval.metrics.rules.extraction.numerals import VALUES, join_numbers, plain_digits

T = TypeVar("T")


def word_set(words: str) -> frozenset[str]:
    """Return the set of the words in a spaced list."""
    return frozenset(words.split())


PUNCTUATION = word_set(". ? : ,")
NEGATIONS = word_set("not no never neither nor without nothing nobody none")
FUNCTION_WORDS = PUNCTUATION | word_set(
    "the is are was were be been being am do does did has have had will would can could may might should to of in on "
    "at by for from with as and or but so that this these those there it its they them their he him his she her we "
    "us our you your I me my s what which who how when where why any some about into if than then very also "
    "likely probably most"
)
_WITHOUT_CONTENT = FUNCTION_WORDS | NEGATIONS
# What follows a letter or a note, and never the article "a".
AFTER_LETTER = PUNCTUATION | word_set("is or and nor but because since as seems would option over fits makes matches")
_AFTER_LETTER_A = AFTER_LETTER | word_set("was major minor sharp flat")
_BEFORE_LETTER_A = word_set("option choice letter speaker person vitamin")

_ANNOUNCING = word_set("answer option choice choose select pick :")

_CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_LETTER = rf"[^\W\d_{_CJK}]"
_PIECE = re.compile(
    r"(?P<markup></[a-z]+>|\bn/a\b|\ba\.{3}|\\(?:text[a-z]*|math[a-z]*|n))"
    r"|(?:(?<![a-z0-9])[(\[<]|^[*\"']*(?=[a-z]\)))\*{0,2}(?P<label>[a-z])\*{0,2}[)\]>]"
    r"|(?P<abbreviation>(?:[a-z]\.){2,4}|(?:mrs?|ms|dr|st|vs)\.)"
    r"|(?P<number>(?:(?<![a-z0-9.%-])-)?(?:\d{1,3}(?:,\d{3}){1,5}(?!\d)|\d+|(?<![\w.])(?=\.\d))(?:\.\d+)?)"
    r"(?P<ordinal>(?:st|nd|rd|th)\b)?"
    rf"|(?P<word>{_LETTER}+(?:'{_LETTER}+)?#?)"
    rf"|(?P<cjk>[{_CJK}]+)"
    r"|(?P<sign>[.!。?:,;、&—]|^[-–]$|(?<=[\w)])/(?=[\w(]))"
)
# The common case, which needs none of the above: a whole number or a word of three letters or more, and its marks.
_SIMPLE_CHUNK = re.compile(r"[\"'(*]{0,3}([A-Za-z][a-z]{2,}|[1-9]\d*)(?<![Mm]rs)[\"')*]{0,3}([.,:?]?)[\"')*]{0,3}")
_KNOWN_CJK = sorted(GRAMMAR | NAMES, key=len, reverse=True)
# The first branch spares most characters the walk through every known word.
_CJK_WORD = re.compile("|".join([f"[^{''.join(word[0] for word in _KNOWN_CJK)}]", *_KNOWN_CJK, "."]))
# In short runs, since normalising a long run of combining marks takes quadratic time.
_FOREIGN = re.compile("[^\x00-\x7f\u4e00-\u9fff]{1,64}")
_CHINESE = re.compile("[\u4e00-\u9fff]+")
_ACCENT = re.compile("[\u0300-\u036f]")
_RUN_TOGETHER = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z]{2})")
_LINE_BREAK = re.compile(r"\n\s*(?:(?:\d{1,2}[.)]|-) +(?=\S))?")
_PLAIN_SIGNS = str.maketrans("’‘“”−♯♭", "''\"\"-#b")
_ORDINALS = {"1": "first", "2": "second", "3": "third", "4": "fourth", "5": "fifth"}
_SPELLINGS = {
    **dict.fromkeys(";、—–-/", ","),
    **{"!": ".", "。": ".", "&": "and", "an": "the", "boxed": "answer :"},
    **{"cannot": "can not", "can't": "can not", "won't": "will not", "let's": "let us"},
    **{f"{word}'s": f"{word} is" for word in ("it", "that", "there", "he", "she", "what", "here", "who")},
}
_CONTRACTIONS = {"n't": " not", "'m": " am", "'re": " are", "'ve": " have", "'ll": " will", "'d": " would"}
_SAME_AS = NAMES | {
    **{"men": "man", "women": "woman", "children": "child", "people": "person", "feet": "foot", "teeth": "tooth"},
    **{"mice": "mouse", "geese": "goose", "leaves": "leaf", "knives": "knife", "wolves": "wolf", "twice": "two"},
    **{"anger": "angry", "sadness": "sad", "happiness": "happy", "fearful": "fear", "disgusted": "disgust"},
    **{"surprised": "surprise", "neutrality": "neutral", "frustrated": "frustration", "once": "one", "buses": "bus"},
}
_PRESENT_TENSE = dict(
    pair.split(":")
    for pair in word_set(
        "ate:eat eaten:eat went:go gone:go goes:go got:get took:take taken:take spoke:speak spoken:speak sang:sing "
        "sung:sing rang:ring fell:fall fallen:fall ran:run flew:fly blew:blow broke:break broken:break bought:buy "
        "made:make came:come gave:give given:give told:tell said:say thought:think felt:feel knew:know paid:pay"
    )
)


class _Memo(dict[str, T]):
    """A function's results for short strings. Unlike with `lru_cache`, a megabyte without spaces is not kept."""

    def __init__(self, function: Callable[[str], T]) -> None:
        self._function = function

    def __missing__(self, text: str) -> T:
        result = self._function(text)
        if len(self) > 100_000:
            self.clear()
        if len(text) <= 64:
            self[text] = result
        return result


def split_words(text: str) -> list[str]:
    """Return the words of a text. A line break ends a sentence, and a list's numbers and dashes are dropped."""
    if "\n" in text or text.startswith("- "):
        text = _LINE_BREAK.sub(" . ", "\n" + text)[3:]
    if not text.isascii():
        # Chinese has no spaces, so its phrases become the chunks, which recur.
        text = text.replace("，", " , ").replace("。", " . ").replace("？", " ? ")
    words: list[str] = []
    for chunk in text.split():
        words += _WORDS_OF_CHUNK[chunk]
    if "A" in words:
        _mark_articles(words)
        if text.endswith(" a") and _ANNOUNCING.isdisjoint(words[-4:]):
            words[-1] = "the"  # The response was cut off.
    return join_numbers(words)


def _split_chunk(chunk: str) -> tuple[str, ...]:
    if not chunk.isascii():
        if _CHINESE.fullmatch(chunk):
            return _split_cjk(chunk)
        chunk = _FOREIGN.sub(_plain_letters, chunk)
    elif (simple := _SIMPLE_CHUNK.fullmatch(chunk)) and (word := simple[1].lower()) not in _SPELLINGS:
        return (word, *simple[2])
    pieces = _PIECE.finditer(_RUN_TOGETHER.sub(" ", chunk).casefold())
    return tuple(" ".join(map(_read_piece, pieces)).split())


def _split_cjk(run: str) -> tuple[str, ...]:
    words = _CJK_WORD.findall(run)
    return tuple(" ".join(map(GRAMMAR.get, words, words)).split())


def _plain_letters(run: re.Match[str]) -> str:
    decomposed = unicodedata.normalize("NFKD", run[0].translate(_PLAIN_SIGNS))
    return unicodedata.normalize("NFC", _ACCENT.sub("", decomposed))


def _read_piece(piece: re.Match[str]) -> str:
    kind = piece.lastgroup
    if kind == "word" or kind == "sign":
        return _spell(piece[0])
    if kind == "label":
        return f"({piece['label'].upper()})"
    if kind == "number":
        return plain_digits(piece[0])
    if kind == "ordinal":
        return _ORDINALS.get(piece["number"], piece[0])
    if kind == "cjk":
        return " ".join(_split_cjk(piece[0]))
    return piece[0].replace(".", "") if kind == "abbreviation" else ""


def _spell(word: str) -> str:
    if word in _SPELLINGS:
        return _SPELLINGS[word]
    if "'" in word:
        for ending, spelt_out in _CONTRACTIONS.items():
            if word.endswith(ending):
                return _spell(word.removesuffix(ending)) + spelt_out
        first, _, rest = word.partition("'")
        return f"{first} {rest}" if len(first) > 1 and len(rest) > 2 else first + rest
    return word.upper() if len(word) == 1 and word.isascii() else word


def _mark_articles(words: list[str]) -> None:
    at = -1
    for _ in range(words.count("A")):
        at = words.index("A", at + 1)
        following = words[at + 1] if at + 1 < len(words) else "."
        is_letter = following in _AFTER_LETTER_A or (at and words[at - 1] in _BEFORE_LETTER_A)
        if not is_letter:
            words[at] = "the"


def _base_form(word: str) -> str:
    if word in PUNCTUATION or word == "the" or word[0] == "(":
        return ""
    word = _SAME_AS.get(word, word)
    if word in VALUES or word[-1].isdigit():
        return f"<{VALUES.get(word, word)}>"
    if word[-1] not in "sey":
        return word.lower()
    if len(word) > 3 and word[-1] == "s" and not word.endswith(("ss", "us")):
        word = word[:-2] if word.endswith(("sses", "shes", "ches", "xes", "oes")) else word[:-1]
    # These endings are lost or changed in the plural, so the singular gives them up too.
    if len(word) > 3 and word.endswith(("che", "oe", "ie")):
        word = word[:-1]
    return word[:-1] + "i" if len(word) > 2 and word[-1] == "y" else word.lower()


def _stem(word: str) -> str:
    stem = base_form(_PRESENT_TENSE.get(word, word))
    for ending in ("ness", "ation", "ing", "ion", "ed", "li", "ful"):
        if stem.endswith(ending) and len(stem) >= len(ending) + 3:
            stem = stem.removesuffix(ending)
            break
    stem = stem.removesuffix("e").removesuffix("at") if len(stem) > 6 else stem.removesuffix("e")
    if len(stem) > 2 and stem[-1] == stem[-2]:
        stem = stem[:-1]
    return stem[:-1] + "i" if stem.endswith("y") else stem


_WORDS_OF_CHUNK = _Memo(_split_chunk)
# A word up to number and spelling ("two" and "2", "dog" and "dogs"); empty for articles, labels and punctuation.
base_form = _Memo(_base_form).__getitem__
# Looser than the base form: "crow" and "crowing" share a stem.
stem = _Memo(_stem).__getitem__


def content_stems(words: Iterable[str]) -> set[str]:
    """Return the stems of the words that carry meaning."""
    return set(map(stem, set(words) - _WITHOUT_CONTENT)) - {""}


def key_of(words: Iterable[str]) -> str:
    """Return the words' base forms run together, so that spacing and punctuation do not matter."""
    return "".join(map(base_form, words))


def positions(words: list[str], wanted: frozenset[str]) -> list[int]:
    """Return where the wanted words stand."""
    return [] if wanted.isdisjoint(words) else [at for at, word in enumerate(words) if word in wanted]
