"""Turning the `--judge` argument into a judge."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

from audioeval.grading import JudgeLike
from audioeval.metrics.rules.judging.judge import Judge, make_judge
from audioeval.runners.backend import ModelOptions, Request
from audioeval.runners.models import open_model


def open_judge(judge: JudgeLike | None, base_url: str | None = None) -> Judge | None:
    """Besides all that the metrics take as a judge, this takes a transformers id or folder."""
    if isinstance(judge, str) and not judge.startswith("openai:"):
        judge = LocalJudge(judge)
    return None if judge is None else make_judge(judge, base_url)


class LocalJudge:
    """A callable from prompts to replies. `name` pins the weights, so that verdicts can be cached under it."""

    def __init__(self, model: str) -> None:
        self._backend = open_model(model, ModelOptions())
        identity = self._backend.identity()
        label = Path(model).resolve().name if "fingerprint" in identity else model
        self.name = f"{label}@{hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:12]}"

    def __call__(self, prompts: Sequence[str]) -> list[str]:
        """A prompt that cannot be answered gets an empty reply, which no rule reads as a verdict."""
        requests = [Request(str(index), prompt) for index, prompt in enumerate(prompts)]
        texts = {reply.id: reply.text for reply in self._backend.generate(requests)}
        return [texts[request.id] or "" for request in requests]
