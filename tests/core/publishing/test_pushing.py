import json
import socket
from dataclasses import replace

import pytest

from audioeval.benchmarks import demo
from audioeval.exporting.score_table import Run
from audioeval.publishing.pushing import push
from audioeval.publishing.repos import Remote
from audioeval.submissions import store
from support.hub import point_clients_at
from support.submissions import choice_rows, save_run

REPO = "tester/results"
FILES = ("predictions.jsonl", "run.json", "scores.json")


@pytest.fixture
def out(tmp_path):
    save_run(tmp_path / "out", "lab/good", choice_rows(8))
    return tmp_path / "out"


def dataset(hub):
    return hub.repos[f"datasets/{REPO}"]


def card(hub):
    return dataset(hub).files["README.md"].decode()


def test_a_push_is_one_commit_to_a_private_dataset_and_a_second_changes_nothing(hub, cli, out):
    first, second = cli("push", out, REPO), cli("push", out, REPO)
    assert (first.code, second.code) == (0, 0)
    assert f"/commit/{dataset(hub).commit} (private)" in first.out and "Nothing to change" in second.out
    assert dataset(hub).private and len(dataset(hub).messages) == 1
    assert set(dataset(hub).files) == {".gitattributes", "README.md", *(f"lab_good/animals/{name}" for name in FILES)}


def test_public_applies_only_to_a_new_dataset(hub, cli, out):
    assert not push(out, "tester/open", public=True).private
    push(out, REPO)
    assert "only to a new dataset" in cli("push", out, REPO, "--public").out and dataset(hub).private


def test_only_the_submission_goes_up_and_its_scores_are_computed_afresh(hub, out):
    folder = out / "lab_good/animals"
    for name in ("clip.wav", ".env", "superseded.jsonl", "../notes.md"):
        (folder / name).write_text("private words")
    store.write_scores(folder, {"scores": {"accuracy": {"value": 0.999}}})
    before = {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}
    push(out, REPO)
    assert not any(b"private words" in content for content in dataset(hub).files.values())
    assert json.loads(dataset(hub).files["lab_good/animals/scores.json"])["scores"]["accuracy"]["value"] == 0.8
    assert "| lab/good | 80.0 [" in card(hub)
    assert before == {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}


def test_later_pushes_keep_the_others_and_the_card_covers_all(hub, out, tmp_path):
    push(out, REPO)
    before = {name: content for name, content in dataset(hub).files.items() if name != "README.md"}
    push(save_run(tmp_path / "b", "lab/good", choice_rows(3), benchmark="birds"), REPO)
    push(save_run(tmp_path / "c", "weak", choice_rows(1)), REPO)
    assert before.items() <= dataset(hub).files.items()
    assert all(text in card(hub) for text in ("| lab/good | **80.0** [", "| 30.0 [", "| weak | 10.0 ["))
    assert not push(out, REPO).changed


def test_an_unfinished_folder_goes_up_whole_and_is_marked(hub, cli, tmp_path):
    rows = choice_rows(10)
    folder = save_run(tmp_path, "model", rows[:2])
    for worker, row in enumerate(rows[2:5]):
        with store.journal(folder, worker) as append:
            append(row)
    with (folder / "predictions.worker0.jsonl").open("a") as file:
        file.write('{"id": "q9", "cl')
    push(folder, REPO)
    (result,) = cli("score", REPO, "--json").json
    assert (result["n"], result["complete"]) == (5, False)
    assert "100.0†" in card(hub) and "5 of 10 (partial)" in card(hub)


@pytest.mark.parametrize(
    ("model", "rows", "fields", "reason"),
    [
        ("lab/good", choice_rows(4, size=4), {"limit": 4}, "10 responses, and this run has 4"),
        ("lab/good", [*choice_rows(9)[:9], replace(choice_rows(9)[9], response=None)], {}, "this run has 9"),
        ("lab/good", choice_rows(1, size=12), {"size": 20}, "a complete run"),
        ("lab/good", choice_rows(1, question="Which bird?"), {}, "10 questions that this run lacks"),
        ("lab good", choice_rows(1), {}, "another model"),
    ],
)
def test_a_fuller_run_is_replaced_only_on_request(hub, cli, out, tmp_path, model, rows, fields, reason):
    push(out, REPO)
    lesser = save_run(tmp_path / "lesser", model, rows, **fields)
    refused = cli("push", lesser, REPO)
    assert refused.code == 2 and reason in refused.err and len(dataset(hub).messages) == 1
    assert cli("push", lesser, REPO, "--replace").code == 0
    assert dataset(hub).files["lab_good/animals/predictions.jsonl"].count(b"\n") == len(rows)


def test_a_fuller_run_replaces_a_partial_one(hub, out, tmp_path):
    push(save_run(tmp_path / "sample", "lab/good", choice_rows(4, size=4), limit=4), REPO)
    assert push(out, REPO).changed and "partial" not in card(hub).lower()


def test_verdicts_go_up_and_are_not_dropped_unasked(hub, cli, out, tmp_path):
    judged = save_run(tmp_path / "judged", "lab/good", choice_rows(8), judge="openai:j")
    store.write_verdicts(judged, {"openai:j": {"abc": "A"}})
    push(judged, REPO)
    assert "verdicts" in cli("push", out, REPO).err and "lab_good/animals/verdicts.jsonl" in dataset(hub).files
    push(out, REPO, replace=True)
    assert "lab_good/animals/verdicts.jsonl" not in dataset(hub).files


def test_two_runs_for_one_folder_are_refused(hub, cli, out):
    save_run(out / "again", "lab/good", choice_rows(2))
    assert "would both be lab_good/animals" in cli("push", out, REPO).err and not hub.repos


def test_a_gated_benchmark_never_goes_to_a_public_dataset(hub, cli, tmp_path, monkeypatch):
    monkeypatch.setattr(demo, "BENCHMARK", replace(demo.BENCHMARK, gated=True))
    folder = save_run(tmp_path, "model", choice_rows(8), benchmark="demo", rules="demo")
    existing = [hub.add_dataset("tester/open", {}), hub.add_dataset("other/open", {}, owner="other")]
    for arguments in ([REPO, "--public"], ["tester/open"], ["other/open", "--pr"]):
        refused = cli("push", folder, *arguments)
        assert refused.code == 2 and "demo is gated" in refused.err
        assert "demo is gated" in cli("run", "baseline:first", "demo", "--push", *arguments).err
    assert len(hub.repos) == 2 and not any(repo.messages or repo.pulls for repo in existing)
    assert push(folder, REPO).private


def test_pull_requests_are_opened_once_and_do_not_conflict(hub, cli, out, tmp_path):
    push(out, REPO, public=True)
    hub.users |= {"hf_ann": "ann", "hf_bo": "bo"}
    folders = {name: save_run(tmp_path / name, name, choice_rows(5)) for name in ("ann", "bo")}
    opened = [push(folders[name], REPO, pr=True, token=f"hf_{name}") for name in ("ann", "bo", "ann")]
    assert [(pushed.url.rpartition("/")[2], pushed.changed) for pushed in opened] == [
        ("1", True),
        ("2", True),
        ("1", False),
    ]
    assert len(dataset(hub).messages) == 1
    assert [(pull.author, set(pull.changes)) for pull in dataset(hub).pulls] == [
        (name, {f"{name}/animals/{file}" for file in FILES}) for name in ("ann", "bo")
    ]
    assert len(cli("score", f"{REPO}@refs/pr/1", "--json").json) == 2
    dataset(hub).merge(1)
    dataset(hub).merge(2)
    assert cli("push", REPO, REPO).code == 0
    assert dataset(hub).messages[-1] == "Update the card" and "| ann | 50.0" in card(hub) and "| bo | 50.0" in card(hub)


def test_a_push_that_loses_a_race_keeps_the_winner(hub, out, tmp_path, monkeypatch):
    commit = Remote.commit

    def after_another(*arguments):
        monkeypatch.setattr(Remote, "commit", commit)
        push(save_run(tmp_path / "rival", "rival", choice_rows(2)), REPO)
        return commit(*arguments)

    monkeypatch.setattr(Remote, "commit", after_another)
    push(out, REPO)
    assert len(dataset(hub).messages) == 2 and "| rival | 20.0" in card(hub) and "| lab/good |" in card(hub)


def test_a_damaged_submission_on_the_hub_blocks_no_other(hub, out):
    hub.add_dataset(REPO, {"bad/animals/run.json": b"{", "bad/animals/predictions.jsonl": b"?\n"})
    assert push(out, REPO).changed and "left out: bad/animals." in card(hub)
    assert not push(REPO, REPO).changed


def test_a_run_on_the_hub_is_rescored_only_when_its_files_change(hub, out, tmp_path, monkeypatch):
    push(out, REPO)
    scored, of = [], Run.of
    monkeypatch.setattr(Run, "of", lambda submission: scored.append(submission.record.model) or of(submission))
    push(save_run(tmp_path / "b", "next", choice_rows(1)), REPO)
    assert scored == ["next"]
    edited = save_run(tmp_path / "c", "lab/good", choice_rows(3)) / "predictions.jsonl"
    dataset(hub).apply("Edit", {"lab_good/animals/predictions.jsonl": edited.read_bytes()})
    push(REPO, REPO)
    assert "| lab/good | **30.0**" in card(hub)


def test_a_large_file_goes_up_once(hub, out, monkeypatch):
    monkeypatch.setattr("support.hub_routes._LARGE_BYTES", 2000)
    assert push(out, REPO).changed and hub.large_files
    assert not push(out, REPO).changed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["results"], "not a Hub id"),
        (["https://example.org/a/b"], "not a Hub id"),
        (["other/results"], "--pr"),
        (["other/missing", "--pr"], "nowhere to go"),
    ],
)
def test_a_repo_that_cannot_be_written_is_bad_input(hub, cli, out, arguments, message):
    hub.add_dataset("other/results", {}, owner="other")
    refused = cli("push", out, *arguments)
    assert refused.code == 2 and message in refused.err and len(hub.repos) == 1


def test_a_folder_without_responses_makes_no_dataset(hub, cli, tmp_path):
    assert "does not exist" in cli("push", tmp_path / "missing", REPO).err
    assert "holds no submission" in cli("push", save_run(tmp_path, "model", []), REPO).err
    assert not hub.repos


@pytest.mark.parametrize("step", ["whoami", "repos/create", "/tree/", "validate-yaml", "preupload", "/commit/"])
def test_the_hub_failing_midway_gives_one_line_and_the_next_push_works(hub, cli, out, step, monkeypatch):
    monkeypatch.setattr("huggingface_hub.utils._http.time.sleep", lambda seconds: None)
    hub.failing, hub.failing_at = 500, step
    failed = cli("push", out, REPO)
    assert failed.code == 1 and failed.err.splitlines()[-1].startswith(f"Error: Cannot write to {REPO}: the Hub")
    hub.failing = None
    assert push(out, REPO).changed and len(dataset(hub).messages) == 1


def test_a_rationed_login_check_does_not_stop_a_push(hub, out):
    hub.failing, hub.failing_at = 429, "whoami"
    assert push(out, REPO).changed


def test_an_unreachable_hub_gives_one_line(hub, cli, out, tmp_path, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        point_clients_at(f"http://127.0.0.1:{deaf.getsockname()[1]}", tmp_path / "cache", monkeypatch)
        failed = cli("push", out, REPO)
    assert failed.code == 1 and "could not be reached" in failed.err and failed.err.count("\n") == 1
