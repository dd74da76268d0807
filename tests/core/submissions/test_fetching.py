import pytest

from audioeval import InputError, score
from audioeval.publishing.pushing import push
from audioeval.submissions.fetching import fetch_results
from support.submissions import choice_rows, save_run

REPO = "tester/results"


@pytest.fixture
def out(hub, tmp_path):
    save_run(tmp_path / "out", "good", choice_rows(9))
    save_run(tmp_path / "out", "good", choice_rows(5), settings={"control": "silence"})
    save_run(tmp_path / "out", "weak", choice_rows(2))
    push(tmp_path / "out", REPO)
    return tmp_path / "out"


def contents(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def test_score_and_compare_take_a_dataset(cli, out):
    remote, local = ([result | {"folder": ""} for result in cli("score", path, "--json").json] for path in (REPO, out))
    assert remote == local and remote[0]["scores"]["audio_gain"]["value"] == pytest.approx(0.4)
    assert cli("compare", REPO, "--json").json == cli("compare", out, "--json").json


@pytest.mark.parametrize("place", ["", "deep/er/run/"])
def test_only_the_files_of_submissions_are_fetched(hub, out, place):
    own = {f"{place}{name}": (out / "weak/animals" / name).read_bytes() for name in ("run.json", "predictions.jsonl")}
    others = dict.fromkeys([f"{place}clip.wav", f"{place}scores.json", "other[1]/predictions.jsonl", "app.py"], b"x")
    hub.add_dataset("other/results", own | others)
    assert score("other/results")[0]["scores"]["accuracy"]["value"] == 0.2
    assert hub.downloaded("other/results") == set(own)


def test_a_judge_writes_nothing_into_the_hub_cache(out, tmp_path):
    root = fetch_results(REPO)
    before = contents(root)
    for path in (REPO, root):
        score(path, judge=lambda prompts: ["A"] * len(prompts))
    score(REPO, judge=lambda prompts: ["A"] * len(prompts), out=tmp_path / "copy")
    assert contents(root) == before and (tmp_path / "copy/weak/animals/scores.json").is_file()


def test_a_fetched_dataset_opens_offline(out, monkeypatch):
    online = score(REPO)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert score(REPO) == online


def test_a_private_dataset_needs_its_owners_token(out):
    with pytest.raises(InputError, match="hf auth login"):
        fetch_results(REPO, token=False)


def test_too_much_is_refused_before_any_download(hub, out):
    with pytest.raises(InputError, match="The limit is"):
        fetch_results(REPO, max_bytes=100)
    assert not hub.downloaded(REPO)


def test_a_local_path_comes_first_and_a_missing_one_is_named(hub, cli, out, tmp_path):
    hub.add_dataset("tester/empty", {})
    assert "holds no submission" in cli("score", "tester/empty").err
    assert "out/typo does not exist" in cli("score", "out/typo").err
    save_run(tmp_path / REPO, "local", choice_rows(1))
    assert [result["model"] for result in cli("score", REPO, "--json").json] == ["local"]
