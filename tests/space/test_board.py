"""Sources, the cache, and the `audioeval board` command."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from urllib.request import urlopen

import pytest

from audioeval import load_benchmark
from audioeval.publishing.pushing import push
from audioeval.space import board as board_module
from audioeval.space.board import Board
from audioeval.submissions import store
from support.benchmarks import write_pitch_table
from support.boards import save_answers
from support.serve import free_port


def scores(board):
    return {name: entry.score["value"] for name, entry in board.refresh().standings["demo"].entries.items()}


@pytest.fixture
def scored(monkeypatch):
    """The folders that are scored afresh."""
    folders, score_folder = [], board_module.score_folder
    monkeypatch.setattr(board_module, "score_folder", lambda *given: folders.append(given[0]) or score_folder(*given))
    return folders


def test_a_restart_or_a_copy_elsewhere_scores_nothing_again(out, tmp_path, scored):
    folder = save_answers(out, "model", 12)
    copy = shutil.copytree(out, tmp_path / "copy")
    assert scores(Board([out])) == scores(Board([out])) == scores(Board([copy])) == {"model": 0.25}
    assert scored == [folder]


def test_an_edit_that_keeps_the_size_and_the_time_is_scored_again(out):
    path = save_answers(out, "model", 48) / store.PREDICTIONS
    assert scores(Board([out])) == {"model": 1}
    before = path.stat()
    path.write_text(path.read_text().replace('"response":"yes"', '"response":"no."'))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert scores(Board([out])) == {"model": 0.75}


def test_a_refresh_follows_new_and_removed_runs(out):
    first = save_answers(out, "first", 12)
    board = Board([out])
    assert board.refresh() is board.refresh()
    save_answers(out, "second", 24)
    shutil.rmtree(first)
    assert scores(board) == {"second": 0.5}


def test_copies_count_once_and_another_run_cannot_take_a_name(out, tmp_path):
    save_answers(out, "famous", 12)
    save_answers(tmp_path / "other", "famous", 48).parent.rename(out / "a-pretender")
    assert scores(Board([out, shutil.copytree(out, tmp_path / "copy")])) == {
        "famous": 0.25,
        "famous (results/a-pretender)": 1,
    }


def test_a_run_and_its_pushed_copy_count_once(out):
    save_answers(out, "model", 12)
    push(out, "tester/results")
    assert scores(Board([out, "tester/results"])) == {"model": 0.25}


def test_no_overall_score_mixes_two_folders_runs_that_share_a_name(tmp_path):
    pitches = load_benchmark(write_pitch_table(tmp_path / "own", size=20))
    save_answers(tmp_path / "monday", "model", 48)
    save_answers(tmp_path / "tuesday", "model", 24)
    save_answers(tmp_path / "tuesday", "model", 20, pitches)
    overall = Board([tmp_path / "monday", tmp_path / "tuesday"]).refresh().overall(("demo", "pitches"))
    assert {one.name: one.score and one.score["value"] for one in overall} == {
        "model (tuesday/model)": 0.75,
        "model": None,
    }


def test_a_results_dataset_is_read_from_the_hub(out, hub):
    save_answers(out, "model", 36)
    save_answers(out, "model", 12, settings={"control": "silence"})
    push(out, "tester/results")
    board = Board(["tester/results"])
    assert (scores(board), board.results_repo) == ({"model": 0.75}, "tester/results")
    assert board.snapshot.standings["demo"].first.result["scores"]["audio_gain"]["value"] == 0.5


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["nowhere"], "neither a folder"),
        (["nobody/nothing"], "no dataset nobody/nothing"),
        ([__file__], "is a file"),
        ([".", "--data", "absent"], "does not exist"),
        (["--public"], "goes with --publish"),
        (["--publish", "tester/board"], "needs results"),
        ([".", "--publish", "tester/board", "--data", "."], "for this machine"),
    ],
)
def test_bad_arguments_are_named(cli, arguments, named):
    outcome = cli("board", *arguments)
    assert outcome.code == 2
    assert named in outcome.err


def test_a_port_in_use_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        outcome = cli("board", "--port", taken.getsockname()[1])
    assert outcome.code == 2
    assert "Choose another with --port" in outcome.err
    assert "Run `audioeval demo`" in outcome.out


def test_publish_deploys_the_results_folder_by_default(cli, out, hub):
    save_answers(out, "model", 36)
    assert cli("board", "--publish", "tester/board").code == 0
    assert {"app.py", "results/model/demo/run.json"} <= set(hub.repos["spaces/tester/board"].files)


def test_the_command_shows_results_without_torch_and_stops_on_an_interrupt(out):
    save_answers(out, "from-the-demo", 36)
    port = free_port()
    program = (
        "import signal, sys; sys.modules['torch'] = None; signal.signal(signal.SIGINT, signal.default_int_handler);"
        "from audioeval.cli.main import main; main()"
    )
    command = [sys.executable, "-c", program, "board", "--port", str(port)]
    with subprocess.Popen(command, cwd=out.parent, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert f"http://127.0.0.1:{port}/" in process.stdout.readline()
            deadline = time.monotonic() + 120
            while "from-the-demo" not in urlopen(f"http://127.0.0.1:{port}/board/view").read().decode():
                assert time.monotonic() < deadline
                time.sleep(0.05)
            process.send_signal(signal.SIGINT)
            assert process.wait(120) == 0
        finally:
            process.kill()
