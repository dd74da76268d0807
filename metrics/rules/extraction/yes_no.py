"""Reading whether a response says yes or no. The steps are tried in order, and the first that applies decides."""

import re
from collections.abc import Sequence
from itertools import dropwhile

from audioeval.metrics.rules.extraction.choice import read_choice
from audioeval.metrics.rules.extraction.cues import CONCLUDING, answer_start, cannot_tell
from audioeval.metrics.rules.extraction.reasoning import answer_part
from audioeval.metrics.rules.extraction.result import Extraction
from audioeval.metrics.rules.extraction.sentences import split_sentences
from audioeval.metrics.rules.extraction.statements import answer_by_statement
from audioeval.metrics.rules.extraction.words import PUNCTUATION, split_words, word_set

_MEANINGS = dict.fromkeys(("yes", "y", "yeah", "yep", "yup", "true", "correct", "affirmative"), "yes")
_MEANINGS |= dict.fromkeys(("no", "n", "nope", "false", "incorrect", "negative"), "no")
_SYNONYM = re.compile(
    r"(?:^|(?<=[:：]))[\W_]{0,8}(?:"
    r"(?P<yes>yeah|yep|yup|true|correct|affirmative|absolutely|definitely|oui|sí|ja|是的|是|对的|对|對|有的|有|没错|沒錯|可以|能)|"
    r"nope|nah|false|incorrect|not really|not at all|(?:absolutely|definitely|probably|certainly|of course) not|"
    r"non|nein|不是的|不是|不对|不對|不能|不|否|没有|沒有|无"
    r")(?=[*\"']{0,3}(?:[,.!，。！\n}]|$))",
    re.IGNORECASE,
)
_CHINESE_ANSWER_IS = re.compile("(答案|回答)[是为為](?=[^，。])")
_SAYS_BOTH = re.compile(
    r"\W*(?:yes\W{1,4}(?:(?:and|or)\W{1,3})?no|no\W{1,4}(?:(?:and|or)\W{1,3})?yes)\b(?! \w|\?.)", re.I
)
_BEGINS_CLAUSE = word_set("the there it I this that they he she we no not only just")
_CORRECTING = word_set("wait actually")


def read_yes_no(response: str, question: str | None = None, choices: Sequence[str] | None = None) -> Extraction[str]:
    """Return "yes", "no" or None, and the step that decided.

    `choices` are the options in the order shown, so that "(A)" can be read. With `question`, a statement such as
    "The dog is not barking" counts as an answer.
    """
    text = answer_part(response).strip()
    if not text:
        return Extraction(None, "only_reasoning" if response.strip() else "empty")
    if meaning := _MEANINGS.get(text.casefold().rstrip(".!")):
        return Extraction(meaning, "exact")
    if _SAYS_BOTH.match(text):
        return Extraction(None, "several_options")

    if not text.isascii():
        text = _CHINESE_ANSWER_IS.sub(r"\1:", text)
    text = _SYNONYM.sub(lambda word: " yes" if word["yes"] else " no", text)
    words = split_words(text)
    sentences = [sentence.words for sentence in split_sentences(words, [])]
    opening = _opening(words)
    if opening and (corrected := _after_correction(sentences)):
        opening, sentences = _opening(corrected[0]), corrected
    is_torn = opening and any(_opening(each) not in (None, opening) for each in sentences)
    if opening and not is_torn and not any(map(answer_start, sentences)):
        return _unless_withdrawn(opening, sentences)

    named = _named_as_option(text, question, choices)
    if named.step == "stated_answer" or (named.answer and not opening):
        return named
    if opening:
        return Extraction(None, "several_options") if is_torn else _unless_withdrawn(opening, sentences)
    return named if named.step in ("conflict", "not_an_option") else answer_by_statement(sentences, question)


def extract_yes_no(response: str, question: str | None = None, choices: Sequence[str] | None = None) -> str | None:
    """Return "yes", "no" or None.

    >>> extract_yes_no("The door is not open.", "Is the door open?")
    'no'
    """
    return read_yes_no(response, question, choices).answer


def _named_as_option(text: str, question: str | None, choices: Sequence[str] | None) -> Extraction[str]:
    shown = choices or ("yes", "no")
    index, step = read_choice(text, shown, question, letters=bool(choices))
    if index is None:
        return Extraction(None, step)
    meaning = _meaning(shown[index])
    if meaning is None:
        return Extraction(None, "not_an_option")
    if step == "paraphrase" or (step != "stated_answer" and _is_quoted(meaning, text)):
        return Extraction(None, "no_option")
    return Extraction(meaning, step)


def _meaning(option: str) -> str | None:
    words = split_words(_SYNONYM.sub(lambda word: "yes" if word["yes"] else "no", option))
    return next((word for word in words[:2] if word in ("yes", "no")), None)


def _opening(words: list[str]) -> str | None:
    """Return the yes or no with which the words begin. The "no" of "no dog barks" is left to the statement step."""
    first, following = [*words[:2], ".", "."][:2]
    if first == "yes" or (first == "no" and (following in PUNCTUATION or following in _BEGINS_CLAUSE)):
        return None if following in ("?", "or") else first
    return None


def _after_correction(sentences: list[list[str]]) -> list[list[str]]:
    """Return the sentences from the yes or no that follows a change of mind, as in "No, wait. Yes.", if any."""
    changes = [at for at, words in enumerate(sentences) if not _CORRECTING.isdisjoint(words)]
    return list(dropwhile(lambda words: not _opening(words), sentences[changes[-1] + 1 :])) if changes else []


def _unless_withdrawn(answer: str, sentences: list[list[str]]) -> Extraction[str]:
    """Tell "No, there is no way to know", which is no answer, from "No, there is no mention of a dog"."""
    reasons = sentences[: 2 if sentences and len(sentences[0]) == 1 else 1]
    conclusions = [words for words in sentences if words[0] in CONCLUDING]
    main_clauses = (words[: words.index("but")] if "but" in words else words for words in conclusions[-1:] or reasons)
    if answer == "no" and any(map(cannot_tell, main_clauses)):
        return Extraction(None, "refusal")
    return Extraction(answer, "opening")


def _is_quoted(meaning: str, text: str) -> bool:
    """Whether the word is something that a speaker in the clip says."""
    return bool(re.search(rf"\b(?:says|said|saying|states?|shouts?|replies|word)\W{{1,4}}{meaning}\b", text, re.I))
