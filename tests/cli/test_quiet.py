import os
from types import SimpleNamespace

import pytest

from audioeval import InputError


@pytest.mark.parametrize(
    ("loader", "command"),
    [
        ("audioeval.runners.profiling.profile", "profile MODEL demo"),
        ("audioeval.runners.rubric", "rubric MODEL a.wav"),
        ("audioeval.runners.judges.open_judge", "score results --judge JUDGE"),
    ],
)
def test_transformers_is_quiet_wherever_weights_load(cli, monkeypatch, loader, command):
    def load(*arguments, **settings):
        raise InputError(f"verbosity {os.environ.get('TRANSFORMERS_VERBOSITY')}")

    monkeypatch.setattr(loader, load)
    monkeypatch.delenv("TRANSFORMERS_VERBOSITY", raising=False)
    monkeypatch.setattr("audioeval.cli.model_work.sys", SimpleNamespace(modules={}))  # As before it is first imported.
    assert "verbosity error" in cli(*command.split()).err
