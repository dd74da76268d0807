"""Turning items into rows: load their audio ahead of the model, ask it, and pair each reply with its item."""

import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from audioeval.items import Clip, Item, Row
from audioeval.limits import MOST_RESPONSE_CHARACTERS, response_fault
from audioeval.metrics.rules.errors import InputError
from audioeval.runners.audio import AudioError, EncodedAudio, decode_audio, duration_s, read_audio
from audioeval.runners.backend import DEFAULT_SAMPLING_RATE, Audio, Backend, Reply, Request
from audioeval.runners.prefetch import prefetch
from audioeval.seeding import rank
from audioeval.submissions.record import Settings
from audioeval.submissions.repeats import joined
from audioeval.submissions.store import details_fault, storable


@dataclass(frozen=True, slots=True)
class Trial:
    """An item as it is put to the model: its prompt, and the clips that it hears, which a control may have replaced."""

    item: Item
    prompt: str
    clips: tuple[Clip, ...]
    max_new_tokens: int | None = None  # Where the run's settings give no one limit.


def make_request(trial: Trial, audios: tuple[Audio, ...], settings: Settings, repeat: int = 0) -> Request:
    # Endpoints take a seed of 31 bits.
    seed = int.from_bytes(rank("draw", settings.seed, trial.item.id, repeat)) % 2**31 if settings.temperature else 0
    return Request(
        trial.item.id if settings.repeats == 1 else f"{trial.item.id}#{repeat + 1}",
        trial.prompt,
        audios,
        settings.system,
        settings.max_new_tokens or trial.max_new_tokens or Request.max_new_tokens,
        trial.item.choices,
        settings.temperature,
        settings.top_p,
        seed,
        settings.chat_template,
        settings.chat_template_args,
    )


def stand_in(trial: Trial, settings: Settings) -> Request:
    """The trial's request with a second of silence for each clip, for a model to get ready by or to show its prompt."""
    silence = Audio(np.zeros(DEFAULT_SAMPLING_RATE, np.float32), DEFAULT_SAMPLING_RATE, "stand-in")
    return make_request(trial, (silence,) * len(trial.clips), settings)


def by_clips(trials: Sequence[Trial]) -> list[list[Trial]]:
    """Trials on the same audio together, so that it is decoded, and can be encoded, once."""
    groups: dict[tuple[Clip, ...], list[Trial]] = defaultdict(list)
    for trial in trials:
        groups[trial.clips].append(trial)
    return list(groups.values())


def audio_hash(clips: Sequence[Clip]) -> str | None:
    """What a row records of these clips, or None if one cannot be read."""
    try:
        return _joined_hash([read_audio(clip) for clip in clips])
    except AudioError:
        return None


def seconds_of(clips: Sequence[Clip]) -> float:
    """The clips' total length, or 0 if one cannot be read."""
    try:
        return sum(duration_s(read_audio(clip)) for clip in clips)
    except AudioError:
        return 0.0


def answer(backend: Backend, trials: Sequence[Trial], settings: Settings, save: Callable[[Row], None]) -> float:
    """Call `save` with each trial's row as it finishes. Unreadable audio gives an error row, never silence.

    Returns the seconds that passed from the model's asking for its first request, by when `prepare` has loaded it.
    """
    started = time.perf_counter()
    asked: dict[str, tuple[Row, list[Row]]] = {}  # A request's own row, and those of all its item's repeats.
    unreadable: deque[Row] = deque()
    load = partial(_load, backend.sampling_rate, settings.control == "silence")

    def requests() -> Iterator[Request]:
        nonlocal started
        started = time.perf_counter()
        groups = by_clips(trials)
        with closing(prefetch(load, (group[0].clips for group in groups))) as loads:
            for group, loaded in zip(groups, loads, strict=True):
                for trial in group:
                    row = Row.of(trial.item, prompt=trial.prompt, response=None)
                    if isinstance(loaded, AudioError):
                        row.finish_reason, row.error = "error", str(loaded)
                        unreadable.append(row)
                        continue
                    audios, row.audio_hash = loaded
                    row.duration_s = round(sum(audio.duration_s for audio in audios), 3)
                    rows = [row, *(replace(row) for _ in range(settings.repeats - 1))]
                    repeats = [make_request(trial, audios, settings, repeat) for repeat in range(settings.repeats)]
                    asked.update((request.id, (own, rows)) for request, own in zip(repeats, rows, strict=True))
                    yield from repeats

    def take(reply: Reply) -> None:
        if reply.id not in asked:
            raise InputError(f"The model replied to {reply.id!r:.80}, which is not the id of an unanswered request.")
        row, rows = asked.pop(reply.id)
        _complete(row, reply)
        if all(each.response is not None or each.error for each in rows):
            save(joined(rows))

    unasked = requests()
    replies = backend.generate(unasked)
    try:
        for reply in replies:
            take(reply)
            while unreadable:
                save(unreadable.popleft())
    finally:
        # A generator may have changed its model's settings, and puts them back on closing.
        getattr(replies, "close", lambda: None)()
    if next(unasked, None) is not None:
        raise InputError("The model's `generate` ended before it had taken all its requests. It is called only once.")
    for row in unreadable:
        save(row)
    for request_id in list(asked):
        take(Reply.failure(request_id, "The model gave no reply."))
    return time.perf_counter() - started


def _load(sampling_rate: int, silence: bool, clips: Sequence[Clip]) -> tuple[tuple[Audio, ...], str] | AudioError:
    try:
        encoded = [read_audio(clip) for clip in clips]
        audios = [decode_audio(clip, sampling_rate) for clip in encoded]
    except AudioError as error:
        return error
    if silence:
        audios = [
            replace(audio, samples=np.zeros_like(audio.samples), key=f"silence-{len(audio.samples)}")
            for audio in audios
        ]
    return tuple(audios), _joined_hash(encoded)


def _joined_hash(encoded: Sequence[EncodedAudio]) -> str:
    return "+".join(clip.hash for clip in encoded)


def _complete(row: Row, reply: Reply) -> None:
    if fault := details_fault(reply.details):
        row.finish_reason, row.error = "error", f"Not kept: {fault}."
        return
    row.finish_reason, row.details = reply.finish_reason, dict(reply.details)
    if reply.text is None:
        row.error = storable(reply.error or "The model gave no reply.")[:MOST_RESPONSE_CHARACTERS]
    elif fault := response_fault(reply.text):
        row.finish_reason, row.error = "error", f"Not kept: {fault}."
    else:
        row.response = storable(reply.text)
        row.heard_s = row.duration_s if reply.heard_s is None else round(reply.heard_s, 3)
