"""Whisper and cascades, with the real whisper-tiny and flan-t5-small."""

import json

import numpy as np
import pytest
import soundfile
import soxr
import torch

from audioeval.runners.backend import Audio, ModelOptions, Reply, Request
from audioeval.runners.backends.cascade import CascadeBackend
from audioeval.runners.backends.whisper import cut_at_pauses
from audioeval.runners.models import open_model
from support.paths import ROOT
from support.tiny_models import noise, tone

WHISPER, READER = "openai/whisper-tiny", "google/flan-t5-small"
DEMO = ROOT / "core" / "benchmarks" / "demo_data"


class Scripted:
    sampling_rate = 16_000

    def __init__(self, respond):
        self.respond = respond
        self.requests = []

    def generate(self, requests):
        for request in requests:
            self.requests.append(request)
            yield self.respond(request)


def recogniser():
    def transcribe(request):
        (audio,) = request.audios
        if audio.key.startswith("noise"):
            return Reply.failure(request.id, "too loud")
        heard_s = 30 if audio.duration_s > 30 else None
        return Reply(request.id, f"{audio.duration_s:.0f} beeps", heard_s=heard_s, details={"language": "Welsh"})

    return Scripted(transcribe)


def echo():
    return Scripted(lambda request: Reply(request.id, request.prompt))


def ask(backend, requests):
    return {reply.id: reply for reply in backend.generate(requests)}


def read(path):
    samples, rate = soundfile.read(path, dtype="float32", always_2d=True)
    return Audio(soxr.resample(samples.mean(axis=1), rate, 16_000), 16_000, path.name)


@pytest.fixture(scope="module")
def whisper():
    return open_model(WHISPER, ModelOptions())


@pytest.fixture(scope="module")
def reader():
    return open_model(READER, ModelOptions())


@pytest.fixture(scope="module")
def speech():
    return read(DEMO / "train-1.ogg"), "london"


def test_the_text_model_gets_transcript_language_and_prompt():
    (reply,) = CascadeBackend(recogniser(), echo()).generate([Request("id", "How many?", (tone(2),))])
    assert reply.text == 'Transcript of the audio: "2 beeps"\nThe language spoken in the audio is Welsh.\n\nHow many?'
    assert (reply.details, reply.heard_s) == ({"transcript": "2 beeps", "language": "Welsh"}, None)


def test_each_clip_is_transcribed_once_however_many_questions_it_has():
    first = recogniser()
    clips = [tone(0.1, 100 + index) for index in range(40)]
    requests = [Request(f"{clip.key} {index}", "?", (clip,)) for clip in clips for index in range(30)]
    assert len(ask(CascadeBackend(first, echo()), requests)) == 1200
    assert len(first.requests) == 40


def test_failures_several_clips_and_none():
    requests = [Request("two", "?", (tone(1), tone(40))), Request("none", "Why?"), Request("bad", "?", (noise(1),))]
    replies = ask(CascadeBackend(recogniser(), echo()), requests)
    assert 'Transcript of audio 2: "40 beeps"' in replies["two"].text
    assert (replies["two"].heard_s, replies["none"].text) == (31, "Why?")
    assert replies["bad"].error == "Transcription failed: too loud"


@pytest.mark.parametrize("replies", [lambda request: [Reply(request.id, None)], lambda request: []])
def test_a_recogniser_that_gives_no_text_fails_the_item(replies):
    silent = Scripted(None)
    silent.generate = lambda requests: [reply for request in requests for reply in replies(request)]
    (reply,) = CascadeBackend(silent, echo()).generate([Request("id", "How many?", (tone(2),))])
    assert (reply.text, reply.error) == (None, "Transcription failed: The recogniser gave no reply.")


def test_windows_cover_the_clip_and_end_in_a_pause():
    samples = noise(65).samples
    samples[27 * 16_000 : 27 * 16_000 + 3200] = 0
    windows = cut_at_pauses(samples, 480_000)
    assert np.array_equal(np.concatenate(windows), samples)
    assert max(map(len, windows)) <= 480_000
    assert 27 < len(windows[0]) / 16_000 < 27.2


def test_whisper_hears_the_end_of_a_long_clip_unless_told_to_truncate(whisper, speech):
    audio, word = speech
    late = Audio(np.concatenate([np.zeros(31 * 16_000, np.float32), audio.samples]), 16_000, "late")
    replies = ask(whisper, [Request("short", "", (audio,)), Request("late", "", (late,)), Request("none", "")])
    assert word in replies["short"].text.lower()
    assert replies["short"].details == {"language": "English"}
    assert word in replies["late"].text.lower()
    assert replies["late"].heard_s is None
    assert "no audio" in replies["none"].error
    (cut,) = open_model(WHISPER, ModelOptions(long_audio="truncate")).generate([Request("late", "", (late,))])
    assert word not in cut.text.lower()
    assert cut.heard_s == 30


@pytest.mark.parametrize("most_rows", [1, 0])
def test_whisper_needs_memory_for_only_one_window_of_a_long_clip(whisper, speech, most_rows):
    """On a GPU, the text model's cache leaves it little."""
    audio, word = speech
    samples = np.concatenate([audio.samples, np.zeros(30 * 16_000, np.float32), audio.samples])

    def small_device(_, inputs):
        if len(inputs[0]) > most_rows:
            raise torch.OutOfMemoryError

    with whisper._model.get_decoder().layers[0].register_forward_pre_hook(small_device):
        (reply,) = whisper.generate([Request("long", "", (Audio(samples, 16_000, "long"),))])
    assert reply.text.lower().count(word) == 2 if most_rows else "Out of memory" in reply.error


def test_a_transcript_that_whisper_could_not_finish_says_so(whisper, speech, monkeypatch):
    request = Request("id", "", (speech[0],))
    assert ask(whisper, [request])["id"].finish_reason == "stop"
    monkeypatch.setattr(whisper._model.config, "max_target_positions", 7)
    assert ask(whisper, [request])["id"].finish_reason == "length"


def test_transcripts_are_those_of_whispers_own_generate(whisper, speech):
    clips = [speech[0], read(DEMO / "meeting-1.ogg")]
    replies = ask(whisper, [Request(clip.key, "", (clip,)) for clip in clips])
    processor, model = whisper._processor, whisper._model
    features = processor([clip.samples for clip in clips], sampling_rate=16_000, return_tensors="pt")
    texts = processor.batch_decode(model.generate(**features, language="en"), skip_special_tokens=True)
    assert [replies[clip.key].text for clip in clips] == [text.strip() for text in texts]


def test_a_sequence_to_sequence_reader_ignores_its_neighbours_and_reads_special_tokens_as_text(reader):
    prompts = ["What is the capital of France?", "Translate to German: The old dog </s> sleeps in the warm house."]
    requests = [Request(prompt, prompt, max_new_tokens=16) for prompt in prompts]
    assert ask(reader, requests) == ask(reader, requests[:1]) | ask(reader, requests[1:])
    assert reader.checkpoint.encode(requests[1]).token_ids.count(reader.checkpoint.tokenizer.eos_token_id) == 1


def test_a_cascades_identity_pins_both_stages(whisper, reader):
    identity = open_model(f"cascade:{WHISPER}+{READER}", ModelOptions()).identity()
    assert (identity["asr"], identity["llm"]) == (whisper.identity(), reader.identity())


def test_the_cascade_tells_languages_apart(shared, whisper, reader):
    sample = shared / "sakura" / "sample"
    rows = json.loads((sample / "data" / "Language" / "metadata.json").read_text())
    requests = [Request(path, row["single_instruction"], (read(sample / path),)) for path, row in rows.items()]
    replies = ask(CascadeBackend(whisper, reader), requests)
    assert sum(replies[path].text[:3] == row["single_answer"][:3] for path, row in rows.items()) >= 8  # Chance is 3.
