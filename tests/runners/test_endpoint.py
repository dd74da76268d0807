"""`openai:NAME`, against scripted servers and a real `transformers serve`."""

import base64
import io
import json

import numpy as np
import pytest
import soundfile

from audioeval.metrics.rules.errors import InputError
from audioeval.runners.backend import ModelOptions, Request
from audioeval.runners.models import open_model
from support import tiny_models
from support.chat_server import Answer, chat_server, last_content
from support.serve import serve
from support.tiny_models import noise, tone


def ask(url, requests, model="ears", **options):
    backend = open_model(f"openai:{model}", ModelOptions(base_url=url, **options))
    return {reply.id: reply for reply in backend.generate(requests)}


def clips_in(body):
    content = last_content(body)
    wavs = [] if isinstance(content, str) else [part["input_audio"]["data"] for part in content[:-1]]
    return [soundfile.read(io.BytesIO(base64.b64decode(wav)), dtype="float32") for wav in wavs]


def hearing_up_to(limit_s):
    """A server that counts a token for each letter and for each second that it hears, and says how many those were."""

    def respond(body):
        content = last_content(body)
        heard_s = round(sum(min(len(samples) / rate, limit_s) for samples, rate in clips_in(body)))
        usage = {"prompt_tokens": heard_s + len(content if isinstance(content, str) else content[-1]["text"])}
        return Answer(raw=json.dumps({"choices": [{"message": {"content": str(heard_s)}}], "usage": usage}).encode())

    return respond


def test_audio_prompt_and_limit_are_sent_and_usage_is_recorded():
    with chat_server(lambda body: Answer("a hen", finish_reason="length")) as server:
        reply = ask(server.url, [Request("id", "Which?", (tone(1), noise(2)), "Be brief.", 9)])["id"]
    assert (reply.text, reply.finish_reason) == ("a hen", "length")
    assert reply.details == {"prompt_tokens": 7, "completion_tokens": 3}
    body = server.requests[-2]  # The last one asks whether the chat template opens a block of reasoning.
    assert (body["max_completion_tokens"], body["temperature"]) == (9, 0)
    assert (body["messages"][0]["content"], last_content(body)[-1]["text"]) == ("Be brief.", "Which?")
    for (samples, rate), audio in zip(clips_in(body), (tone(1), noise(2)), strict=True):
        assert rate == 16_000
        np.testing.assert_allclose(samples, audio.samples, atol=2**-16)


def test_a_refused_item_fails_alone_and_the_key_is_kept_out(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    with chat_server(lambda body: Answer("no, sk-secret", 400) if last_content(body) == "bad" else "fine") as server:
        backend = open_model("openai:ears", ModelOptions(base_url=server.url))
        good, bad = backend.generate([Request("good", "good"), Request("bad", "bad")])
    assert (good.text, bad.finish_reason) == ("fine", "error")
    assert "sk-secret" not in repr([bad, backend.identity(), backend.runtime()])


def test_a_server_that_drops_the_audio_is_refused():
    with chat_server(hearing_up_to(0)) as server, pytest.raises(InputError, match=r"ignores the audio.*cascade:"):
        ask(server.url, [Request("id", "Which?", (tone(1),))])


def test_a_server_that_insists_on_audio_is_accepted():
    with chat_server(lambda body: "a hen" if clips_in(body) else Answer("needs audio", 400)) as server:
        assert ask(server.url, [Request("id", "Which?", (tone(1),))])["id"].text == "a hen"


@pytest.mark.parametrize(
    ("limit_s", "long_audio", "parts", "text", "heard_s"),
    [(999, "whole", 1, "70", None), (30, "whole", 3, "70", None), (30, "truncate", 1, "30", 30)],
)
def test_long_audio_goes_in_windows_only_where_the_server_would_cut_it(limit_s, long_audio, parts, text, heard_s):
    with chat_server(hearing_up_to(limit_s)) as server:
        reply = ask(server.url, [Request("id", "Which?", (noise(70),))], long_audio=long_audio)["id"]
    assert (len(clips_in(server.requests[-1])), reply.text, reply.heard_s) == (parts, text, heard_s)


@pytest.mark.parametrize("probe_s", [1, 30, 35])
@pytest.mark.parametrize("body", [None, b""])
def test_a_probe_that_meets_an_outage_is_sent_again_and_no_clip_is_cut_meanwhile(probe_s, body):
    outage = [Answer("loading the model", 503, raw=body)] * (7 if probe_s == 1 else 6)  # All of one request's tries.

    def respond(request):
        is_probe = [len(samples) / rate for samples, rate in clips_in(request)] == [probe_s]
        return outage.pop() if is_probe and outage else hearing_up_to(30)(request)

    with chat_server(respond) as server:
        replies = ask(server.url, [Request(name, "Which?", (noise(70),)) for name in ("during", "after")])
    assert (replies["during"].text, replies["after"].text) == (None, "70")
    assert "503" in replies["during"].error


def test_transformers_serve_hears_the_audio_and_all_of_a_long_clip(tmp_path):
    folder = tiny_models.qwen2_audio(tmp_path)
    audios = {"tone": tone(2), "noise": noise(2), "long": noise(40)}
    with serve(folder) as url:
        replies = ask(url, [Request(name, "What?", (audio,), None, 12) for name, audio in audios.items()], folder)
    assert replies["tone"].text != replies["noise"].text
    assert replies["long"].details["prompt_tokens"] - replies["tone"].details["prompt_tokens"] >= 38 * 25
