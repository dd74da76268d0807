"""The one audio loader: encoded bytes to mono float32 samples at the model's rate."""

import io
import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain

import numpy as np
import soundfile
import soxr
import xxhash

from audioeval import limits
from audioeval.items import Clip
from audioeval.metrics.rules.errors import InputError
from audioeval.runners.backend import DEFAULT_SAMPLING_RATE, Audio, Samples

SHORTEST_S = 0.1  # Encoders fail on less than a few frames.
_BLOCK_FRAMES = 1 << 20
_WHOLE_SHARE = 0.99  # Some writers count a header's own bytes among the samples.
_UNKNOWN_SIZE = 0x7FFF0000  # A program that writes to a pipe cannot know the size, and states about the largest.
_TRAILING_TAG_BYTES = 1024
_OGG_FIRST_PAGE = b"OggS\0\2"
_CUT_SHORT = "the file is cut short, as by an unfinished download or copy"
_MP3_LENGTH_TAG = re.compile(rb"\0{9}(?:Xing|Info)\0{3}")


class AudioError(Exception):
    """One clip cannot be used. The message names it without a local path, since it is saved in the row."""


@dataclass(frozen=True)
class EncodedAudio:
    """A clip's bytes. `hash` covers them and the span that is used."""

    clip: Clip
    content: bytes
    hash: str


def read_audio(clip: Clip) -> EncodedAudio:
    try:
        content = clip.read()
    except OSError as error:
        raise AudioError(f"Cannot read {clip.name}: {error.strerror or error}.") from error
    digest = xxhash.xxh3_128(content)
    if clip.start_s is not None or clip.end_s is not None:
        digest.update(f"{clip.start_s}-{clip.end_s}".encode())
    return EncodedAudio(clip, content, digest.hexdigest())


def decode_audio(encoded: EncodedAudio, sampling_rate: int) -> Audio:
    """Average the channels, cut to the clip's span, resample, and pad a very short clip with silence."""
    clip = encoded.clip
    try:
        samples, rate = _decode(encoded.content, clip.start_s or 0.0, clip.end_s)
        if not len(samples):
            raise ValueError("it holds no samples")
        if not np.isfinite(samples).all():
            raise ValueError("it holds NaN or infinite samples")
    except InputError:
        raise
    except ValueError as error:
        raise AudioError(f"Cannot decode {clip.name}: {error}.") from error
    if rate != sampling_rate:
        samples = soxr.resample(samples, rate, sampling_rate)
    if (lacking := round(SHORTEST_S * sampling_rate) - len(samples)) > 0:
        samples = np.pad(samples, (0, lacking))
    return Audio(samples, sampling_rate, encoded.hash)


def duration_s(encoded: EncodedAudio) -> float:
    """The clip's length, from its header where that has it."""
    with suppress(soundfile.LibsndfileError), soundfile.SoundFile(io.BytesIO(encoded.content)) as file:
        if not _outlasts_header(file, encoded.content):
            whole = file.frames / file.samplerate
            return max(min(whole, encoded.clip.end_s or whole) - (encoded.clip.start_s or 0.0), 0.0)
    return decode_audio(encoded, DEFAULT_SAMPLING_RATE).duration_s


def _decode(content: bytes, start_s: float, end_s: float | None) -> tuple[Samples, int]:
    if not content:
        raise ValueError("the file is empty")
    try:
        with soundfile.SoundFile(io.BytesIO(content)) as file:
            if not _outlasts_header(file, content):
                samples = _read_span(file, start_s, end_s)
                if _is_cut_short(file, content, len(samples) + round(start_s * file.samplerate), end_s):
                    raise ValueError(_CUT_SHORT)
                return samples, file.samplerate
    except soundfile.LibsndfileError as error:
        if content[4:8] != b"ftyp" and not content.startswith(b"\x1aE\xdf\xa3"):
            raise ValueError(
                f"it is damaged, or not wav, flac, mp3, ogg, opus or m4a ({error.error_string.rstrip('.')})"
            ) from error
    return _decode_with_ffmpeg(content, start_s, end_s)


def _outlasts_header(file: soundfile.SoundFile, content: bytes) -> bool:
    """libsndfile stops after the first of several joined files, and at its guess of an untagged MP3's length."""
    if file.format == "OGG":
        return content.count(_OGG_FIRST_PAGE) > 1
    if file.format != "MP3":
        return False
    with soundfile.SoundFile(stream := io.BytesIO(content)) as skimmed, suppress(soundfile.LibsndfileError):
        skimmed.seek(0, soundfile.SEEK_END)
    return len(content) - stream.tell() > _TRAILING_TAG_BYTES


def _read_span(file: soundfile.SoundFile, start_s: float, end_s: float | None) -> Samples:
    first, last = _span(file.frames, file.samplerate, start_s, end_s)
    if first:
        file.seek(first)
    # Mixing block by block keeps many channels from multiplying the memory.
    blocks = [np.zeros(0, np.float32)]
    while first < last and len(block := file.read(min(_BLOCK_FRAMES, last - first), "float32", always_2d=True)):
        blocks.append(block[:, 0] if file.channels == 1 else block.mean(axis=1))
        first += len(block)
    return np.concatenate(blocks)


def _is_cut_short(file: soundfile.SoundFile, content: bytes, reached: int, end_s: float | None) -> bool:
    """Whether the audio ends well before its header says. libsndfile gives what there is, and only logs the rest."""
    rate = file.samplerate
    if end_s is not None and reached >= round(end_s * rate):
        return False
    if file.format == "MP3":  # Without this tag, its length is only an estimate.
        return bool(_MP3_LENGTH_TAG.search(content)) and _falls_short(reached / rate, file.frames / rate)
    log = file.extra_info
    if sizes := re.search(r"(?:data|SSND|Riff size) *: (\d+) \(should be (\d+)\)", log):
        return int(sizes[2]) < _WHOLE_SHARE * int(sizes[1]) and int(sizes[1]) < _UNKNOWN_SIZE
    return "lacks an end-of-stream bit" in log and "Junk after the last page" in log


def _falls_short(reached_s: float, stated_s: float) -> bool:
    return reached_s < _WHOLE_SHARE * stated_s - 0.1


def _decode_with_ffmpeg(content: bytes, start_s: float, end_s: float | None) -> tuple[Samples, int]:
    """MP4 and WebM, which libsndfile does not read, and the files that it would read only in part."""
    try:
        import av
    except ImportError:
        raise InputError(
            "Reading m4a, and some mp3 and ogg files, needs PyAV. Install the `run` extra: pip install '.[run]'."
        ) from None

    blocks, frames, rate, reached_s = [np.zeros(0, np.float32)], 0, 1, 0.0
    # FFmpeg's own downmix is louder than the mean of the channels, so it converts the sample format alone.
    to_float = av.AudioResampler(format="fltp")
    try:
        with av.open(io.BytesIO(content), "r") as container:
            if not container.streams.audio:
                raise ValueError("it has no audio track")
            for frame in chain.from_iterable(map(to_float.resample, container.decode(audio=0))):
                if frames and frame.sample_rate != rate:
                    raise ValueError("its sampling rate changes midway")
                blocks.append(frame.to_ndarray().mean(axis=0, dtype=np.float32))
                frames, rate = frames + frame.samples, frame.sample_rate
                reached_s = max(reached_s, frame.time or 0.0) + frame.samples / rate
                _check_length(frames, rate)
            # An MP3's length may be a guess, and a video's need not be its sound's.
            is_stated = container.format.name != "mp3" and len(container.streams) == 1
            stated_s = (container.duration or 0) / av.time_base if is_stated else 0.0
    except av.FFmpegError as error:
        raise ValueError(f"it is damaged ({error.strerror})") from error
    if _falls_short(reached_s, min(stated_s, end_s or stated_s)):
        raise ValueError(_CUT_SHORT)
    first, last = _span(frames, rate, start_s, end_s)
    return np.concatenate(blocks)[first:last], rate


def _span(frames: int, rate: int, start_s: float, end_s: float | None) -> tuple[int, int]:
    first, last = round(start_s * rate), frames if end_s is None else min(frames, round(end_s * rate))
    if first and first >= frames:
        raise ValueError(f"it lasts {frames / rate:.2f} s, so it cannot start at {start_s:g} s")
    _check_length(last - first, rate)
    return first, last


def _check_length(frames: int, rate: int) -> None:
    if frames > limits.LONGEST_AUDIO_S * rate:
        raise ValueError(f"it is longer than the limit of {limits.LONGEST_AUDIO_S // 3600} hours")
