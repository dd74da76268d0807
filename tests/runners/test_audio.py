import io

import av
import numpy as np
import pytest
import soundfile

from audioeval import limits
from audioeval.items import Clip
from audioeval.runners.audio import AudioError, decode_audio, duration_s, read_audio
from audioeval.runners.prefetch import THREADS, prefetch
from support.benchmarks import pitch_of, tone


def encoded(samples, rate, format="WAV", subtype=None):
    file = io.BytesIO()
    if format != "M4A":
        soundfile.write(file, samples, rate, format=format, subtype=subtype)
        return file.getvalue()
    with av.open(file, "w", format="ipod") as container:
        stream = container.add_stream("aac", rate=rate, layout="stereo")
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples.T), format="fltp", layout="stereo")
        frame.sample_rate = rate
        container.mux(stream.encode(frame) + stream.encode(None))
    return file.getvalue()


def by_ffmpeg(path, samples, codec, rate=48_000, **options):
    """At a variable bit rate, where the codec has one."""
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, rate=rate, layout="mono")
        if codec == "libmp3lame":
            stream.codec_context.options = {"flags": "+qscale", "global_quality": "236"}
        frame = av.AudioFrame.from_ndarray(samples[None], format="fltp", layout="mono")
        frame.sample_rate, frame.pts = rate, 0
        container.mux(stream.encode(frame) + stream.encode(None))
    return path.read_bytes()


def load(content, rate=16_000, **span):
    return decode_audio(read_audio(Clip("clip", lambda: content, **span)), rate)


@pytest.mark.parametrize(
    ("format", "subtype", "rate", "channels"),
    [
        ("WAV", "PCM_16", 16_000, 1),
        ("WAV", "PCM_U8", 8_000, 1),
        ("WAV", "PCM_24", 192_000, 2),
        ("WAV", "FLOAT", 48_000, 6),
        ("FLAC", None, 44_100, 2),
        ("MP3", None, 44_100, 2),
        ("OGG", "VORBIS", 22_050, 2),
        ("OGG", "OPUS", 48_000, 2),
        ("M4A", None, 44_100, 2),
    ],
)
def test_duration_pitch_and_loudness_survive(format, subtype, rate, channels):
    content = encoded(np.tile(tone(440, 2, rate)[:, None], channels), rate, format, subtype)
    loaded = load(content)
    assert (loaded.samples.ndim, loaded.samples.dtype) == (1, np.float32)
    assert loaded.duration_s == pytest.approx(2, abs=0.05)
    assert duration_s(read_audio(Clip("clip", lambda: content))) == pytest.approx(2, abs=0.05)
    assert pitch_of(loaded.samples) == pytest.approx(440, abs=1)
    assert loaded.samples.std() == pytest.approx(0.5 / np.sqrt(2), rel=0.05)


@pytest.mark.parametrize("format", ["WAV", "M4A"])
def test_every_channel_is_heard(format):
    right_only = np.column_stack([np.zeros(32_000, np.float32), tone(seconds=2)])
    assert load(encoded(right_only, 16_000, format)).samples.std() == pytest.approx(0.25 / np.sqrt(2), rel=0.05)


def test_a_very_short_clip_is_padded_with_silence():
    samples = load(encoded(tone(seconds=0.01), 16_000)).samples
    assert len(samples) == 1600
    assert samples[:160].any() and not samples[160:].any()


def test_silence_is_valid_audio():
    assert load(encoded(np.zeros(8000), 16_000)).duration_s == 0.5


@pytest.mark.parametrize("format", ["WAV", "MP3", "M4A"])
def test_a_span_is_cut_out_and_is_other_audio(format):
    content = encoded(np.tile(np.concatenate([tone(300, 1), tone(900, 1)])[:, None], 2), 16_000, format)
    span = load(content, start_s=1.25, end_s=1.75)
    assert (span.duration_s, pitch_of(span.samples)) == (0.5, 900)
    assert span.key != load(content).key


@pytest.mark.parametrize(
    ("content", "span", "cause"),
    [
        (b"", {}, "the file is empty"),
        (b"version https://git-lfs.github.com/spec/v1", {}, "damaged, or not wav"),
        (b"\0\0\0\x18ftypM4A broken", {}, "damaged"),
        (encoded(np.zeros(0), 16_000), {}, "no samples"),
        (encoded(np.full(4000, np.nan), 16_000, subtype="FLOAT"), {}, "NaN"),
        (encoded(tone(seconds=1), 16_000), {"start_s": 5}, "cannot start at 5 s"),
    ],
    ids=["empty", "text", "broken-m4a", "header-only", "nan", "late-start"],
)
def test_unusable_audio_names_the_clip_and_the_cause(content, span, cause):
    with pytest.raises(AudioError, match=f"Cannot decode clip: .*{cause}"):
        load(content, **span)


@pytest.mark.parametrize("format", ["WAV", "AIFF", "RF64", "FLAC", "MP3", "OGG", "M4A"])
def test_a_truncated_file_is_not_heard_in_part(format):
    whole = encoded(np.random.default_rng(0).uniform(-0.5, 0.5, (64_000, 2)).astype(np.float32), 16_000, format)
    with pytest.raises(AudioError, match=r"cut short|damaged"):
        load(whole[: len(whole) * 2 // 3])


def test_a_container_that_ends_between_two_packets_is_not_heard_in_part(tmp_path):
    for name, codec, options in [("a.m4a", "aac", {"movflags": "faststart"}), ("a.webm", "libopus", {})]:
        whole = by_ffmpeg(tmp_path / name, tone(440, 4, 48_000), codec, **options)
        assert load(whole).duration_s == pytest.approx(4, abs=0.05)
        with av.open(str(tmp_path / name)) as container:
            starts = [packet.pos for packet in container.demux()]
        with pytest.raises(AudioError, match="cut short"):
            load(whole[: starts[100]])


def test_an_mp3_that_does_not_state_its_length_is_heard_to_its_end(tmp_path):
    # Its length is then guessed from the first frame, and noise takes many more bits than a tone does.
    samples = np.concatenate([np.random.default_rng(0).uniform(-0.5, 0.5, 48_000), tone(900, 9, 48_000)])
    content = by_ffmpeg(tmp_path / "a.mp3", samples.astype(np.float32), "libmp3lame", write_xing="0")
    assert soundfile.info(tmp_path / "a.mp3").duration < 5
    assert load(content).duration_s == pytest.approx(10, abs=0.05)
    assert duration_s(read_audio(Clip("clip", lambda: content))) == pytest.approx(10, abs=0.05)
    assert pitch_of(load(content, start_s=8, end_s=9).samples) == 900


@pytest.mark.parametrize("format", ["MP3", "OGG"])
def test_files_joined_end_to_end_are_heard_whole_and_never_at_the_wrong_rate(format):
    first = encoded(tone(300, 2, 48_000), 48_000, format)
    joined = load(first + encoded(tone(900, 2, 48_000), 48_000, format))
    assert joined.duration_s == pytest.approx(4, abs=0.15)
    assert pitch_of(joined.samples[-16_000:]) == 900
    with pytest.raises(AudioError, match=r"sampling rate changes|damaged"):
        load(first + encoded(tone(900, 2, 32_000), 32_000, format))


@pytest.mark.parametrize("stated_size", [b"\xff\xff\xff\xff", b"\x00\xf0\xff\x7f", (32_044).to_bytes(4, "little")])
def test_a_wav_whose_writer_did_not_know_its_size_is_whole(stated_size):
    whole = encoded(tone(seconds=1), 16_000)
    assert load(whole[:40] + stated_size + whole[44:]).duration_s == 1


@pytest.mark.parametrize("format", ["FLAC", "M4A"])
def test_audio_past_the_limit_is_refused(monkeypatch, format):
    monkeypatch.setattr(limits, "LONGEST_AUDIO_S", 1)
    with pytest.raises(AudioError, match="longer than the limit"):
        load(encoded(np.zeros((32_000, 2), np.float32), 16_000, format))


def test_prefetching_keeps_the_order_and_stays_only_a_little_ahead():
    taken = []
    results = prefetch(lambda number: -number, (taken.append(number) or number for number in range(1000)))
    assert [next(results) for _ in range(3)] == [0, -1, -2]
    assert 3 < len(taken) <= 4 * THREADS + 3
