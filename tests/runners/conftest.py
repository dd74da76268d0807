import pytest

from support.benchmarks import write_pitch_table


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_pitch_table(tmp_path / "data")
