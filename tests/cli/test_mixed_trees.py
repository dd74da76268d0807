"""Folders that hold several kinds of run, through `score`, `compare`, `export` and `push`."""

from contextlib import nullcontext

import pytest
import yaml

from audioeval import InputError, compare, score
from audioeval.exporting.formats import export
from audioeval.publishing.pushing import push
from audioeval.submissions import store
from support.submissions import choice_rows, save_run

SAMPLED = {"temperature": 1.0}


def save_mmau(out, model, right, **settings):
    return save_run(out, model, choice_rows(right), "mmau", "mmau", settings=settings)


def save_repeats(out, *later):
    rows = choice_rows(0, details={"repeats": [{"response": text, "log": "/lab/x/1.log"} for text in later]})
    return save_run(out, "a", rows, settings=SAMPLED | {"repeats": 1 + len(later)})


def test_a_push_leaves_every_repeat_as_it_was_answered(hub, tmp_path):
    folder = save_repeats(tmp_path, "It is a /dog/ I hear.", "Key: unmistakably dog, see http://example.org/a")
    push(folder, "tester/results")
    [remote], [local] = score("tester/results", out=tmp_path / "copy"), score(folder)
    assert remote["scores"] == local["scores"] and local["scores"]["accuracy"]["value"] > 0
    later = store.read_submission(tmp_path / "copy/a/animals").rows[0].details["repeats"]
    assert later[0] == {"response": "It is a /dog/ I hear.", "log": "1.log"}
    assert later[1]["response"] == "Key: unmistakably dog, see http://example.org/a"
    assert "folder" not in score("tester/results")[0]


def test_fewer_repeats_never_replace_more(hub, tmp_path):
    more, fewer = save_repeats(tmp_path / "more", "dog", "dog"), save_repeats(tmp_path / "fewer", "dog")
    with pytest.raises(InputError, match="already holds other responses"):
        score(fewer, out=tmp_path / "more")
    push(more, "tester/results")
    with pytest.raises(InputError, match="30 responses, and this run has 20"):
        push(fewer, "tester/results")


@pytest.fixture
def tree(tmp_path):
    for model, right in (("a", 8), ("b", 5)):
        save_mmau(tmp_path, model, right)
        save_mmau(tmp_path, model, right - 4, protocol="authors")
    save_mmau(tmp_path, "a", 2, profile=True)
    return tmp_path


def test_each_kind_of_run_is_compared_with_its_own(tree, caplog):
    found = [(each["a"], each["b"], each["a_value"]) for each in compare(tree / "a", tree / "b")]
    assert found == [("a", "b", 0.8), ("a@authors", "b@authors", 0.4)]
    assert "a@profile has no like run on mmau" in caplog.text


@pytest.mark.parametrize("settings", [{"protocol": "authors"}, {"profile": True}])
def test_one_models_runs_of_two_kinds_hold_up_no_other_benchmark(tmp_path, settings, caplog):
    for model in "ab":
        save_run(tmp_path, model, choice_rows(5))
    save_mmau(tmp_path, "a", 5)
    save_mmau(tmp_path, "a", 5, **settings)
    assert [each["benchmark"] for each in compare(tmp_path / "a", tmp_path / "b")] == ["animals"]
    assert "a has no like run on mmau" in caplog.text


def test_a_benchmark_that_awaits_a_judge_holds_up_no_other(tmp_path, caplog):
    for model in "ab":
        save_mmau(tmp_path, model, 5)
        save_run(tmp_path, model, choice_rows(5, kind="open", choices=()))
    assert [each["benchmark"] for each in compare(tmp_path / "a", tmp_path / "b")] == ["mmau"]
    assert "on animals to compare. Score it with --judge first." in caplog.text
    export(tmp_path, "latex")
    assert "b has no score on animals. Some scores need a judge." in caplog.text


def test_a_refusal_gives_the_whole_way_out(tree):
    other = save_mmau(tree, "c", 5, shuffle=True, max_new_tokens=9)
    with pytest.raises(InputError, match="pass --ignore shuffle --ignore max_new_tokens if"):
        compare(tree / "a/mmau", other)
    with pytest.raises(InputError, match="Run both with --protocol authors"):
        compare(tree / "a/mmau@authors", other)


@pytest.mark.parametrize(("kind", "is_like"), [("choice", True), ("open", False)])
def test_a_judge_counts_only_where_the_primary_score_takes_one(tmp_path, kind, is_like):
    def judge(prompts):
        return ["A" if kind == "choice" else "Result: YES"] * len(prompts)

    for name in "ab":
        judge.name = name
        score(save_run(tmp_path, name, choice_rows(0, kind=kind, response="Hm.")), judge=judge)
    assert ("judge is b, against a" not in export(tmp_path, "markdown")) == is_like
    with nullcontext() if is_like else pytest.raises(InputError, match="differ in `judge`"):
        assert compare(tmp_path)[0]["difference"] == 0
    assert [each["signature"].rpartition("|")[2] for each in score(tmp_path)] == ["judge:a", "judge:b"]


def test_wrong_items_are_those_that_the_primary_score_counts(tmp_path):
    rows = choice_rows(10)
    rows[0].response = "A"  # The right letter, but the authors' rule needs the option's text.
    for protocol, wrong in ((None, []), ("authors", ["q0"])):
        [result] = score(save_run(tmp_path, "a", rows, "mmau", "mmau", settings={"protocol": protocol}), show="wrong")
        assert [item["id"] for item in result["items"]] == wrong


def test_a_table_has_one_row_for_a_model(tree, cli):
    lines = cli("export", tree / "a", tree / "b", "--format", "csv").out.splitlines()[1:]
    assert [[line.split(",")[at] for at in (0, 1, 7)] for line in lines] == [
        ['"a"', "0.8", "0.4"],
        ['"b"', "0.5", "0.1"],
    ]


def test_the_authors_protocol_gets_an_entry_of_its_own(tree):
    entries = yaml.safe_load(export(tree / "b", "eval-results"))
    values = {entry["dataset"]["task_id"]: entry["value"] for entry in entries}
    assert values == {"mmau_accuracy": 0.5, "mmau_official_accuracy": 0.5, "mmau_authors_official_accuracy": 0.1}


@pytest.mark.parametrize("benchmark", ["balsa", "mmau:TEST-MINI"])
def test_a_benchmark_is_chosen_as_run_names_it(tmp_path, benchmark):
    save_mmau(tmp_path, "lab/a", 5)
    save_run(tmp_path, "lab/a", choice_rows(5))
    assert [each["benchmark"] for each in score(tmp_path, benchmark, model="lab_a")] == ["mmau"]
