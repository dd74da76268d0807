import json

import pytest

from audioeval import InputError, compare, load_benchmark, score
from audioeval.benchmarks import fineaudio_preference, fineaudio_rubric_qa
from audioeval.items import Row
from audioeval.metrics.rules.official.fineaudio import asking_order, parse_answers, parse_holistic_score, parse_yes_no
from audioeval.metrics.rules.rubric_replies import read_holistic_score, read_rubric_answers
from support.files import read_jsonl, write_jsonl
from support.grading import make_row, values
from support.layouts.fineaudio_preference import reply, write_copy
from support.submissions import save_run


def test_rubric_qa_reads_chinese_and_counts_what_the_authors_drop(tmp_path):
    items = load_benchmark("fineaudio_rubric_qa", write_copy(tmp_path)).items[4:8]
    assert [fineaudio_rubric_qa.prompt(item) for item in items[:2]] == [
        "判断题：\n钟声响了 1 次吗？",
        "判断题：\n【count】钟声响了 2 次吗？",
    ]
    rows = [Row.of(item, response=response) for item, response in zip(items, ["是", "no", "yes", None], strict=True)]
    found = values(fineaudio_rubric_qa.grade(rows, None))
    assert [found[name] for name in ("accuracy", "yes_recall", "no_recall", "balanced_accuracy")] == [
        0.75,
        1,
        0.5,
        0.75,
    ]
    assert (found["official_accuracy"], found["official_parsed_rate"]) == (1, 0.5)


def test_the_rubrics_come_in_the_authors_order():
    assert asking_order("sample", range(1, 8)) == [1, 2, 5, 4, 3, 7, 6]


@pytest.mark.parametrize(
    ("response", "ours", "theirs"),
    [
        ('[{"id": "q2", "answer": "No"}, {"id": "[q1] rain", "answer": "yes"}]', ["yes", "no"], ["yes", "no"]),
        ("[{'id': 'q1', 'answer': '是'}, {'answer': false, 'id': 'q2'}", ["yes", "no"], None),
        ('<think>[{"id": "q1", "answer": "no"}]</think>' + reply(["q1", "q2"], 2), ["yes", "yes"], None),
        (reply(["q1", "q1", "q2"], 1), [None, "no"], None),
        (reply(["q1"], 1), ["yes", None], None),
        ("[" * 5000, [None, None], None),
    ],
    ids=range(6),
)
def test_reading_a_list_of_answers(response, ours, theirs):
    assert (read_rubric_answers(response, ["q1", "q2"]), parse_answers(response, ["q1", "q2"])) == (ours, theirs)


@pytest.mark.parametrize(
    ("response", "ours", "theirs"),
    [
        ('{"score": 0}', 0, 0),
        ('```json\n{"score": 70}\n```', 70, 70),
        ("Score: 85.5", 85.5, 85),
        ("Score: 7/10", None, 7),
        ("I give it a score of 40 out of 100.", 40, None),
        ("<think>score: 10?</think>60", 60, 10),
        ("100", 100, 100),
        ('{"score": 101}', None, None),
        ('{"score": true}', None, None),
    ],
)
def test_reading_a_holistic_score(response, ours, theirs):
    assert (read_holistic_score(response), parse_holistic_score(response)) == (ours, theirs)


def test_ties_and_failures_are_wrong_whatever_the_order_of_the_rows(tmp_path):
    # People's orders are b > c > a, a > b > c, c > a > b and c > b > a.
    responses = ["1", "3", "2", "5", "5", "1", "4", None, "9", "3", "2", "1"]
    items = load_benchmark("fineaudio_preference:holistic", write_copy(tmp_path))
    rows = [Row.of(item, response=response) for item, response in zip(items, responses, strict=True)]
    found = values(fineaudio_preference.grade(rows, None))
    expected = {
        "pairwise_accuracy": 6 / 12,
        "half_credit_accuracy": 6.5 / 12,
        "pairwise_accuracy_high": 1 / 4,
        "tie_rate": 1 / 12,
        "ranking_accuracy": 1 / 3,
        "official_pairwise_accuracy": 6 / 10,
        "official_ranking_accuracy": 1 / 2,
    }
    assert {name: found[name] for name in expected} == expected
    assert values(fineaudio_preference.grade(rows[::-1], None)) == found
    assert values(fineaudio_preference.grade(rows[1:3], None))["pairwise_accuracy"] == 1
    alone = fineaudio_preference.grade(rows[:1], None)
    assert (values(alone), "Raise --limit" in alone.notes[0]) == ({}, True)


@pytest.mark.parametrize("lost", range(3))
@pytest.mark.parametrize("has_row", [True, False])
def test_a_description_that_lacks_a_response_is_left_out_of_a_comparison(tmp_path, lost, has_row):
    items = load_benchmark("fineaudio_preference:holistic", write_copy(tmp_path / "copy"))
    rows = [Row.of(item, response=response) for item, response in zip(items, "132551419321", strict=True)]
    fewer = [*rows[:lost], *[Row.of(items[lost], response=None)] * has_row, *rows[lost + 1 :]]
    for model, own in (("a", rows), ("b", fewer)):
        save_run(tmp_path / "out", model, own, "fineaudio_preference:holistic", "fineaudio_preference", size=12)
    [found] = compare(tmp_path / "out")
    assert (found["n"], found["difference"]) == (9, 0)


def test_a_run_that_its_rule_cannot_score_holds_up_no_comparison(tmp_path, caplog):
    name = "fineaudio_rubric_qa"
    for model, response in (("a", "yes"), ("b", "no"), ("c", "是")):
        rows = [make_row(at, "yes", response, meta={"sample_id": "s"}) for at in range(10)]
        save_run(tmp_path, model, rows, name, name, settings={"protocol": "authors"})
    assert compare(tmp_path)[0]["difference"] == 1
    assert "c@authors has no official_accuracy" in caplog.text


def test_a_primary_score_that_no_response_counts_in_is_said_to_be_missing(tmp_path):
    rows = [make_row(at, "yes", "是", meta={"sample_id": "s"}) for at in range(10)]
    name = "fineaudio_rubric_qa"
    [result] = score(save_run(tmp_path, "m", rows, name, name, settings={"protocol": "authors"}))
    assert not result["complete"]
    assert result["notes"][0] == "There is no official_accuracy, since its rule can score none of these responses."


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("human_preference_pairwise", {"label": "tie"}, "is neither candidate"),
        ("human_preference_pairwise", {"candidate_a": "a"}, "other records in human_preference/"),
        ("human_preference_ranking", {"label": ["a", "b", "z"]}, r"compared \['g0:z'\]"),
    ],
)
def test_a_preference_that_cannot_be_scored_stops_the_run(tmp_path, file, change, message):
    path = write_copy(tmp_path) / "human_preference" / f"{file}.jsonl"
    write_jsonl(path, [read_jsonl(path)[0] | change])
    with pytest.raises(InputError, match=message):
        load_benchmark("fineaudio_preference", tmp_path)


@pytest.fixture(scope="module")
def parity(shared):
    rows = read_jsonl(shared / "fineaudio_judge" / "parity.jsonl.gz")
    return lambda kind: [row for row in rows if row["kind"] == kind]


@pytest.fixture(scope="module")
def totals(shared):
    return json.loads((shared / "fineaudio_judge" / "expected.json").read_text())


def test_every_official_reading(parity):
    for row in parity("rubric_qa"):
        assert parse_yes_no(row["response"]) == row["official"]["prediction"]
    for row in parity("joint_reply"):
        assert parse_answers(row["response"], row["rubric_ids"]) == row["official"]["answers"]


def test_every_official_total_of_rubric_qa(parity, totals):
    published = parity("rubric_qa")
    rows = [
        make_row(at, row["label"], row["response"], meta={"sample_id": row["sample_id"]})
        for at, row in enumerate(published)
    ]
    tallies = fineaudio_rubric_qa.grade(rows, None).tallies
    for subset, expected in {None: totals["rubric_qa"]["overall"], **totals["rubric_qa"]["by_subset"]}.items():
        keep = [subset in (None, row["subset"]) for row in published]
        expected = expected | {"parsed_rate": expected["scored_questions"] / expected["questions"]}
        for name in (
            "accuracy",
            "yes_recall",
            "no_recall",
            "balanced_accuracy",
            "sample_macro_accuracy",
            "parsed_rate",
        ):
            assert tallies[f"official_{name}"].only(keep).value() == pytest.approx(expected[name])


@pytest.fixture
def preference_rows(parity, tmp_path):
    """The parity data as a copy of the benchmark, and responses that give its candidates' scores."""
    given = {f"{row['group_id']}:{row['candidate_id']}": row for row in parity("candidate_score")}
    sizes = {row["group_id"]: row["rubric_count"] for row in given.values()}
    candidates = [{"candidate_id": name, "audio": "none.wav"} for name in "abc"]
    tables = {
        "candidate_groups": [
            {"group_id": group, "language": "en", "category": "", "prompt": "", "candidates": candidates}
            for group in sizes
        ],
        "prompt_rubrics": [
            {"group_id": group, "rubrics": [{"rubric_id": at, "question": "?"} for at in range(size)]}
            for group, size in sizes.items()
        ],
        "human_preference_pairwise": parity("pair"),
        "human_preference_ranking": parity("ranking"),
    }
    for name, records in tables.items():
        write_jsonl(tmp_path / "human_preference" / f"{name}.jsonl", records)
    return {
        item.id: Row.of(
            item, response=reply(item.meta["rubric_ids"], given[item.id]["yes_count"]) if item.id in given else None
        )
        for item in load_benchmark("fineaudio_preference", tmp_path)
    }


@pytest.mark.parametrize(
    ("kind", "name", "ties"), [("pair", "pairwise", "tie_rate"), ("ranking", "ranking", "ranking_tie_rate")]
)
def test_every_official_preference(parity, totals, preference_rows, kind, name, ties):
    for row in parity(kind):
        names = (
            row["label"]
            if kind == "ranking"
            else [row[side]["candidate_id"] for side in ("candidate_a", "candidate_b")]
        )
        found = values(
            fineaudio_preference.grade([preference_rows[f"{row['group_id']}:{each}"] for each in names], None)
        )
        verdict = found.get(f"official_{name}_accuracy")
        assert row["official"] == {
            "covered": verdict is not None,
            "score_tie": found.get(f"official_{ties}") == 1,
            "correct": verdict == 1,
        }
    found, overall = values(fineaudio_preference.grade(list(preference_rows.values()), None)), totals[name]["overall"]
    assert found[f"official_{name}_accuracy"] == overall["accuracy"]
    assert found[f"official_{ties}"] == overall["ties_counted_as_incorrect"] / overall["covered"]
    for level, expected in {"": overall, **totals[name]["by_consensus_level"]}.items():
        score = f"{name}_accuracy_{level}".rstrip("_")
        assert (found[f"official_{score}"], found[score]) == (
            expected["accuracy"],
            expected["correct"] / expected["eligible"],
        )
