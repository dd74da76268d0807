"""What a visitor can offer, and whose login is used for it."""

import gzip
import io
import json
import re
import zipfile

import pytest

from audioeval import InputError, load_benchmark
from audioeval.publishing.pushing import push
from audioeval.space import intake, library
from audioeval.space.board import Board
from audioeval.space.pages.submit import Desk
from support.boards import edit_rows, save_answers
from support.layouts import mmar


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def files_of(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def offer(files, benchmark="demo", model="mine"):
    opened = {name: io.BytesIO(content) for name, content in files.items()}
    return intake.offer_files(opened, benchmark, model, Board([]).library)


def right_answers(loaded):
    return json.dumps([{"id": item.id, "response": item.reference} for item in loaded]).encode()


def test_a_runs_own_files_a_zip_and_another_tools_file_are_checked_and_scored(out):
    folder = save_answers(out, "mine", 48)
    table = right_answers(load_benchmark("demo"))
    for files in (
        files_of(folder),
        {"a.zip": zipped(files_of(out))},
        {"a.json": table},
        {"a.json.gz": gzip.compress(table)},
    ):
        [entry] = offer(files).entries
        assert (entry.name, entry.score["value"], entry.doubt, entry.is_rankable) == ("mine", 1, None, True)


def test_the_rows_of_an_interrupted_run_are_taken_from_its_journal(out):
    folder = save_answers(out, "mine", 48)
    (folder / "predictions.jsonl").rename(folder / "predictions.worker0.jsonl")
    for files in (files_of(folder), {"a.zip": zipped(files_of(out))}):
        assert [entry.result["n"] for entry in offer(files).entries] == [48]


def test_a_zip_with_a_password_is_named_as_such():
    content = bytearray(zipped({"run.json": "{}"}))
    content[content.index(b"PK\x01\x02") + 8] |= 1  # The flag that marks a file as encrypted.
    with pytest.raises(InputError, match=r"cannot be unpacked.*password"):
        offer({"a.zip": bytes(content)})


def test_one_forged_run_keeps_the_whole_offer_back(out):
    save_answers(out, "honest", 40)
    edit_rows(save_answers(out, "forger", 0), lambda rows: [row | {"reference": row["response"]} for row in rows])
    offered = offer({"a.zip": zipped(files_of(out))})
    assert (offered.is_sound, len(offered.entries), offered.refusals[0].label) == (False, 1, "upload/forger/demo")


@pytest.mark.parametrize(
    ("files", "benchmark", "named"),
    [
        ({"a.json": b"{"}, "demo", "^upload/predictions.json, line 1, is not JSON"),
        ({"a.json": b'[{"id": "x", "response": "y"}]'}, "demo", "1 id that demo lacks"),
        ({"a.json": b"[]"}, __file__, "choose its benchmark"),
        ({"a.pkl": b""}, "demo", "is not a zip or a table"),
        ({"a.json": b"", "b.json": b""}, "demo", "Upload one file"),
        ({"a.json.gz": b"plain"}, "demo", "cannot be unpacked"),
        ({"a.json.gz": gzip.compress(b" " * 2000)}, "demo", "larger than the limit"),
        ({"a.zip": zipped({"a/run.json": " " * 600, "b/run.json": " " * 600})}, "demo", "larger than the limit"),
        ({"a.zip": zipped({"../run.json": "{}"})}, "demo", "points outside the archive"),
        ({"a.zip": zipped({"notes.txt": ""})}, "demo", "holds 0 submissions"),
        ({"a.zip": b"plain"}, "demo", "not a zip archive"),
    ],
)
def test_bad_uploads_are_refused_with_their_reason(files, benchmark, named, monkeypatch):
    monkeypatch.setattr(intake, "MOST_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match=named):
        offer(files, benchmark)


def test_an_upload_starts_no_large_download(hub, tmp_path, monkeypatch):
    mmar.serve(hub)
    monkeypatch.setattr(library, "MOST_UNASKED_BYTES", 100)
    table = right_answers(load_benchmark("mmar", mmar.write_copy(tmp_path / "copy")))
    with pytest.raises(InputError, match="does not have the data of mmar"):
        offer({"a.json": table}, "mmar")
    assert hub.downloaded("BoJack/MMAR") == set()


def test_a_hosted_board_acts_only_with_the_visitors_login(out, hub):
    hub.users["hf_visitor"] = "visitor"
    results = hub.add_dataset("tester/results", {})
    save_answers(out, "mine", 48)
    push(out, "visitor/runs", token="hf_visitor")
    desk = Desk(Board(["tester/results"]), hosted=True)
    ticket = re.search(r'name="ticket" value="(.+?)"', desk.check({}, {"repo": "visitor/runs"}, "hf_visitor"))[1]
    assert "Sign in" in desk.propose(ticket, None)
    assert "no longer holds" in desk.propose("a guess", "hf_visitor")
    assert results.pulls == []
    assert "pull request is open" in desk.propose(ticket, "hf_visitor")
    assert [pull.author for pull in results.pulls] == ["visitor"]


def test_a_hosted_board_shows_no_visitor_what_only_the_server_may_read(out, hub):
    hub.users["hf_visitor"] = "visitor"
    save_answers(out, "secret-model", 48)
    push(out, "tester/private")
    desk = Desk(Board(["tester/private"]), hosted=True)
    for token in (None, "hf_visitor"):
        assert "no dataset tester/private that you may read" in desk.check({}, {"repo": "tester/private"}, token)
