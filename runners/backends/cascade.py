"""A speech recogniser followed by a text model: what a benchmark yields to the words alone."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from audioeval.runners.backend import Audio, Backend, Reply, Request, prepare, render

_PROMPT_VERSION = 1  # Raise it when `_describe` changes, so that saved responses are not reused.
_CLIPS_AHEAD = 32
_REQUESTS_AHEAD = 1024


class CascadeBackend:
    def __init__(self, recogniser: Backend, reader: Backend) -> None:
        self._recogniser = recogniser
        self._reader = reader
        self.unsupported = getattr(reader, "unsupported", ())  # Transcription is always greedy.

    @property
    def sampling_rate(self) -> int:
        return self._recogniser.sampling_rate

    def identity(self) -> dict[str, Any]:
        return {"asr": self._recogniser.identity(), "llm": self._reader.identity(), "cascade_prompt": _PROMPT_VERSION}

    def runtime(self) -> dict[str, Any]:
        return {**self._reader.runtime(), "asr": self._recogniser.runtime()}

    def prepare(self, request: Request) -> None:
        if request.audios:
            prepare(self._recogniser, _transcription(request.audios[0]))
        prepare(self._reader, replace(request, audios=()))

    def render(self, request: Request) -> str:
        unknown = [Reply("", "[transcript]", details={"language": "[language]"}) for _ in request.audios]
        in_text = _in_text(request, unknown)
        return render(self._reader, in_text) or in_text.plain_text

    def generate(self, requests: Iterable[Request]) -> Iterator[Reply]:
        failures: deque[Reply] = deque()
        heard: dict[str, tuple[float | None, dict[str, Any]]] = {}

        def as_text() -> Iterator[Request]:
            for request, transcripts in self._transcribed(requests):
                if failed := next((transcript for transcript in transcripts if transcript.text is None), None):
                    error = failed.error or "The recogniser gave no reply."
                    failures.append(Reply.failure(request.id, f"Transcription failed: {error}"))
                    continue
                heard[request.id] = _heard_s(request.audios, transcripts), _details(transcripts)
                yield _in_text(request, transcripts)

        for reply in self._reader.generate(as_text()):
            heard_s, details = heard.pop(reply.id)
            yield replace(reply, heard_s=heard_s, details={**reply.details, **details})
            while failures:
                yield failures.popleft()
        yield from failures

    def _transcribed(self, requests: Iterable[Request]) -> Iterator[tuple[Request, list[Reply]]]:
        transcripts: dict[str, Reply] = {}
        for ahead, clips in _read_ahead(requests, transcripts):
            asked = [_transcription(audio) for audio in clips.values()]
            transcripts.update((key, Reply(key, None)) for key in clips)
            transcripts.update((reply.id, reply) for reply in self._recogniser.generate(asked))
            for request in ahead:
                yield request, [transcripts[audio.key] for audio in request.audios]


def _transcription(audio: Audio) -> Request:
    return Request(audio.key, "Transcribe the speech.", (audio,), max_new_tokens=4096)


def _in_text(request: Request, transcripts: Sequence[Reply]) -> Request:
    return replace(request, audios=(), prompt=_describe(transcripts) + request.prompt)


def _read_ahead(
    requests: Iterable[Request], known: Mapping[str, Reply]
) -> Iterator[tuple[list[Request], dict[str, Audio]]]:
    """Runs of requests, each with the clips in it that are still to be transcribed."""
    ahead: list[Request] = []
    clips: dict[str, Audio] = {}
    for request in requests:
        ahead.append(request)
        clips.update((audio.key, audio) for audio in request.audios if audio.key not in known)
        if len(clips) >= _CLIPS_AHEAD or len(ahead) >= _REQUESTS_AHEAD:
            yield ahead, clips
            ahead, clips = [], {}
    yield ahead, clips


def _describe(transcripts: Sequence[Reply]) -> str:
    paragraphs = []
    for number, transcript in enumerate(transcripts, start=1):
        audio = "the audio" if len(transcripts) == 1 else f"audio {number}"
        language = transcript.details.get("language")
        spoken = f"\nThe language spoken in {audio} is {language}." if language else ""
        paragraphs.append(f'Transcript of {audio}: "{transcript.text}"{spoken}\n\n')
    return "".join(paragraphs)


def _details(transcripts: Sequence[Reply]) -> dict[str, Any]:
    """A line for each clip."""
    if not transcripts:
        return {}
    return {
        "transcript": "\n".join(transcript.text or "" for transcript in transcripts),
        "language": "\n".join(transcript.details.get("language", "") for transcript in transcripts),
    }


def _heard_s(audios: Sequence[Audio], transcripts: Sequence[Reply]) -> float | None:
    if all(transcript.heard_s is None for transcript in transcripts):
        return None
    return sum(reply.heard_s or audio.duration_s for audio, reply in zip(audios, transcripts, strict=True))
