import json

import pytest

from audioeval import InputError, score
from audioeval.metrics.rules.errors import RunStopped
from audioeval.runners import run
from audioeval.submissions import store
from support.benchmarks import ScriptedModel, listen, write_pitch_table, write_tone
from support.files import read_jsonl, write_jsonl


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "results" / "ScriptedModel" / "pitches"


def asked_by(table, **settings):
    model = ScriptedModel()
    run(model, table, **settings)
    return model.asked


def test_a_run_saves_rows_that_score_alone(table, folder, tmp_path):
    [result] = run(ScriptedModel(), table)
    assert (result["n"], result["complete"], result["scores"]["accuracy"]["value"], result["chance"]) == (
        8,
        True,
        1,
        0.25,
    )
    row = read_jsonl(folder / "predictions.jsonl")[1]
    expected = {"id": "q1", "clip": "clips/1.wav", "reference": "middle", "response": "middle", "groups": {"half": "b"}}
    assert (
        row.items() >= (expected | {"finish_reason": "stop", "error": None, "duration_s": 0.3, "heard_s": 0.3}).items()
    )
    assert row["prompt"].startswith("How high is the tone?\n(A) low\n(B) middle\n")
    assert all(str(tmp_path) not in path.read_text() for path in folder.glob("*.json*"))

    table.unlink()
    (folder / "scores.json").write_text('{"scores": {"accuracy": {"value": 0}}}')
    [again] = score(folder)
    assert (again["scores"], again["groups"], again["signature"]) == (
        result["scores"],
        result["groups"],
        result["signature"],
    )


def test_a_finished_run_asks_nothing_and_claims_no_throughput(table):
    assert run(ScriptedModel(), table)[0]["throughput"]["items"] == 8
    model = ScriptedModel()
    assert "throughput" not in run(model, table)[0]
    assert model.asked == []


def test_an_interrupted_run_resumes_past_a_half_written_line(table, folder, tmp_path):
    def interrupted(request):
        if request.id == "q5":
            raise KeyboardInterrupt
        return listen(request)

    with pytest.raises(KeyboardInterrupt):
        run(ScriptedModel(interrupted), table)
    with next(folder.glob("predictions.worker*")).open("a") as journal:
        journal.write('{"id": "q5", "clip": "cli')
    [partial] = score(folder)
    assert (partial["n"], partial["complete"], partial["counts"]["missing"]) == (5, False, 3)

    assert asked_by(table) == ["q5", "q6", "q7"]
    run(ScriptedModel(), table, out="straight")
    assert (folder / "predictions.jsonl").read_text() == (
        tmp_path / "straight/ScriptedModel/pitches/predictions.jsonl"
    ).read_text()


def test_only_items_whose_prompt_or_audio_changed_are_asked_again(table):
    run(ScriptedModel(), table)
    rows = read_jsonl(table)
    rows[1]["question"] = "Which pitch?"
    rows[2]["answer"] = "low"
    write_jsonl(table, rows)
    write_tone(table.parent / "clips" / "4.wav", 210)
    model = ScriptedModel()
    [result] = run(model, table)
    assert model.asked == ["q1", "q4"]
    assert result["scores"]["accuracy"]["value"] == 7 / 8


def test_responses_that_the_data_no_longer_has_are_kept_and_return_with_it(table, folder):
    run(ScriptedModel(), table)
    rows = read_jsonl(table)
    write_jsonl(table, rows[:3])
    assert run(ScriptedModel(), table)[0]["n"] == 3
    write_jsonl(table, rows)
    assert asked_by(table) == []
    assert not (folder / "superseded.jsonl").exists()


@pytest.mark.parametrize(
    ("model", "settings", "field"),
    [
        (ScriptedModel(revision="2"), {}, "revision"),
        (ScriptedModel(), {"max_new_tokens": 9}, "max_new_tokens"),
        (ScriptedModel(), {"shuffle": True}, "shuffle"),
        (ScriptedModel(), {"system": "Be brief."}, "system"),
        (ScriptedModel(), {"prompt": "{question} {choices}"}, "template"),
        (ScriptedModel(), {"long_audio": "truncate"}, "long_audio"),
    ],
)
def test_other_settings_are_refused_by_name_and_overwrite_nothing(table, folder, model, settings, field):
    run(ScriptedModel(), table)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    with pytest.raises(InputError, match=f"made with {field} = "):
        run(model, table, **settings)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_someone_elses_predictions_are_not_overwritten(table, folder):
    write_jsonl(folder / "predictions.jsonl", [{"mine": 1}])
    with pytest.raises(InputError, match=r"holds predictions but no run\.json"):
        run(ScriptedModel(), table)


def test_a_sample_is_never_complete_and_a_larger_run_reuses_it(table, folder):
    [sample] = run(ScriptedModel(), table, limit=4)
    assert (sample["n"], sample["complete"], sample["groups"]["half"]["a"]["n"]) == (4, False, 2)
    assert "limit:4" in sample["signature"]
    assert len(asked_by(table)) == 4

    [again] = run(ScriptedModel(), table, limit=4)
    assert (again["scores"], again["signature"]) == (sample["scores"], sample["signature"])
    assert score(folder)[0]["complete"]
    assert json.loads((folder / "scores.json").read_text())["n"] == 8


def test_unreadable_audio_is_an_error_row_that_earns_nothing_and_is_retried_alone(table, folder, tmp_path):
    (table.parent / "clips" / "2.wav").write_bytes(b"not audio")
    (table.parent / "clips" / "7.wav").unlink()
    [result] = run(ScriptedModel(), table)
    assert (result["complete"], result["counts"]["errors"], result["counts"]["unparsed"]) == (False, 2, 0)
    assert result["scores"]["accuracy"]["value"] == 6 / 8
    assert read_jsonl(folder / "predictions.jsonl")[7]["error"] == "Cannot read clips/7.wav: No such file or directory."

    write_pitch_table(table.parent)
    assert asked_by(table) == ["q2", "q7"]


def test_a_model_that_fails_on_everything_stops_early_and_can_be_mended(tmp_path):
    table = write_pitch_table(tmp_path, size=60)
    broken = ScriptedModel(lambda request: None)
    with pytest.raises(RunStopped, match="scripted failure"):
        run(broken, table, out=tmp_path)
    assert len(broken.asked) == 20
    assert score(tmp_path)[0]["scores"] == {}
    assert run(ScriptedModel(revision="mended"), table, out=tmp_path)[0]["complete"]


def test_failures_that_come_back_before_any_answer_do_not_stop_a_run(tmp_path):
    class Batching(ScriptedModel):
        """Like the engine and `generate`, it refuses an item that is too long while the others are still in work."""

        def generate(self, requests):
            return sorted(super().generate(requests), key=lambda reply: reply.text is not None)

    model = Batching(lambda request: listen(request) if int(request.id[1:]) % 3 else None)
    [result] = run(model, write_pitch_table(tmp_path, size=66), out=tmp_path)
    assert (result["n"], result["counts"]["errors"]) == (66, 22)


def test_a_failed_row_that_is_not_asked_again_still_follows_the_data(table, folder):
    run(ScriptedModel(lambda request: None), table)
    write_jsonl(table, [row | {"answer": "low"} for row in read_jsonl(table)])
    run(ScriptedModel(), table, limit=2)
    assert {row.reference for row in store.read_submission(folder).rows} == {"low"}


def test_unreadable_clips_at_the_start_do_not_stop_a_run(tmp_path):
    table = write_pitch_table(tmp_path, size=60)
    for index in range(25):
        (tmp_path / "clips" / f"{index}.wav").unlink()
    [result] = run(ScriptedModel(), table, out=tmp_path)
    assert (result["n"], result["counts"]["errors"]) == (60, 25)


def test_two_runs_cannot_share_a_folder(table, folder):
    with store.locked(folder), pytest.raises(InputError, match="Another run is writing"):
        run(ScriptedModel(), table)


def test_any_text_can_be_a_response(table, folder):
    run(ScriptedModel(lambda request: "a\nb\u2028\0\ud800 高"), table)
    assert store.read_submission(folder).rows[0].response == "a\nb\u2028\0? 高"


def test_questions_on_one_clip_arrive_together_with_the_same_audio(tmp_path):
    table = write_pitch_table(tmp_path, size=2)
    rows = read_jsonl(table)
    write_jsonl(table, [*rows, rows[0] | {"id": "again"}])
    heard = []
    run(ScriptedModel(lambda request: heard.append((request.id, request.audios[0])) or "low"), table, out=tmp_path)
    assert [item_id for item_id, _ in heard] == ["q0", "again", "q1"]
    assert heard[0][1] is heard[1][1]


def test_a_template_fills_fields_and_leaves_other_braces(table, folder):
    write_jsonl(table, [read_jsonl(table)[0] | {"question": "Is {half} here?"}])
    run(ScriptedModel(), table, prompt='{question} [{half}] {"answer": 1}{no_choices}')
    assert read_jsonl(folder / "predictions.jsonl")[0]["prompt"] == 'Is {half} here? [a] {"answer": 1}'
    with pytest.raises(InputError, match=r"--prompt uses \{reference\}"):
        run(ScriptedModel(), table, prompt="{reference}", out="other")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"limt": 3}, "Closest match: 'limit'"),
        ({"limit": 0}, "at least 1"),
        ({"control": "mute"}, "silence, swap, rotate"),
        ({"backend": "fast"}, "auto, engine, generate"),
    ],
)
def test_bad_settings_are_named(table, settings, message):
    with pytest.raises(InputError, match=message):
        run(ScriptedModel(), table, **settings)


def test_results_flatten_for_a_logger_and_for_pandas(table):
    results = run(ScriptedModel(), table)
    assert results.to_flat_dict() == {"pitches/accuracy": 1.0}
    frame = results.to_pandas()
    assert frame["group"].fillna("all").tolist() == ["all", "half=a", "half=b"]
    assert frame["n"].tolist() == [8, 4, 4]


def overtaken_by(other_run):
    """A model that lets another run finish after its own has been planned, while it answers an earlier benchmark."""
    waiting = [other_run]

    def respond(request):
        while waiting:
            waiting.pop()()
        return listen(request)

    return ScriptedModel(respond)


def test_a_sample_does_not_shrink_a_whole_run_that_finished_after_it_was_planned(table, folder):
    earlier = write_jsonl(table.with_name("earlier.jsonl"), read_jsonl(table))
    with pytest.raises(InputError, match="Another run has taken more items"):
        run(overtaken_by(lambda: run(ScriptedModel(), table)), [earlier, table], limit=4)
    assert (score(folder)[0]["n"], score(folder)[0]["complete"]) == (8, True)
    assert asked_by(table, limit=4) == []


def test_a_run_keeps_the_record_of_one_that_finished_after_it_was_planned(table, folder):
    earlier = write_jsonl(table.with_name("earlier.jsonl"), read_jsonl(table))
    run(overtaken_by(lambda: run(ScriptedModel(), table)), [earlier, table])
    assert store.read_record(folder).runtime["throughput"]["items"] == 8


def test_a_launchers_variable_without_the_launcher_is_named(table, monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    monkeypatch.delenv("RANK", raising=False)
    with pytest.raises(InputError, match=r"WORLD_SIZE is 2.*RANK.*torchrun"):
        run(ScriptedModel(), table)
