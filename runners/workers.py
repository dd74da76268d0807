"""Sharing a run among the processes of `torchrun` or `accelerate launch`, which must see the same output folder."""

import heapq
import os
from collections.abc import Sequence
from datetime import timedelta
from functools import cache
from typing import Any, TypeVar

from audioeval.metrics.rules.errors import InputError
from audioeval.runners.answering import Trial, by_clips, seconds_of
from audioeval.runners.prefetch import prefetch
from audioeval.submissions.record import RunRecord, first_difference

Value = TypeVar("Value")

# Besides its audio, each question costs about as much to answer as this many seconds of audio do to encode.
_SECONDS_PER_QUESTION = 5.0
_PATIENCE = timedelta(days=30)  # The first to finish waits for the last, however long that takes.


class Workers:
    """This process among those of its launcher. Alone, it needs no torch."""

    def __init__(self, alone: bool = False) -> None:
        self.count = 1 if alone else int(os.environ.get("WORLD_SIZE", "1"))
        self.index = int(os.environ.get("RANK", "0")) if self.count > 1 else 0
        if self.count > 1:
            import torch.distributed as distributed

            try:
                if not distributed.is_initialized():
                    distributed.init_process_group("gloo", timeout=_PATIENCE)
            except ValueError as error:
                raise InputError(
                    f"WORLD_SIZE is {self.count}, but the workers cannot meet. {error}. "
                    "Start them with torchrun, or unset WORLD_SIZE."
                ) from error
            self._group = _group_within(distributed.group.WORLD)

    @property
    def leads(self) -> bool:
        """Whether this is the worker that prepares the folder and scores it."""
        return self.index == 0

    def gather(self, value: Value) -> list[Value]:
        """Wait for every worker, and return what each one passed."""
        if self.count == 1:
            return [value]
        import torch.distributed as distributed

        values: list[Any] = [None] * self.count
        distributed.all_gather_object(values, value, group=self._group)
        return values

    def refuse_unlike(self, record: RunRecord) -> None:
        """Machines can hold unlike copies of a model or the data, and the first worker's record speaks for all."""
        own = {**record.response_inputs(), "data": record.data.fingerprint, "limit": record.limit}
        own.pop("source", None)  # That hash of the user's object may well cover the name of this worker's device.
        first, *others = self.gather(own)
        for index, other in enumerate(others, start=1):
            if name := first_difference(first, other):
                raise InputError(
                    f"Worker {index} has {name} = {other.get(name)!r:.80}, but the first has {first.get(name)!r:.80}. "
                    "Give every worker the same model, data and settings."
                )

    def share(self, trials: list[Trial]) -> list[Trial]:
        """This worker's trials. A clip's questions stay together, and each worker gets about as much audio."""
        if self.count == 1:
            return trials
        groups = by_clips(trials)
        measured = self.gather(
            list(prefetch(seconds_of, (group[0].clips for group in groups[self.index :: self.count])))
        )
        costs = [
            measured[number % self.count][number // self.count] + _SECONDS_PER_QUESTION * len(group)
            for number, group in enumerate(groups)
        ]
        owners = balance(costs, self.count)
        return [trial for group, owner in zip(groups, owners, strict=True) if owner == self.index for trial in group]


@cache
def _group_within(_world: object) -> Any:
    """One for all the runs of a launched job, since each group keeps a connection to every worker."""
    import torch.distributed as distributed

    return distributed.new_group(backend="gloo", timeout=_PATIENCE)


def balance(costs: Sequence[float], worker_count: int) -> list[int]:
    """The worker for each cost: the largest first, each to whoever has least so far."""
    loads = [(0.0, worker) for worker in range(worker_count)]
    owners = [0] * len(costs)
    for number in sorted(range(len(costs)), key=lambda number: -costs[number]):
        load, owners[number] = loads[0]
        heapq.heapreplace(loads, (load + costs[number], owners[number]))
    return owners
