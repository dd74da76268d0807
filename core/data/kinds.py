"""What kind of question a row is, where its table does not say."""

import re
from collections.abc import Sequence
from statistics import median
from typing import cast, get_args

from rapidfuzz.distance import Levenshtein

from audioeval.items import Kind
from audioeval.metrics.rules.unspaced import UNSPACED

KINDS: tuple[Kind, ...] = get_args(Kind)
_ALIASES = {"multiple_choice": "choice", "mcq": "choice", "asr": "transcription", "open_ended": "open"}
# JSON's true and false count, and so do the TRUE and FALSE that a spreadsheet makes of them.
_YES_NO = {"yes": "yes", "no": "no", "true": "yes", "false": "no", "是": "yes", "否": "no"}
_TRANSCRIPT_WORD = re.compile("transcri|转")  # It spares most questions the slower search.
_WANTS_TRANSCRIPT = re.compile(
    r"\btranscribe\b|转写|转录|"
    r"\b(?:provide|give(?: me)?|write|produce|generate|what is|what's) (?:an?|the) (?:\w+ )?transcript(?:ion)?\b"
)
_WANTS_A_THING = re.compile(r"(?:which|what|who|how many)\b")
# In the scripts that have no spaces, a word is about two characters.
_WORD = re.compile(rf"[{UNSPACED}]{{1,2}}|[^\s{UNSPACED}]+")
_MOST_SHORT_WORDS = 4
_SAMPLED_PAIRS, _SAMPLED_CHARACTERS = 200, 2000
_TRANSCRIPT_SIMILARITY = 0.7


def named_kind(name: str) -> Kind | None:
    key = re.sub(r"[\s/-]+", "_", name.strip().casefold())
    key = _ALIASES.get(key, key)
    return cast(Kind, key) if key in KINDS else None


def yes_or_no(answer: str) -> str | None:
    return _YES_NO.get(answer.casefold().rstrip(".!。"))


def evident_kind(question: str, answer: str) -> Kind:
    """The kind of a question that has no options."""
    asked = question.casefold()
    if _TRANSCRIPT_WORD.search(asked) and _WANTS_TRANSCRIPT.search(asked) and "translat" not in asked:
        return "transcription"
    if yes_or_no(answer) and not (_WANTS_A_THING.match(asked) and "yes" not in asked):
        return "yes_no"
    return "short_answer" if is_short(answer) else "open"


def is_short(answer: str) -> bool:
    return len(_WORD.findall(answer[:_SAMPLED_CHARACTERS])) <= _MOST_SHORT_WORDS


def are_transcripts(pairs: Sequence[tuple[str, str]]) -> bool:
    """Whether responses follow their references almost letter for letter, which free answers do not."""
    sample = pairs[:: max(len(pairs) // _SAMPLED_PAIRS, 1)]
    similarities = [
        Levenshtein.normalized_similarity(*(text[:_SAMPLED_CHARACTERS].casefold() for text in pair)) for pair in sample
    ]
    return bool(similarities) and median(similarities) >= _TRANSCRIPT_SIMILARITY
