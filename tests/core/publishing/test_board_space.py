import time
import tomllib
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import httpx2
import pytest

from audioeval import InputError
from audioeval.benchmarks import demo
from audioeval.publishing.board_space import publish_board
from audioeval.publishing.package import package_files
from audioeval.publishing.pushing import push
from support.serve import free_port
from support.spaces import check_out, isolated
from support.submissions import choice_rows, save_run

SPACE = "tester/board"
PROJECT = tomllib.loads((Path(__file__).parents[3] / "pyproject.toml").read_text())


@pytest.fixture
def local(tmp_path):
    return save_run(tmp_path / "local", "kept-here", choice_rows(7))


def first_page(process, address):
    deadline = time.monotonic() + 60
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(httpx2.TransportError):
            if "kept-here" in (text := httpx2.get(address).text):
                return text
        time.sleep(0.2)
    process.kill()
    raise AssertionError(process.communicate()[1][-3000:])


def test_the_space_starts_from_its_own_files(hub, cli, local, tmp_path, monkeypatch):
    push(save_run(tmp_path / "other", "from-the-hub", choice_rows(4)), "tester/results", public=True)
    assert "(private)" in cli("board", "tester/results", local, "--publish", SPACE).out
    space = hub.repos[f"spaces/{SPACE}"]
    assert len(space.messages) == 1 and space.sdk == "gradio" and b"sdk: gradio" in space.files["README.md"]
    assert b"torch" not in space.files["requirements.txt"] and b"gradio" in space.files["requirements.txt"]
    assert not any(text in content for content in space.files.values() for text in (b"hf_dummy", bytes(tmp_path)))
    monkeypatch.setenv("GRADIO_SERVER_PORT", str(port := free_port()))
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "empty"))
    folder = check_out(hub, SPACE, tmp_path / "space")
    with isolated("import runpy; runpy.run_path('app.py', run_name='__main__')", folder) as process:
        try:
            page = first_page(process, f"http://127.0.0.1:{port}/board/view")
        finally:
            process.kill()
    assert all(text in page for text in ("70.0", "from-the-hub", "40.0"))


def test_the_copy_has_every_kind_of_file_that_a_wheel_has():
    declared = {Path(name).suffix for names in PROJECT["tool"]["setuptools"]["package-data"].values() for name in names}
    names = [name for name, _ in package_files()]
    assert {Path(name).suffix for name in names} == {".py", *declared}
    assert not [name for name in names if name.startswith(("audioeval/cli/", "audioeval/runners/"))]


def test_publishing_again_changes_only_what_is_stale(hub, local, tmp_path):
    publish_board(SPACE, [local], public=True)
    space = hub.repos[f"spaces/{SPACE}"]
    assert not space.private and not publish_board(SPACE, [local]).changed
    space.apply("Edit", {"audioeval/gone.py": b"", "NOTES.md": b"Ours"})
    publish_board(SPACE, [save_run(tmp_path / "new", "newer", choice_rows(1))])
    assert {name.split("/")[1] for name in space.files if name.startswith("results/")} == {"newer"}
    assert "audioeval/gone.py" not in space.files and "NOTES.md" in space.files


def test_a_private_dataset_is_said_to_need_a_token_in_the_space(hub, local, caplog):
    push(local, "tester/open", public=True)
    push(local, "tester/closed")
    publish_board(SPACE, ["tester/open", "tester/closed"])
    assert "tester/closed" in caplog.text and "HF_TOKEN" in caplog.text and "tester/open" not in caplog.text


def test_what_cannot_be_shown_is_refused_before_a_space_is_made(hub, tmp_path, monkeypatch):
    monkeypatch.setattr(demo, "BENCHMARK", replace(demo.BENCHMARK, gated=True))
    gated = save_run(tmp_path, "model", choice_rows(8), "demo", "demo")
    for sources, message in [([], "needs results"), (["tester/typo"], "has no dataset"), ([gated], "is gated")]:
        with pytest.raises(InputError, match=message):
            publish_board(SPACE, sources, public=True)
    assert not hub.repos
