"""Files of predictions that no particular tool wrote."""

import gc
import gzip
import json
import subprocess
import sys

import pandas as pd
import pytest

from audioeval import InputError, score
from audioeval.opening import open_submissions
from support.benchmarks import parquet_bytes
from support.files import write_jsonl

QUESTIONS = [
    {"id": "007", "audio": "x/a.wav", "question": "Which?", "choices": ["bell", "drum"], "answer": "drum", "room": "1"},
    {"id": "é", "audio": "x/b.wav", "question": "Is it loud?", "answer": "no", "room": "1"},
    {"id": "3", "audio": "x/b.wav", "question": "What is said?", "answer": "None", "room": "2"},
]
RESPONSES = [{"id": "3", "response": "None"}, {"id": "007", "response": "(B)"}, {"id": "é", "response": "Yes"}]
CSV = "id,response\n3,None\n007,(B)\né,Yes\n"


@pytest.fixture
def table(tmp_path):
    return write_jsonl(tmp_path / "quiz.jsonl", QUESTIONS)


@pytest.fixture
def save(tmp_path):
    def save(content, name="mine.jsonl"):
        if isinstance(content, list):
            return write_jsonl(tmp_path / name, content)
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


def value(results, name="accuracy"):
    return results[0]["scores"][name]["value"]


FORMS = {
    "lines.jsonl": RESPONSES,
    "repeated.jsonl": [{"id": "3", "response": None}, *RESPONSES, *RESPONSES, {"id": 3}],
    "list.json.gz": gzip.compress(json.dumps(RESPONSES).encode()),
    "wrapped.json": json.dumps({"model": "m", "predictions": RESPONSES}, indent=2),
    "by-id.json": json.dumps({row["id"]: row["response"] for row in RESPONSES}),
    "objects-by-id.json": json.dumps({row["id"]: {"output": row["response"]} for row in RESPONSES}, indent=2),
    "clean.csv": CSV,
    "joined.csv": CSV + CSV,
    "macos.tsv": CSV.replace(",", "\t").replace("é", "e\u0301"),
    "parsed-too.csv": "ID;Response;Raw Response\n3;x;None\n007;A;(B)\né;No;Yes\n",
    "by-clip.csv": "file,question,prediction\nb.wav,What is said?,None\n/old/a.wav,Which?,(B)\nb.wav,Is it loud?,Yes\n",
    "table.parquet": parquet_bytes(RESPONSES),
}


@pytest.mark.parametrize("name", FORMS)
def test_responses_are_joined_to_a_users_table_in_any_order(table, save, name):
    [submission] = open_submissions(save(FORMS[name], name), str(table))
    assert [(row.id, row.response) for row in submission.rows] == [("007", "(B)"), ("é", "Yes"), ("3", "None")]


def test_a_joined_file_scores_with_the_tables_groups_and_can_be_saved(cli, table, tmp_path):
    pd.DataFrame(RESPONSES).to_excel(tmp_path / "mine.xlsx", index=False)
    [result] = cli("score", "mine.xlsx", "--benchmark", table, "--out", "saved", "--json").json
    assert (result["model"], result["benchmark"], result["complete"]) == ("mine", "quiz", True)
    assert [group["scores"]["accuracy"]["value"] for group in result["groups"]["room"].values()] == [0.5, 1]
    assert cli("score", "saved", "--json").json == [result]


def test_a_table_of_references_needs_no_audio_and_column_names_apply_to_either_file(save):
    references = save("key,solution\na,yes\nb,no\n", "references.csv")
    columns = {"id": "key", "answer": "solution", "response": "said"}
    assert value(score(save("key,said\nb,No\na,No\n", "mine.csv"), str(references), columns=columns)) == 0.5


def test_missing_ids_make_the_result_incomplete(table, save):
    [result] = score(save(RESPONSES[:2]), str(table))
    assert (result["complete"], result["counts"]["missing"], result["notes"]) == (
        False,
        1,
        ["1 of 3 items have no row."],
    )


@pytest.mark.parametrize(
    ("name", "content", "errors", "unparsed"),
    [
        ("empty.csv", CSV.replace("(B)", ""), 0, 1),
        ("empty.jsonl", [*RESPONSES[::2], {"id": "007", "response": ""}], 0, 1),
        ("null.jsonl", [*RESPONSES[::2], {"id": "007", "response": None}], 1, 0),
        ("nan.jsonl", [*RESPONSES[::2], {"id": "007", "response": float("nan")}], 1, 0),
        ("no-key.jsonl", [*RESPONSES[::2], {"id": "007"}], 1, 0),
        ("error.csv", "id,response,error\n3,None,\n007,,timed out\né,Yes,\n", 1, 0),
        ("titled.csv", "ID,Response,Error\n3,None,\n007,,timed out\né,Yes,\n", 1, 0),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_an_empty_response_is_wrong_and_an_absent_one_failed(table, save, name, content, errors, unparsed):
    [result] = results = score(save(content, name), str(table))
    assert (result["counts"]["errors"], result["counts"]["unparsed"]) == (errors, unparsed)
    assert (value(results), result["complete"]) == (1 / 3, not errors)


@pytest.mark.parametrize("shown", [{"choices": ["Drum", "Bell"]}, {"prompt": "Pick one.\nA. drum\nB. bell"}])
def test_a_letter_means_the_option_that_the_file_showed(table, save, shown):
    rows = [{"prompt": "Well?"} | row for row in RESPONSES]
    rows[1] |= shown | {"response": "A", "answer": "A"}
    [result] = results = score(save(rows), str(table))
    assert value(results) == 2 / 3 and "shuffle:1" in result["signature"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([*RESPONSES, {"id": "7", "response": "A"}], r"1 id that quiz lacks: \['7'\]"),
        ([*RESPONSES, {"id": "007", "response": "A"}], "row 4: the id '007' already has another response, in row 2"),
        ([*RESPONSES, {"response": "A"}], "row 4, column 'id': the cell is empty"),
        ([{"response": "A"}] * 3, "no id column.*order is never trusted"),
        ([{"audio": "b.wav", "response": "A"}], "2 items of quiz have the clip 'b.wav'"),
        ([{"id": "007", "response": ["A", "B"]}], "row 1 .*column 'response': expected text"),
        (
            [RESPONSES[1] | {"answer": "bell"}],
            r"differs from quiz in 1 row,.*\(id '007'\), has the answer 'bell', not 'drum'",
        ),
        ([RESPONSES[2] | {"answer": True}], "has the answer 'True', not 'no'"),
        ([RESPONSES[1] | {"choices": ["bell", "horn"]}], "has the options"),
        ([RESPONSES[1] | {"question": "How many?"}], "asks 'How many.', not 'Which.'"),
    ],
    ids=range(10),
)
def test_rows_that_do_not_fit_the_benchmark_are_named(table, save, rows, message):
    with pytest.raises(InputError, match=message):
        score(save(rows), str(table))


def pairs(*rows, response="prediction"):
    return [{"reference": reference, response: prediction} for reference, prediction in rows]


SENTENCES = [
    ("the bell rang twice at noon", "The bell rang twice at noon."),
    ("we took the late train", "we took a late train"),
]
OPINIONS = [("a dog barks at a passing car", "Traffic, and some animal."), ("rain falls on a tin roof", "It is wet.")]


@pytest.mark.parametrize(
    ("rows", "kind", "name", "expected"),
    [
        (pairs(("yes", "Yes, it is."), ("No", "Yes")), None, "yes_proportion", 1),
        (pairs(("B", "The answer is (B)."), ("A", "A dog, so C")), None, "accuracy", 0.5),
        (pairs(("dog", "It is a dog."), ("sea gull", "cat")), None, "accuracy", 0.5),
        (pairs(*SENTENCES), None, "wer", 1 / 11),
        (pairs(("今天下午钟声响了两次", "今天下午钟声响了三次")), None, "wer", 1 / 10),
        (pairs(("go left", "go right"), response="hypothesis"), None, "wer", 0.5),
        (pairs(("go left", "go right"), ("", "")), "transcription", "wer", 0.5),
    ],
    ids=range(7),
)
def test_references_alone_are_scored_as_what_they_evidently_are(save, rows, kind, name, expected):
    assert value(score(save(rows), kind=kind), name) == expected


def test_references_that_could_be_either_need_a_kind(cli, save):
    path = save(pairs(*OPINIONS))
    refused = cli("score", path)
    assert refused.code == 2 and "--kind transcription" in refused.err
    assert cli("score", path, "--kind", "open", "--json").json[0]["needs_judge"]
    assert cli("score", path, "--kind", "transcription", "--json").json[0]["primary"] == "war"


def test_a_file_with_no_references_asks_for_a_benchmark(save):
    with pytest.raises(InputError, match=r"no answers to score against. Pass --benchmark"):
        score(save(RESPONSES))


def test_a_table_of_one_row_is_not_taken_for_responses_by_id(table, save):
    with pytest.raises(InputError, match="no 'response' column"):
        score(save("key,said\n007,B\n", "mine.csv"), str(table))
    path = save(json.dumps({"key": "007", "said": "B"}), "mine.json")
    assert value(score(path, str(table), columns={"id": "key", "response": "said"})) == 1


def test_scoring_json_loads_no_heavy_library(save):
    script = "import sys, audioeval; audioeval.score(sys.argv[1]); print(*sys.modules)"
    path = save([QUESTIONS[0] | {"response": "B"}])
    loaded = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True, check=True).stdout
    assert not {"pandas", "pyarrow", "torch", "datasets", "openpyxl"} & set(loaded.split())


@pytest.mark.parametrize("switch", [gc.enable, gc.disable])
def test_the_cycle_collector_is_left_as_it_was_found(table, save, switch):
    switch()
    try:
        score(save(RESPONSES), str(table))
        with pytest.raises(InputError):
            score(save("not JSON"), str(table))
        assert gc.isenabled() == (switch is gc.enable)
    finally:
        gc.enable()
