"""`python:module:function`."""

import sys
from pathlib import Path

import numpy as np
import pytest

from audioeval.metrics.rules.errors import InputError
from audioeval.runners.backend import Audio, ModelOptions, Request
from audioeval.runners.models import open_model

ONES = Audio(np.ones(16_000, np.float32), 16_000, "ones")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)


def function(source, target="mine:ask"):
    Path("mine.py").write_text(source)
    try:
        return open_model(f"python:{target}", ModelOptions())
    finally:
        sys.modules.pop("mine", None)


def test_it_gets_mono_float32_audio_its_rate_and_the_prompt():
    backend = function("def ask(audio, rate, prompt): return f'{audio.dtype} {audio.shape} {rate} {prompt}'")
    requests = [Request("one", "A?", (ONES,)), Request("two", "B?", (ONES, ONES), "Be brief."), Request("none", "C?")]
    assert [reply.text for reply in backend.generate(requests)] == [
        "float32 (16000,) 16000 A?",
        "float32 (40000,) 16000 Be brief.\n\nB?",
        "float32 (0,) 16000 C?",
    ]


def test_changing_the_array_does_not_reach_the_next_question():
    backend = function("def ask(audio, rate, prompt):\n    audio *= 2\n    return str(audio[0])")
    assert [reply.text for reply in backend.generate([Request(name, "?", (ONES,)) for name in "ab"])] == ["2.0", "2.0"]


def test_one_failing_call_is_one_failure():
    backend = function("def ask(audio, rate, prompt): return {'fine': 'yes', 'number': 3}[prompt]")
    replies = backend.generate([Request(prompt, prompt) for prompt in ("absent", "number", "fine")])
    assert [(reply.text, reply.error) for reply in replies] == [
        (None, "KeyError: 'absent'"),
        (None, "mine:ask returned int, and must return str."),
        ("yes", None),
    ]


def test_it_can_import_a_neighbour_late_and_the_path_is_left_as_it_was():
    path = sys.path.copy()
    Path("late_neighbour.py").write_text("WORD = 'hen'")
    backend = function("def ask(*_):\n    import late_neighbour\n    return late_neighbour.WORD")
    assert [reply.text for reply in backend.generate([Request("id", "?")])] == ["hen"]
    assert sys.path == path


def test_a_module_that_is_edited_within_one_process_answers_with_its_new_code():
    Path("mine.py").write_text("def ask(*_): return 'yes'")
    first, again = (open_model("python:mine:ask", ModelOptions()) for _ in range(2))
    assert first._code.value is again._code.value
    edited = function("def ask(*_): return 'no'")
    assert [reply.text for reply in edited.generate([Request("id", "?")])] == ["no"]


def test_identity_follows_the_source():
    first, again, edited = (function(f"def ask(*_): return {word!r}").identity() for word in ("yes", "yes", "no"))
    assert first == again != edited


@pytest.mark.parametrize(
    ("source", "target", "message"),
    [
        ("", "mine", "Write python:module:function"),
        ("", "yours:ask", "No module 'yours'"),
        ("import absent_package", "mine:ask", "Importing mine failed.*absent_package"),
        ("def ask(:", "mine:ask", "SyntaxError"),
        ("ask = 3", "mine:ask", "mine has no function 'ask'"),
        ("def ask(prompt): ...", "mine:ask", r"function\(audio, sampling_rate, prompt\)"),
    ],
)
def test_a_bad_target_is_refused_on_opening(source, target, message):
    with pytest.raises(InputError, match=message):
        function(source, target)
