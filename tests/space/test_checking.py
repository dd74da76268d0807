"""What a submission claims, against what the board believes."""

import json
import pkgutil
from importlib import import_module

import pytest

import support.layouts
from audioeval import load_benchmark, score
from audioeval.benchmark import fingerprint
from audioeval.publishing.pushing import push
from audioeval.registry import benchmark_names
from audioeval.runners import run
from audioeval.space import library, sources
from audioeval.space.board import Board
from audioeval.submissions import store
from support.benchmarks import ScriptedModel, write_pitch_table
from support.boards import edit_record, edit_rows, save_answers
from support.files import write_jsonl
from support.layouts import mmar

LAYOUTS = sorted({module.name for module in pkgutil.iter_modules(support.layouts.__path__)} & set(benchmark_names()))


def entries(out, benchmark="demo", data=None):
    snapshot = Board([out], data).refresh()
    assert snapshot.refusals == []
    return snapshot.standings[benchmark].entries


def reason(out, data=None):
    [refusal] = Board([out], data).refresh().refusals
    return refusal.reason


def restate_fingerprint(folder, **claims):
    """As a forger would, who knows how fingerprints are made."""
    rows = store.read_submission(folder).rows
    edit_record(folder, {"fingerprint": fingerprint(rows), "size": len(rows), "expected": len(rows), **claims})


@pytest.fixture
def mmar_copy(tmp_path):
    return mmar.write_copy(tmp_path / "copy")


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_benchmark_scores_as_on_the_command_line_with_and_without_its_data(name, out, tmp_path):
    copy = import_module(f"support.layouts.{name}").write_copy(tmp_path / "copy")
    [result] = run("baseline:random", name, data=copy, out=out, shuffle=True)
    for data in (copy, None):
        [entry] = entries(out, name, data).values()
        assert (entry.doubt is None) == (data is not None)
        assert entry.result["scores"] == {key: pytest.approx(value) for key, value in result["scores"].items()}
        assert entry.result["signature"] == result["signature"]


def test_scores_json_is_ignored(out):
    folder = save_answers(out, "boaster", 12)
    (folder / store.SCORES).write_text(json.dumps({"scores": {"accuracy": {"value": 1.0}}, "complete": True}))
    assert entries(out)["boaster"].score["value"] == 0.25


@pytest.mark.parametrize(
    ("forge", "named"),
    [
        (lambda row: {"reference": row["response"]}, "has the reference"),
        (lambda row: {"question": f"Say {row['reference']}."}, "has the question"),
        (lambda row: {"choices": [row["reference"]]}, "has the options"),
        (lambda row: {"choices": row["choices"][::-1]}, "has the options"),
        (lambda row: {"id": f"{row['id']}-again"}, "48 of its ids are not in demo"),
    ],
)
def test_rows_that_contradict_the_data_are_refused_whatever_fingerprint_they_claim(out, forge, named):
    folder = save_answers(out, "forger", 0)
    edit_rows(folder, lambda rows: [row | forge(row) for row in rows])
    assert named in reason(out)
    restate_fingerprint(folder)
    assert named in reason(out)


def test_forged_kinds_groups_meta_and_clips_move_nothing(out):
    save_answers(out, "honest", 20)
    forged = {"kind": "transcription", "groups": {"form": "easy"}, "meta": {"weight": 9}}
    edit_rows(save_answers(out, "forger", 20), lambda rows: [row | forged | {"clip": row["id"]} for row in rows])
    honest, forger = entries(out)["honest"], entries(out)["forger"]
    assert forger.result | {"model": "honest"} == honest.result
    assert forger.data_digest == honest.data_digest


@pytest.mark.parametrize("claims", [{}, {"excluded": {"hard": 28}}])
def test_dropping_the_wrong_rows_makes_a_partial_run(out, claims):
    folder = save_answers(out, "picker", 20)
    edit_rows(folder, lambda rows: rows[:20])
    restate_fingerprint(folder, **claims)
    entry = entries(out)["picker"]
    assert not entry.is_rankable
    assert entry.result["notes"] == ["28 of 48 items have no row."]


@pytest.mark.parametrize("limit", [0, -1, 20, 48])
def test_no_limit_makes_a_sample_complete(out, limit):
    folder = save_answers(out, "picker", 20, limit=20)
    edit_record(folder, limit=limit)
    assert not entries(out)["picker"].is_rankable


def test_without_the_data_a_claim_of_size_or_exclusions_does_not_make_a_run_complete(out, mmar_copy):
    folder = save_answers(out, "picker", 32, load_benchmark("mmar", mmar_copy), {"shuffle": False})
    restate_fingerprint(folder, excluded={"hard": 968}, version="2026")
    entry = entries(out, "mmar")["picker"]
    assert (entry.is_rankable, entry.record.data.version) == (False, None)
    assert entry.doubt == "The board does not have the benchmark's data."


def test_without_the_data_a_borrowed_fingerprint_is_refused(out, mmar_copy):
    folder = save_answers(out, "forger", 0, load_benchmark("mmar", mmar_copy))
    edit_rows(folder, lambda rows: [row | {"reference": row["response"]} for row in rows])
    assert "do not have the data fingerprint that it claims" in reason(out)


@pytest.mark.parametrize("has_data", [True, False])
def test_a_submission_cannot_choose_its_metric(out, mmar_copy, has_data):
    folder = save_answers(out, "model", 8, load_benchmark("mmar", mmar_copy))
    edit_record(folder, {"scoring": {"metric": "word_accuracy"}})
    result = entries(out, "mmar", mmar_copy if has_data else None)["model"].result
    assert (result["primary"], result["scores"]["accuracy"]["value"]) == ("accuracy", 0.25)


def test_a_module_that_a_submission_names_is_neither_fetched_nor_run(out, tmp_path, hub):
    (tmp_path / "module.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    folder = save_answers(out, "model", 8, load_benchmark(write_pitch_table(tmp_path / "own")))
    module = {"name": str(tmp_path / "module.py"), "score": "accuracy", "best": 1, "worst": 0, "code": ""}
    edit_record(folder, {"scoring": {"metric": str(tmp_path / "module.py"), "module": module}})
    assert entries(out, "pitches")["model"].score is None
    assert not (tmp_path / "ran").exists()
    assert hub.downloads == []


def test_a_copy_that_lacks_some_items_checks_those_that_it_has(out, mmar_copy):
    folder = save_answers(out, "model", 8, load_benchmark("mmar", mmar_copy))
    (mmar_copy / "MMAR-meta.json").write_text(json.dumps(mmar.records(size=10)))
    assert "only a part" in entries(out, "mmar", mmar_copy)["model"].doubt
    edit_rows(folder, lambda rows: [row | {"reference": row["response"]} for row in rows])
    assert "has the reference" in reason(out, mmar_copy)


@pytest.mark.parametrize(
    ("claims", "named"),
    [
        ({"rules": "custom"}, "asks for the rules of 'custom'"),
        ({"benchmark": "mmau"}, "asks for the rules of 'demo'"),
        ({"benchmark": "demo:easy"}, "subsets that may be named"),
        ({"benchmark": "os", "rules": "os"}, "Unknown benchmark"),
        ({"model": "x" * 500}, "needs a name of 1 to 200"),
        ({"format_version": 99}, "Upgrade audioeval"),
    ],
)
def test_a_false_record_is_refused_and_breaks_nothing_else(out, claims, named):
    save_answers(out, "honest", 40)
    edit_record(save_answers(out, "forger", 48), **claims)
    snapshot = Board([out]).refresh()
    assert list(snapshot.standings["demo"].entries) == ["honest"]
    [refusal] = snapshot.refusals
    assert refusal.label == "results/forger/demo"
    assert named in refusal.reason
    assert str(out) not in refusal.reason


@pytest.mark.parametrize(
    ("name", "content"), [(store.RECORD, "{"), (store.PREDICTIONS, "[]\n"), (store.PREDICTIONS, "")]
)
def test_a_damaged_file_is_refused(out, name, content):
    (save_answers(out, "model", 48) / name).write_text(content)
    assert any(word in reason(out) for word in (name, "no rows"))


def test_rows_that_crash_a_rule_are_refused(out, mmar_copy):
    folder = save_answers(out, "model", 0, load_benchmark("mmar", mmar_copy), {"shuffle": False})
    edit_record(folder, benchmark="fineaudio_preference", rules="fineaudio_preference")
    assert "not what its benchmark's rules expect" in reason(out)


@pytest.mark.parametrize("latency_s", [0, -1, "fast", None, 1e300])
def test_a_profile_with_impossible_timings_is_refused(out, latency_s):
    costs = {"latency_s": latency_s, "peak_memory_bytes": 1}
    save_answers(out, "model", 4, settings={"profile": True}, details=costs, runtime={"hardware": "Card"})
    assert "has the latency_s" in reason(out)


def test_links_and_oversized_files_are_not_read(out, tmp_path, monkeypatch):
    folder = save_answers(out, "model", 48)
    with monkeypatch.context() as patch:
        patch.setattr(sources, "MOST_FILE_BYTES", 2000)
        assert "larger than the limit" in reason(out)
    (folder / store.PREDICTIONS).rename(tmp_path / "elsewhere")
    (folder / store.PREDICTIONS).symlink_to(tmp_path / "elsewhere")
    assert "is a link" in reason(out)


def test_no_table_or_dataset_that_a_submission_names_is_opened(out, tmp_path, hub):
    table = write_pitch_table(tmp_path / "private")
    hub.add_dataset("someone/pitches", table.parent)
    for model, name in {"by-path": str(table), "by-repo": "someone/pitches", "upwards": "../private/pitches"}.items():
        edit_record(save_answers(out, model, 8, load_benchmark(table)), benchmark=name)
    board = Board([out], out)
    names = list(board.refresh().standings)
    board.load_data(names)
    assert len(names) == 3
    assert not any(board.library.is_loaded(name) for name in names)
    assert hub.downloads == []


def test_a_users_own_table_is_checked_and_played_from_data(out, tmp_path):
    table = write_pitch_table(tmp_path / "own")
    run(ScriptedModel(), table, out=out)
    for data in (table, table.parent):
        board = Board([out], data)
        [entry] = board.refresh().standings["pitches"].entries.values()
        assert (entry.doubt, entry.score["value"]) == (None, 1)
        assert board.library.audio("pitches", "q3", 0) == (table.parent / "clips" / "3.wav").read_bytes()


def test_a_changed_reference_of_a_users_own_table_is_refused(out, tmp_path):
    table = write_pitch_table(tmp_path / "own")
    folder = save_answers(out, "forger", 0, load_benchmark(table))
    edit_rows(folder, lambda rows: [row | {"reference": row["response"]} for row in rows])
    assert "has the reference" in reason(out, table)


def test_audio_gain_comes_from_the_controls_responses_alone_and_a_control_is_no_entry(out):
    save_answers(out, "model", 36)
    control = save_answers(out, "model", 24, settings={"control": "silence"})
    edit_rows(control, lambda rows: [row | {"reference": "nothing"} for row in rows])
    assert entries(out)["model"].result["scores"]["audio_gain"]["value"] == pytest.approx(0.25)
    edit_rows(control, lambda rows: rows[24:])
    assert "audio_gain" not in entries(out)["model"].result["scores"]
    control.rename(out / "disguised")
    assert list(entries(out)) == ["model"]


def test_a_control_that_failed_on_the_easy_items_gives_no_audio_gain(out):
    save_answers(out, "model", 36)
    control = save_answers(out, "model", 24, settings={"control": "silence"})
    edit_rows(control, lambda rows: [row | {"response": None} for row in rows[:24]] + rows[24:])
    assert "audio_gain" not in entries(out)["model"].result["scores"]


def test_a_run_whose_ids_lost_their_folders_in_a_push_is_still_ranked(out, tmp_path):
    rows = [{"id": f"/data/lab/{at}.wav", "question": "A dog?", "answer": "yes", "response": "Yes."} for at in "12"]
    for model in "ab":
        score(write_jsonl(tmp_path / "file.jsonl", rows), model=model, out=out)
    push(out, "tester/results")
    assert [entry.is_rankable for entry in entries("tester/results", "custom").values()] == [True, True]


def test_a_local_copy_that_cannot_be_loaded_is_explained_without_its_path(out, mmar_copy):
    save_answers(out, "model", 8, load_benchmark("mmar", mmar_copy))
    (mmar_copy / "MMAR-meta.json").write_text("[{")
    board = Board([out], mmar_copy)
    board.load_data(board.refresh().standings)
    problem = str(board.library.problems["mmar"])
    assert "MMAR-meta.json" in problem and str(mmar_copy.parent) not in problem


def test_the_hubs_copy_checks_a_run_later_and_is_remembered_without_the_hub(out, hub, mmar_copy):
    mmar.serve(hub)
    save_answers(out, "model", 8, load_benchmark("mmar", mmar_copy))
    board = Board([out])
    assert board.refresh().standings["mmar"].first.doubt
    assert hub.downloads == []
    board.load_data(["mmar"])
    assert board.snapshot.standings["mmar"].first.doubt is None
    assert hub.downloaded("BoJack/MMAR") == {"MMAR-meta.json"}
    hub.failing = 403
    assert entries(out, "mmar")["model"].doubt is None


def test_a_large_download_waits_to_be_asked_for(out, hub, mmar_copy, monkeypatch):
    mmar.serve(hub)
    monkeypatch.setattr(library, "MOST_UNASKED_BYTES", 100)
    save_answers(out, "model", 8, load_benchmark("mmar", mmar_copy))
    board = Board([out])
    board.load_data(board.refresh().standings)
    assert isinstance(board.library.problems["mmar"], library.TooLarge)
    assert hub.downloaded("BoJack/MMAR") == set()


def test_the_demo_plays_its_own_audio_when_data_is_another_benchmarks(out, mmar_copy):
    save_answers(out, "model", 8)
    board = Board([out], mmar_copy)
    board.refresh()
    assert board.library.audio("demo", "train-1-which", 0).startswith(b"OggS")


@pytest.mark.parametrize(
    ("name", "file"), [("mmau", "mmau/mmau-test-mini.json.gz"), ("mmar", "mmar/MMAR-meta.jsonl.gz")]
)
def test_real_shuffled_runs_are_ranked_with_and_without_the_data(name, file, out, shared):
    loaded = load_benchmark(name, shared / file)
    save_answers(out, "shuffled", 1000, loaded)
    save_answers(out, "in order", 1000, loaded, {"shuffle": False})
    for data in (shared / file, None):
        [league] = Board([out], data).refresh().standings[name].leagues
        assert [entry.doubt is None for entry in league.entries] == [data is not None] * 2


def test_real_runs_on_an_earlier_release_are_marked_and_ranked_among_themselves(out, shared):
    today = shared / "mmau" / "mmau-test-mini.json.gz"
    for model in ("r1_aqa", "whisper_gpt4o"):
        score(shared / "predictions" / "mmau" / f"{model}.json.gz", "mmau", out=out)
    save_answers(out, "recent", 300, load_benchmark("mmau", today))
    checked, earlier = Board([out], today).refresh().standings["mmau"].leagues
    assert [entry.name for entry in checked.entries] == ["recent"]
    assert {name: rank.place for name, rank in earlier.ranks.items()} == {"r1_aqa": 1, "whisper_gpt4o": 2}
    assert "another release" in earlier.entries[0].doubt
