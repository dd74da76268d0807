"""The engine's loop: read ahead, schedule, compute, and make do with less when memory runs out."""

import logging
from collections.abc import Callable, Collection, Generator, Iterable, Iterator
from functools import partial

import torch
from torch import Tensor

from audioeval.runners.backend import Reply
from audioeval.runners.backends.out_of_memory import too_large, unless_out_of_memory
from audioeval.runners.backends.sampler import next_tokens
from audioeval.runners.engine import sizing
from audioeval.runners.engine.job import Job
from audioeval.runners.engine.scheduler import Decode, Prefill, Scheduler, TooLarge
from audioeval.runners.engine.stepper import Parts, Stepper

logger = logging.getLogger(__name__)

# Given a step's jobs and their logits, gives each job's next token.
Choose = Callable[[list[Job], Tensor], Tensor]


def as_requested(jobs: list[Job], logits: Tensor) -> Tensor:
    return next_tokens(logits, [job.prompt.request for job in jobs], [len(job.tokens) for job in jobs])


class Loop:
    """Answers one stream of jobs. It yields each job once it has all its tokens, and passes failures through."""

    def __init__(
        self, parts: Parts, limits: sizing.Limits, stop_tokens: Collection[int], choose: Choose = as_requested
    ) -> None:
        self._parts, self._limits, self._stop_tokens, self._choose = parts, limits, stop_tokens, choose
        self._scheduler = Scheduler[Job](limits.max_rows, limits.max_prefill_tokens, stop_tokens)
        self._stepper: Stepper | None = None
        self._pending: Iterator[Job | Reply] = iter(())
        self._exhausted = False

    def run(self, jobs: Iterable[Job | Reply]) -> Generator[Job | Reply, None, None]:
        scheduler = self._scheduler
        self._pending = iter(jobs)
        try:
            while True:
                yield from self._read_ahead()
                if scheduler.idle:
                    return
                self._stepper = self._stepper or self._open()
                step = scheduler.next_step()
                if isinstance(step, TooLarge):
                    yield self._give_all_memory(step.sequence)
                elif (tokens := self._launch(step)) is not None:
                    # The next prompts are tokenized while the GPU works.
                    yield from self._read_ahead()
                    yield from scheduler.record(step, tokens.tolist())
                else:
                    logger.info("Out of memory in a step of %d sequences. Trying a smaller one.", len(step.rows))
                    scheduler.undo(step)
                    if len(step.rows) == 1:
                        yield self._give_all_memory(scheduler.pop_waiting())
        finally:
            self._stepper = None
            torch.cuda.empty_cache()  # Or other programs would find the card still full.

    def alone(self, job: Job) -> Job | Reply:
        """Answer one job, with a cache of just its size."""
        scheduler = Scheduler[Job](1, self._scheduler.max_prefill_tokens, self._stop_tokens)
        job.room = job.most_room
        scheduler.add(job)
        scheduler.use_cache(job.most_slots)
        decoder = self._parts.decoder
        cache_bytes = job.most_slots * sizing.slot_bytes(decoder)
        # A CPU promises memory that it does not have, and the system then ends the process.
        if decoder.device.type == "cpu" and cache_bytes > sizing.free_bytes(decoder.device):
            return too_large(job.prompt)
        try:
            self._stepper = unless_out_of_memory(partial(Stepper, self._parts, job.most_slots, 1))
            while not scheduler.idle:
                step = scheduler.next_step()
                if isinstance(step, TooLarge) or (tokens := self._launch(step)) is None:
                    return too_large(job.prompt)
                scheduler.record(step, tokens.tolist())
            return job
        finally:
            self._stepper = None

    def _read_ahead(self) -> Iterator[Reply]:
        while not self._exhausted and self._scheduler.wants_more:
            job = next(self._pending, None)
            if isinstance(job, Job):
                self._scheduler.add(job)
            elif job is None:
                self._exhausted = True
            else:
                yield job

    def _open(self) -> Stepper | None:
        scheduler = self._scheduler
        scheduler.use_cache(0)
        slots = sizing.affordable_slots(self._parts.decoder, self._limits)
        if self._exhausted and (needed := sum(job.most_slots for job in scheduler.waiting)) <= slots:
            slots = needed
            for job in scheduler.waiting:
                job.room = job.most_room
        while slots:
            if stepper := unless_out_of_memory(partial(Stepper, self._parts, slots, scheduler.max_rows)):
                scheduler.use_cache(slots)
                return stepper
            slots //= 2
        return None

    def _launch(self, step: Prefill[Job] | Decode[Job]) -> Tensor | None:
        if (stepper := self._stepper) is None:
            return None
        jobs, max_tokens = [row.sequence for row in step.rows], self._scheduler.max_prefill_tokens
        return unless_out_of_memory(lambda: self._choose(jobs, stepper.logits(step, max_tokens)))

    def _give_all_memory(self, job: Job) -> Job | Reply:
        """Drop the shared cache for this job's sake. The jobs that were in it start again afterwards."""
        self._stepper = None
        return self.alone(job)
