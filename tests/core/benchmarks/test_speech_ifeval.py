import json
import shutil
from collections import Counter

import pytest
from huggingface_hub import constants

from audioeval import InputError, load_benchmark, score
from audioeval.benchmarks.speech_ifeval import FILES, grade
from audioeval.items import Row
from audioeval.runners import run
from support.benchmarks import ScriptedModel
from support.chat_server import chat_server, last_content
from support.files import read_jsonl
from support.grading import scores, values
from support.judges import RecordedJudge, judge_by, shown
from support.layouts import speech_ifeval as layout
from support.layouts.building import tar_bytes


@pytest.fixture
def copy(tmp_path):
    return layout.write_copy(tmp_path / "copy")


@pytest.fixture
def backbone():
    """A text model that obeys every instruction."""
    with chat_server(lambda request: layout.obey(last_content(request))) as server:
        yield server


@pytest.fixture
def run_forgetful(copy, tmp_path):
    """Run a model that has forgotten how to reason, so that its IFrate is 2/3."""
    model = ScriptedModel(lambda request: layout.obey(request.prompt).replace("because", "and"))
    return lambda name="speech_ifeval", **settings: run(model, name, data=copy, out=tmp_path / "out", **settings)[0]


def test_the_backbone_is_asked_in_text_and_gives_the_forgetting_rate(run_forgetful, backbone, tmp_path):
    judge = judge_by()
    result = run_forgetful(backbone="openai:text", base_url=backbone.url, judge=judge)
    assert scores(result)["forgetting_rate"] == scores(result)["official_forgetting_rate"] == pytest.approx(-1 / 3)
    system, user = backbone.requests[0]["messages"]
    assert system["content"] == "Follow the given instructions."
    assert user["content"].startswith("Speech Input: [00:00:00 - 00:00:01] Look up")
    assert {shown(prompt, "Question") for prompt in judge.asked} == {"Who speaks? Reason it out."}
    assert [again["scores"] for again in score(tmp_path / "out")] == [result["scores"]]


def test_the_judge_can_come_after_the_backbone(run_forgetful, backbone):
    waiting = run_forgetful(backbone="openai:text", base_url=backbone.url)
    assert (waiting["needs_judge"], "forgetting_rate" in waiting["scores"]) == (True, False)
    for judge in (judge_by(name="fair"), None):
        assert scores(score(waiting["folder"], judge=judge)[0])["forgetting_rate"] == pytest.approx(-1 / 3)


def test_a_backbone_that_comes_later_awaits_the_same_judge(run_forgetful, backbone):
    folder = run_forgetful(judge=judge_by(name="fair"))["folder"]
    assert run_forgetful(backbone="openai:text", base_url=backbone.url)["needs_judge"]
    score(f"{folder}@backbone", judge=judge_by(lambda _: "Result: NO", name="harsh"))
    [unlike] = score(folder)
    assert (unlike["needs_judge"], "forgetting_rate" in unlike["scores"]) == (True, False)
    [finished] = score(folder, judge=judge_by(name="fair"))
    assert (finished["needs_judge"], scores(finished)["forgetting_rate"]) == (False, pytest.approx(-1 / 3))


@pytest.mark.parametrize(("name", "limit", "asked"), [("speech_ifeval:closed_ended", None, 6), ("speech_ifeval", 2, 2)])
def test_the_backbone_gets_just_the_same_items(name, limit, asked, run_forgetful, backbone):
    result = run_forgetful(name, limit=limit, backbone="openai:text", base_url=backbone.url, judge=judge_by())
    own, theirs = (score(result["folder"] + ending, show="wrong")[0] for ending in ("", "@backbone"))
    assert len(backbone.requests) == own["n"] == theirs["n"] == asked
    assert scores(result)["forgetting_rate"] == pytest.approx(scores(result)["ifrate"] - 1)


def test_the_parts_with_rules_need_no_judge(run_forgetful):
    result = run_forgetful("speech_ifeval:creative_writing")
    assert (scores(result)["ifrate"], result["needs_judge"]) == (1, False)


def test_a_local_archive_serves_for_the_audio_folder(copy):
    shutil.rmtree(copy / "data" / "audios")
    (copy / "data" / "audios.tar").write_bytes(tar_bytes(layout.audio()))
    assert load_benchmark("speech_ifeval", copy)[0].clips[0].read() in layout.audio().values()


def test_the_questions_are_fetched_once_and_a_failure_is_not_kept(hub, monkeypatch):
    layout.point_github_at(hub, monkeypatch)
    hub.add_dataset(layout.REPO, {"audios.tar": tar_bytes(layout.audio())})
    with pytest.raises(InputError, match=r"Cannot fetch .*closed_ended_questions.jsonl .*status 404.*--data"):
        load_benchmark("speech_ifeval:text")
    layout.serve(hub)
    with monkeypatch.context() as offline:
        offline.setattr(constants, "HF_HUB_OFFLINE", True)
        with pytest.raises(InputError, match="Offline"):
            load_benchmark("speech_ifeval:text")
    fetched = load_benchmark("speech_ifeval:text")
    hub.failing = 500
    assert load_benchmark("speech_ifeval:text").data == fetched.data


def test_the_published_questions_load_and_give_the_official_verdicts(shared):
    folder = shared / "speech_ifeval"
    loaded, in_text = load_benchmark("speech_ifeval", folder), load_benchmark("speech_ifeval:text", folder)
    assert list(Counter(item.groups["part"] for item in loaded).values()) == [933, 400, 200]
    assert [(item.id, ()) for item in loaded] == [(item.id, item.clips) for item in in_text]
    items = {stem: [item for item in loaded if item.groups["part"] == part] for part, stem in FILES.items()}
    parity, expected = read_jsonl(folder / "parity.jsonl.gz"), json.loads((folder / "expected.json").read_text())
    for model in ("DeSTA2", "Llama3-8B-Instruct"):
        own = [record for record in parity if record["set"] == model]
        rows = [Row.of(items[record["part"]][record["row"]], response=record["response"]) for record in own]
        for row in rows:
            row.question += row.id  # Equal prompts would share one verdict.
        grades = grade(rows, RecordedJudge(record["judge_reply"] for record in own if "judge_reply" in record).judging)
        assert [mark.official for mark in grades.marks] == [record["followed"] for record in own]
        assert 100 * values(grades)["official_ifrate"] == pytest.approx(expected[model]["ifrate_macro"], abs=1e-4)
        for part, stem in FILES.items():
            assert round(100 * values(grades)[f"official_{part}_rate"], 2) == expected[model][stem]["percent"]


def test_a_backbone_that_was_asked_under_other_settings_is_not_used(run_forgetful, backbone):
    first = run_forgetful(backbone="openai:text", base_url=backbone.url, judge=judge_by())
    shutil.rmtree(first["folder"])
    assert "forgetting_rate" not in run_forgetful(max_new_tokens=7, judge=judge_by())["scores"]


def test_the_authors_protocol_keeps_the_two_forgetting_rates_apart(copy, backbone, tmp_path):
    """Only our checks look past reasoning."""
    model = ScriptedModel(lambda request: f"<think>Let me See.</think>{layout.obey(request.prompt)}")
    settings = {"backbone": "openai:text", "base_url": backbone.url, "judge": judge_by(), "protocol": "authors"}
    found = scores(run(model, "speech_ifeval", data=copy, out=tmp_path / "out", **settings)[0])
    assert found["forgetting_rate"] == 0
    assert found["official_forgetting_rate"] == pytest.approx(found["official_ifrate"] - 1) != 0
