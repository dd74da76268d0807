"""Reading the chosen option by rules first, and by a judge, who never sees the reference, where they cannot."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from string import ascii_uppercase

from audioeval.metrics.rules.class_names import Label
from audioeval.metrics.rules.extraction.reasoning import without_reasoning
from audioeval.metrics.rules.judging.judge import Judge
from audioeval.metrics.rules.judging.prompts import own_words, quote, write_prompt
from audioeval.metrics.rules.labels import Labels, Options, read_labels
from audioeval.metrics.rules.tally import Tally, mean

NO_OPTION = -1
JUDGED, JUDGE_FAILED = "judge", "judge_failed"
_LETTER = re.compile(r"(?:(?:answer|option):? )?\(?([A-Z]+)\)?\.?", re.IGNORECASE)


def _letter(index: int) -> str:
    """A to Z, then AA, AB and so on."""
    return (_letter(index // 26 - 1) if index >= 26 else "") + ascii_uppercase[index % 26]


def _read_letter(count: int, reply: str) -> int | None:
    match = _LETTER.fullmatch(own_words(reply))
    indices = {_letter(index): index for index in range(count)} | {_letter(count): NO_OPTION, "NONE": NO_OPTION}
    return indices.get(match[1].upper()) if match else None


def _prompt(response: str, options: Sequence[str], question: str | None) -> str:
    lettered = "".join(f"({_letter(index)}) {quote(option)}\n" for index, option in enumerate(options))
    # Offered as a word, "none" is all that a small judge ever says, so it gets the next letter.
    return write_prompt(
        "Find the option that a response chose. Do not answer the question yourself.",
        {"Question": question, "Response": response},
        f"Which option does the response choose?\n{lettered}({_letter(len(options))}) no option, or several\n"
        "Reply with the letter alone.",
    )


def judge_choices(
    judge: Judge, responses: Sequence[str], choices: Sequence[Sequence[str]], questions: Sequence[str | None]
) -> list[int | None]:
    """Per response: the index of the option that the judge reads in it, NO_OPTION, or None for a failure."""
    indices: list[int | None] = [None] * len(responses)
    # Which letters are valid depends on the number of options.
    prompts: dict[int, dict[int, str]] = defaultdict(dict)
    for at, (response, options, question) in enumerate(zip(responses, choices, questions, strict=True)):
        prompts[len(options)][at] = _prompt(without_reasoning(response).strip(), options, question)
    for count, asked in prompts.items():
        for at, index in zip(asked, judge.ask(list(asked.values()), partial(_read_letter, count)), strict=True):
            indices[at] = index
    return indices


def judge_labels(
    judge: Judge,
    read: Labels,
    responses: Sequence[Label],
    options: Sequence[Sequence[Label]],
    questions: Sequence[str | None] | None,
    judge_all: bool,
) -> Labels:
    """What the rules `read`, with the judge's reading where they had none, or everywhere. A blank is never sent."""
    answers, steps = list(read.answers), list(read.steps)
    asked = [
        at
        for at, response in enumerate(responses)
        if (judge_all or answers[at] is None) and isinstance(response, str) and without_reasoning(response).strip()
    ]
    indices = judge_choices(
        judge,
        [str(responses[at]) for at in asked],
        [list(map(str, options[at])) for at in asked],
        [questions[at] if questions else None for at in asked],
    )
    for at, index in zip(asked, indices, strict=True):
        answers[at] = None if index is None or index == NO_OPTION else options[at][index]
        steps[at] = JUDGE_FAILED if index is None else JUDGED
    return Labels(read.references, answers, steps)


def aligned_tallies(labels: Labels) -> tuple[Tally, Tally]:
    """The shares that are right, and that name an option. A judge failure takes no part in either."""
    is_named = [answer is not None for answer in labels.answers]
    only_blanks_remain = JUDGE_FAILED in labels.steps and JUDGED not in labels.steps and not any(is_named)
    settled = [step != JUDGE_FAILED and not only_blanks_remain for step in labels.steps]
    return mean(labels.correct()).only(settled), mean(is_named).only(settled)


@dataclass(frozen=True)
class Alignment:
    """Each item's reference, answer and step, and whether the response was exactly its reference."""

    labels: Labels
    exact: list[bool]

    @property
    def failures(self) -> int:
        return self.labels.steps.count(JUDGE_FAILED)

    def items(self) -> list[dict[str, object]]:
        """Each item's result, in which a judge failure is neither right nor wrong."""
        return [item | {"correct": None} if item["step"] == JUDGE_FAILED else item for item in self.labels.items()]

    def tallies(self) -> dict[str, Tally]:
        accuracy, aligned_rate = aligned_tallies(self.labels)
        return {
            "accuracy": accuracy,
            "exact_match": mean(self.exact),
            "aligned_rate": aligned_rate,
            "judged_rate": mean([step in (JUDGED, JUDGE_FAILED) for step in self.labels.steps]),
        }


def align(
    responses: Sequence[Label],
    references: Sequence[Label],
    choices: Sequence[Options] | None = None,
    questions: Sequence[str | None] | None = None,
    judge: Judge | None = None,
    judge_all: bool = False,
) -> Alignment:
    """Align each response with one of its options or, where it has none, with one of the distinct references."""
    read = read_labels(responses, references, choices, questions, "extract")
    # Sorted, so that the order of the options says nothing of which is right.
    classes = sorted(set(read.references), key=str)
    options: list[Sequence[Label]] = [own or classes for own in choices or [None] * len(responses)]
    answers = [answer if answer in own else None for answer, own in zip(read.answers, options, strict=True)]
    labels = Labels(read.references, answers, read.steps)
    if judge is not None:
        labels = judge_labels(judge, labels, responses, options, questions, judge_all)
    return Alignment(labels, read_labels(responses, references, choices, questions, "exact").correct())
