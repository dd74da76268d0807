import csv
import json

import pytest

from audioeval import InputError, load_benchmark
from audioeval.benchmarks.sakura import grade, prompt
from audioeval.items import Row
from audioeval.runners import run
from support.benchmarks import perfect_model
from support.files import read_jsonl
from support.grading import make_row, scores, values
from support.judges import RecordedJudge, judge_by, judging_by, shown
from support.layouts import sakura as layout


@pytest.fixture
def copy(tmp_path):
    return layout.write_copy(tmp_path / "sakura-copy")


@pytest.fixture
def served(hub):
    layout.serve(hub)
    return hub


def test_a_perfect_model_scores_one_with_shuffling(copy, tmp_path):
    [result] = run(perfect_model(load_benchmark("sakura", copy)), "sakura", data=copy, out=tmp_path)
    assert result["scores"]["accuracy"]["value"] == 1
    assert "shuffle:1" in result["signature"]
    assert {name: group["n"] for name, group in result["groups"]["hop"].items()} == {"multi": 48, "single": 48}
    assert len(result["groups"]["track_hop"]) == 8


def test_shuffling_takes_away_the_gain_of_picking_the_first_option(copy, cli):
    unshuffled = cli("run", "baseline:first", "sakura:single", "--data", copy, "--no-shuffle", "--out", "a", "--json")
    shuffled = cli("run", "baseline:first", "sakura:single", "--data", copy, "--out", "b", "--json")
    assert unshuffled.json[0]["scores"]["accuracy"]["value"] == 1
    assert shuffled.json[0]["scores"]["accuracy"]["value"] == pytest.approx(0.25, abs=0.15)


def test_part_of_the_benchmark_runs_but_is_not_complete(copy, cli):
    outcome = cli("run", "baseline:first", "sakura", "--data", copy, "--json")
    assert (outcome.code, outcome.json[0]["complete"]) == (0, False)
    assert "has 96 items, where the full benchmark has 4,000" in outcome.json[0]["notes"][0]


def test_the_hub_gives_the_same_result_as_a_local_copy(copy, served, cli):
    [local] = cli("run", "baseline:first", "sakura", "--data", copy, "--out", "a", "--json").json
    [fetched] = cli("run", "baseline:first", "sakura", "--out", "b", "--json").json
    assert (fetched["signature"], fetched["scores"]) == (local["signature"], local["scores"])


def test_a_subset_fetches_only_its_own_track(served):
    loaded = load_benchmark("sakura:language")
    assert (loaded.name, len(loaded)) == ("sakura:Language", 24)
    assert list(loaded.data.revisions) == ["SLLM-multi-hop/LanguageQA"]
    assert not served.downloaded("SLLM-multi-hop/AnimalQA")


def test_a_folder_of_something_else_is_named(tmp_path):
    with pytest.raises(InputError, match=r"has no data/Animal/metadata\.csv"):
        load_benchmark("sakura", tmp_path)


def test_the_published_questions_load_and_keep_their_wording(shared):
    loaded = load_benchmark("sakura", shared / "sakura" / "metadata")
    assert len(loaded) == loaded.data.expected == 4000
    with (shared / "sakura" / "metadata" / "Language" / "metadata.csv").open() as file:
        published = [record["single_instruction"].split() for record in csv.DictReader(file)]
    assert [prompt(item).split() for item in loaded if item.groups["track_hop"] == "Language/single"] == published


def test_the_authors_score_appears_only_with_a_judge_who_sees_the_options_as_shown(copy, tmp_path):
    def judge(prompts):
        assert all(shown(prompt, "Reference") in shown(prompt, "Question") for prompt in prompts)
        verdicts = ["correct" if "strike" in prompt else "incorrect" for prompt in prompts]
        return [f"Explanation: so it seems.\nJudgement: {verdict}" for verdict in verdicts]

    model = perfect_model(load_benchmark("sakura", copy))
    [alone] = run(model, "sakura", data=copy, out=tmp_path / "out")
    assert (list(scores(alone)), alone["needs_judge"]) == (
        ["accuracy", "single_hop_accuracy", "multi_hop_accuracy"],
        False,
    )
    [judged] = run(model, "sakura", data=copy, out=tmp_path / "out", judge=judge)
    assert [scores(judged)[f"official_{hop}accuracy"] for hop in ("", "single_hop_", "multi_hop_")] == [0.5, 0, 1]
    assert judged["counts"]["disputed"] == 48


def answered(index, response, track="Animal"):
    groups = {"track": track, "hop": "single"}
    return make_row(index, "bell", response, "choice", choices=("bell", "drum"), question=f"{index}?", groups=groups)


def test_a_hop_is_the_mean_of_its_tracks_and_a_failed_item_is_wrong_unasked():
    rows = [answered(0, "bell", "Gender"), answered(1, None), answered(2, None), answered(3, "bell")]
    judging = judging_by(lambda prompt: "Explanation: fine.\nJudgement: correct")
    found = values(grade(rows, judging))
    assert (found["official_accuracy"], judging.judge.calls) == (0.5, 2)
    assert found["official_single_hop_accuracy"] == found["single_hop_accuracy"] == pytest.approx((1 + 1 / 3) / 2)


def test_the_official_totals(shared):
    parity = read_jsonl(shared / "sakura" / "parity.jsonl.gz")
    expected = json.loads((shared / "sakura" / "expected.json").read_text())
    made_up = [row for row in parity if row["set"] == "judge_replies"]
    judge = RecordedJudge([row["judge_reply"] for row in made_up])
    grades = grade([answered(index, "bell") for index in range(len(made_up))], judge.judging)
    assert [mark.official for mark in grades.marks] == [row["counted_correct"] for row in made_up]
    assert f"{100 * values(grades)['official_accuracy']:.2f}" == expected.pop("judge_replies")["percent"]

    items = {item.id: item for item in load_benchmark("sakura:single", shared / "sakura" / "metadata")}
    for model, tracks in expected.items():
        own = [row for row in parity if (row["set"], row.get("hop")) == (model, "single")]
        rows = [Row.of(items[f"{row['track']}/{row['file'][:-4]}/single"], response="(a)") for row in own]
        for row in rows:
            row.question += row.id  # Equal prompts would share one verdict.
        grades = grade(rows, RecordedJudge([f"Explanation: x\nJudgement: {row['judgement']}" for row in own]).judging)
        for track, totals in tracks.items():
            part = grades.tallies["official_accuracy"].only([row["track"] == track for row in own])
            assert f"{100 * part.value():.2f}" == totals["percent"]
        average = sum(totals["correct"] / totals["total"] for totals in tracks.values()) / 4
        assert values(grades)["official_single_hop_accuracy"] == pytest.approx(average)


def test_a_rotation_never_awaits_the_authors_judge(copy, tmp_path):
    settings = {"protocol": "authors", "control": "rotate", "judge": judge_by()}
    [result] = run("baseline:first", "sakura", data=copy, out=tmp_path, **settings)
    assert ("position_bias" in result["scores"], result["needs_judge"]) == (True, False)
