"""What a method is shown, and how its scores become a choice."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from audioeval.metrics.rules.errors import InputError
from audioeval.runners.compression.methods import Method
from audioeval.seeding import rank

if TYPE_CHECKING:
    import torch
    from torch import Tensor


class LayerStates(NamedTuple):
    """Queries and keys have had their rotary positions applied."""

    queries: Tensor  # (tokens, heads, head size)
    keys: Tensor  # (tokens, key heads, head size)
    values: Tensor  # (tokens, key heads, head size)
    scale: float
    hidden: Tensor  # (tokens, width): the layer's output.

    def between(self, start: int, end: int) -> LayerStates:
        part = slice(start, end)
        return LayerStates(self.queries[part], self.keys[part], self.values[part], self.scale, self.hidden[part])


@dataclass(frozen=True)
class PromptView:
    """One prompt in one layer: the layer before the cut when pruning, and each layer in turn when evicting."""

    length: int
    audio: NDArray[np.int64]  # The positions of its audio tokens, ascending.
    keep: int  # How many candidates will be kept.
    ratio: float
    generator: np.random.Generator  # Seeded by the request's id alone.
    final_norm: Callable[[Tensor], Tensor]  # The norm that the model applies before its output layer.
    read: Callable[[], LayerStates]

    def attention(self, last: int) -> Tensor:
        """The causal attention weights of the `last` final queries: (key heads, heads of each, last, length)."""
        states = self.read()
        queries = states.queries[-last:].float().unflatten(1, (states.keys.shape[1], -1)).permute(1, 2, 0, 3)
        products = (queries.flatten(1, 2) * states.scale) @ states.keys.float().permute(1, 2, 0)
        products = products.unflatten(1, (-1, last))
        products[..., -last:] += products.new_full((last, last), -np.inf).triu(1)
        return products.softmax(-1)


def item_generator(item_id: str) -> np.random.Generator:
    return np.random.default_rng(int.from_bytes(rank("method", item_id)))


def best_positions(method: Method, view: PromptView, shapes: list[tuple[int, ...]], device: torch.device) -> Tensor:
    """The `view.keep` candidates that score highest, ascending. Of equal scores the later one is kept."""
    import torch

    scores = method.score(view)
    shape = tuple(getattr(scores, "shape", ()))
    if shape not in shapes:
        expected = " or ".join(map(str, shapes))
        raise InputError(
            f"The method {method.name!r} gave scores of shape {shape}. Return an array of shape {expected}."
        )
    if isinstance(scores, np.ndarray):
        scores = torch.from_numpy(scores.astype(np.float64)).to(device, non_blocking=True)
    best: Tensor = scores.to(device).argsort(dim=-1, stable=True)[..., -view.keep :]
    return best.sort().values
