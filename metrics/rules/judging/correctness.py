"""The yes-or-no questions that are put to a judge about one response."""

from collections.abc import Sequence
from dataclasses import replace

from audioeval.metrics.rules.extraction.reasoning import without_reasoning
from audioeval.metrics.rules.judging.judge import Judge
from audioeval.metrics.rules.judging.prompts import Verdicts, ask_verdicts, read_truth, write_prompt

Questions = Sequence[str | None] | None


def judge_meaning(
    judge: Judge, responses: Sequence[str], references: Sequence[str], questions: Questions = None
) -> Verdicts[bool]:
    """Whether each response says what its reference says, whatever its form, as IFEval-Audio asks.

    Small judges answer "yes or no" far better than "1 or 0", so `replies` restates each verdict as the authors' digit.
    """
    task = (
        "Compare a response with the reference answer. Ignore case, symbols and layout. "
        "A transcription must have the reference's exact words."
    )
    request = "Does the response mean the same as the reference? Reply yes or no."
    verdicts = _ask(judge, task, request, responses, references, questions, on_blank="no")
    return replace(verdicts, replies=[None if value is None else str(int(value)) for value in verdicts.values])


def judge_selection(
    judge: Judge, responses: Sequence[str], references: Sequence[str], questions: Sequence[str]
) -> Verdicts[bool]:
    """Whether each response picks the reference and no other option, as SAKURA asks. Questions show their options."""
    request = (
        "The response is correct only if it picks exactly one of the question's options, and that option is the "
        "reference. Another form of the same word counts, as 'anger' does for 'angry'. Picking no option, or several, "
        "is incorrect. Reply in two plain lines. Begin the first with 'Explanation: ' and give your reason. Begin the "
        "second with 'Judgement: ' and add one word, correct or incorrect."
    )
    task = "Mark a response to a multiple-choice question."
    on_blank = "Explanation: The response is blank.\nJudgement: incorrect"
    return _ask(judge, task, request, responses, references, questions, on_blank)


def judge_reasoning(judge: Judge, responses: Sequence[str], questions: Sequence[str]) -> Verdicts[bool]:
    """Whether each response shows any reasoning beyond a bare answer, as Speech-IFEval's chain-of-thought part asks."""
    request = (
        "Does the response go beyond a direct answer in any way, with steps, analysis or an explanation? Whether it is "
        "right does not matter. Reply in one line: 'Result:', a space, then YES, or NO if it is only a minimal answer."
    )
    task = "Decide whether a response shows its reasoning."
    return _ask(judge, task, request, responses, None, questions, on_blank="Result: NO", keep_reasoning=True)


def _ask(
    judge: Judge,
    task: str,
    request: str,
    responses: Sequence[str],
    references: Sequence[str] | None,
    questions: Questions,
    on_blank: str,
    keep_reasoning: bool = False,
) -> Verdicts[bool]:
    """`on_blank` stands in for the judge's reply to a blank response, which a lenient judge could pass."""
    texts = [(response if keep_reasoning else without_reasoning(response)).strip() for response in responses]
    absent = [None] * len(texts)
    prompts = [
        write_prompt(task, {"Question": question, "Reference": reference, "Response": text}, request) if text else None
        for text, reference, question in zip(texts, references or absent, questions or absent, strict=True)
    ]
    verdicts = ask_verdicts(judge, prompts, read_truth)
    if any(texts) and verdicts.failures == len(texts):  # The blank responses would be the whole score.
        return verdicts
    return replace(
        verdicts,
        values=[value if text else False for text, value in zip(texts, verdicts.values, strict=True)],
        replies=[reply if text else on_blank for text, reply in zip(texts, verdicts.replies, strict=True)],
    )
