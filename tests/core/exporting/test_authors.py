import json

import pytest

from audioeval import InputError, load_benchmark, score
from audioeval.exporting.authors import authors_file
from audioeval.opening import open_submissions
from audioeval.runners import run
from support.benchmarks import ScriptedModel, write_tone
from support.layouts import mmar

RESPONSE = "<think>回声</think> In a cave "


def submission_of(benchmark, data, out, failing=""):
    run(ScriptedModel(lambda request: None if request.id == failing else RESPONSE), benchmark, data=data, out=out)
    return open_submissions(out)[0]


def write_mmau(folder, split, **columns):
    write_tone(folder / "one.wav")
    record = {"id": "one", "audio_id": "one.wav", "question": "Where?", "choices": mmar.CHOICES, "task": "sound"}
    (folder / f"mmau-{split}.json").write_text(json.dumps([record | columns]))
    return folder


def test_every_item_has_its_raw_response_and_a_failed_one_an_empty_string(tmp_path):
    copy = mmar.write_copy(tmp_path / "copy")
    text = authors_file(submission_of("mmar", copy, tmp_path / "out", load_benchmark("mmar", copy)[0].id), "mmar")
    entries = json.loads(text)
    assert text.isascii()
    assert [entry["answer_prediction"] for entry in entries] == ["", *[RESPONSE] * 31]
    for entry, record in zip(entries, mmar.records(), strict=True):
        assert all(entry[key] == record[key] for key in ("id", "answer", "modality", "category", "sub-category"))
        assert sorted(entry["choices"]) == sorted(record["choices"])
    (tmp_path / "mine.json").write_text(text)
    assert score(tmp_path / "mine.json", "mmar", data=copy)[0]["scores"]["official_accuracy"]["value"] == 31 / 32


def test_mmaus_script_and_its_space_each_get_their_own_key(tmp_path):
    mini = write_mmau(tmp_path / "mini", "test-mini", answer="In a cave", difficulty="easy")
    [entry] = json.loads(authors_file(submission_of("mmau", mini, tmp_path / "a"), "mmau"))
    assert (entry["model_output"], entry["answer"], entry["difficulty"]) == (RESPONSE, "In a cave", "easy")
    withheld = write_mmau(tmp_path / "test", "test")
    [entry] = json.loads(authors_file(submission_of("mmau:test", withheld, tmp_path / "b"), "mmau"))
    assert (entry["id"], entry["model_prediction"], "answer" in entry) == ("one", RESPONSE, False)


def test_what_the_scorer_would_misread_is_refused(tmp_path):
    submission = submission_of("mmau", write_mmau(tmp_path / "mini", "test-mini", answer="In a cave"), tmp_path / "out")
    for format, message in {"mmau": "has no difficulty", "mmar": "these answer mmau"}.items():
        with pytest.raises(InputError, match=message):
            authors_file(submission, format)
    submission.rows.clear()
    with pytest.raises(InputError, match="Only 0 of 1 items"):
        authors_file(submission, "mmau")
