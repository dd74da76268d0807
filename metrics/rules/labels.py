"""Reading predictions as classes, whether they are plain labels, free text or answers to multiple-choice questions."""

import re
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import compress, count
from operator import eq, not_
from string import ascii_uppercase
from typing import TypeVar

from audioeval.metrics.rules.choices import named_option, reference_text
from audioeval.metrics.rules.class_names import Label, by_spelling, folded, letter_of, loosely, yes_or_no
from audioeval.metrics.rules.errors import InputError
from audioeval.metrics.rules.extraction.choice import read_choice
from audioeval.metrics.rules.extraction.yes_no import read_yes_no
from audioeval.metrics.rules.inputs import check_setting

T = TypeVar("T")
Reading = tuple[Label | None, str]
Options = Sequence[str] | None
STRATEGIES = ("extract", "exact")
_PADDING = -100

# What marks a response off from a label. "hot dog" has none of it, and so is never read as the class "dog".
_FREE_TEXT = re.compile(
    r"""[.!?:;](?:\s|$) | [\n*"`<{“。，！？：是]
    | (?:^|\s)(?:an?|the|i|it|it['’]s|this|that|that['’]s|there|is|are|was|like|probably|likely|definitely)\s
    | (?:\S\s+){4}\S | [\u4e00-\u9fff]{7}""",
    re.IGNORECASE | re.VERBOSE,
)
# Options that have no words, so that only their letters can name them.
_BLANK_OPTIONS = tuple("_" * size for size in range(1, len(ascii_uppercase) + 1))


@dataclass(frozen=True)
class Labels:
    """Per item: its class, the class that was predicted (None if unparsed), and the step that read the prediction."""

    references: Sequence[Label]
    answers: Sequence[Label | None]
    steps: Sequence[str]

    def correct(self) -> list[bool]:
        return list(map(eq, self.answers, self.references))

    def unparsed_rate(self) -> float:
        return self.answers.count(None) / len(self.answers)

    def items(self) -> list[dict[str, object]]:
        return [
            {"reference": reference, "answer": answer, "step": step, "correct": answer == reference}
            for reference, answer, step in zip(self.references, self.answers, self.steps, strict=True)
        ]


class LabelReader:
    """Reads a prediction as one of its item's options or, where it has none, as one of `classes`."""

    def __init__(self, classes: Iterable[Label], strategy: str = "extract") -> None:
        self._extracts = strategy == "extract"
        self._classes: dict[Hashable, Label] = {label: label for label in dict.fromkeys(classes)}
        self._labels = list(self._classes.values())
        self._names = list(map(str, self._labels))
        self._spell = loosely if self._extracts else folded
        self._by_name = by_spelling(self._labels, self._spell)
        self._by_meaning = by_spelling(self._labels, yes_or_no)
        self._by_letter = by_spelling(self._labels, letter_of)
        self._are_letters = None not in self._by_letter and None not in self._by_letter.values()
        self._are_numbers = not any(isinstance(label, str) for label in self._labels)
        # The classes "1" and "0" are as often counts, which "no" does not name.
        self._is_yes_no = None not in self._by_meaning and not any(map(str.isdigit, self._names))
        # Many items share a prediction and options. Typed, since True is no index and 1 is one.
        self._read_class = cache(self._read_without_options)
        self._read_option = lru_cache(maxsize=None, typed=True)(self._read_with_options)

    def read(self, prediction: Label, options: Options = None, question: str | None = None) -> Reading:
        if options:
            return self._read_option(prediction, tuple(options), question)
        return self._read_class(prediction, question)

    def _read_with_options(self, prediction: Label, options: tuple[str, ...], question: str | None) -> Reading:
        is_text = isinstance(prediction, str) and self._extracts
        is_yes_no = len(options) == 2 and set(map(loosely, options)) == {"yes", "no"}
        if is_yes_no and (is_text or isinstance(prediction, bool)):
            answer, step = read_yes_no(str(prediction), question, options)
            return by_spelling(options, loosely).get(answer), step
        if is_text:
            index, step = read_choice(str(prediction), options, question)
        else:
            index = named_option(prediction, options)
            step = "no_option" if index is None else "exact"
        return None if index is None else options[index], step

    def _read_without_options(self, prediction: Label, question: str | None) -> Reading:
        label = self._classes.get(prediction, self._by_name.get(self._spell(prediction)))
        if label is not None:
            return label, "exact"
        if self._is_yes_no and (meaning := yes_or_no(prediction)):
            return self._class_meaning(meaning), "exact"
        text = str(prediction).strip()
        if not text:
            return None, "empty"
        # A word among classes that are numbers is no further class.
        is_label = text.lstrip("-").isdigit() if self._are_numbers else not _FREE_TEXT.search(text)
        label, step = self._extract(text, question, is_label) if self._extracts else (None, "no_option")
        return (prediction, "other_label") if label is None and is_label else (label, step)

    def _extract(self, text: str, question: str | None, is_label: bool) -> Reading:
        if self._is_yes_no:
            meaning, step = read_yes_no(text, question)
            return None if meaning is None else self._class_meaning(meaning), step
        # Beside the classes "C" and "D", a bare "e" or "C7" is a label of its own.
        if self._are_letters and (letter_of(text) in self._by_letter or not text.isalnum()):
            index, step = read_choice(text, _BLANK_OPTIONS, question)
            if index is not None:
                return self._by_letter.get(index) or ascii_uppercase[index], step
        if is_label:
            return None, "no_option"
        index, step = read_choice(text, self._names, question, letters=False)
        if index is not None:
            return self._labels[index], step
        # Yes and no may stand among other answers, or be the classes 1 and 0.
        meaning, how = read_yes_no(text, question)
        is_named = meaning in self._by_name or (self._are_numbers and None not in self._by_meaning)
        if meaning and is_named and how in ("exact", "opening", "stated_answer"):
            return self._by_name.get(meaning) or self._class_meaning(meaning), how
        return None, step

    def _class_meaning(self, meaning: str) -> Label:
        label = self._by_meaning.get(meaning)
        return meaning if label is None else label


def _one_spelling(references: Sequence[Label], classes: set[Label]) -> Sequence[Label]:
    """Make "Yes", "yes" and "Yes." one class."""
    names = {label: name for label in classes if (name := folded(label).rstrip(".")) in ("yes", "no")}
    if len(names) == len(set(names.values())):
        return references
    return [names.get(label, label) for label in references]


def _refuse_indices(predictions: Sequence[Label], labels: Labels) -> None:
    """A classifier's indices would never equal the classes' names, and would pass for wrong answers."""
    strays = compress(count(), map("other_label".__eq__, labels.steps))
    row = next((row for row in strays if not isinstance(predictions[row], str)), None)
    if row is not None and all(isinstance(name, str) and not name.strip("- ").isdigit() for name in labels.references):
        raise InputError(
            f"predictions[{row}] is {predictions[row]}, but the references are names such as "
            f"{labels.references[row]!r:.60}. Give names, or the `choices` that the numbers index."
        )


def refuse_padding(references: Collection[Label]) -> None:
    """It would pass for a class that is always predicted wrongly."""
    if _PADDING in references:
        raise InputError(
            f"references holds {_PADDING}, which transformers uses for positions that have no label. "
            "Drop those from both sides. If it is a class, give the labels as strings."
        )


def reference_classes(references: Sequence[Label], choices: Sequence[Options] | None) -> Sequence[Label]:
    """Each item's class: the text of the option that its reference names, or the reference itself."""
    if choices is None:
        return references
    return [
        reference_text(row, reference, options) if options else reference
        for row, (reference, options) in enumerate(zip(references, choices, strict=True))
    ]


def without_options(values: Sequence[T], choices: Sequence[Options] | None) -> Iterable[T]:
    """The values of the items that have no options."""
    return compress(values, map(not_, choices)) if choices else values


def read_labels(
    predictions: Sequence[Label],
    references: Sequence[Label],
    choices: Sequence[Options] | None = None,
    questions: Sequence[str | None] | None = None,
    strategy: str = "extract",
) -> Labels:
    """Read every item. The classes of the items without options are their distinct references."""
    check_setting("strategy", strategy, STRATEGIES)
    if choices is None:
        classes, given = set(references), references
        refuse_padding(classes)
        references = _one_spelling(given, classes)
        if references is given and classes.issuperset(predictions):
            return Labels(references, predictions, ["exact"] * len(predictions))
    expected = reference_classes(references, choices)
    reader = LabelReader(without_options(references, choices), strategy)
    nothing = [None] * len(predictions)
    readings = list(map(reader.read, predictions, choices or nothing, questions or nothing))
    labels = Labels(expected, [answer for answer, _ in readings], [step for _, step in readings])
    _refuse_indices(predictions, labels)
    return labels
