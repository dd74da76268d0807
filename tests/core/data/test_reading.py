"""What the reader makes of cells and columns that could mean more than one thing."""

import csv
import datetime
import json
from unicodedata import normalize

import openpyxl
import pytest

from audioeval import InputError, load_benchmark
from audioeval.data.inline_options import inline_options
from audioeval.data.tables import read_table
from support.benchmarks import parquet_bytes, wav_bytes, write_tone
from support.files import write_jsonl
from support.tasks import labelled_parquet

ROW = {"audio": "a.wav", "question": "Which?", "answer": "dog"}
PETS = ["dog", "cat", "hen"]


@pytest.fixture
def load(tmp_path):
    def load(*rows, **columns):
        return load_benchmark(write_jsonl(tmp_path / "t.jsonl", [ROW | row for row in rows]), columns=columns).items

    return load


@pytest.fixture
def text_table(tmp_path):
    def read(name, text):
        (tmp_path / name).write_text(text)
        return read_table(tmp_path / name, ["id", "response"]).records

    return read


@pytest.mark.parametrize(
    ("question", "answer", "kind", "reference"),
    [
        ("True or false: it rains.", "FALSE", "yes_no", "no"),
        ("下雨了吗？", "是。", "yes_no", "yes"),
        ("Which word is spoken?", "No", "short_answer", "No"),
        ("What do you say, yes or no?", "No", "yes_no", "no"),
        ("Please transcribe this.", "Yes", "transcription", "Yes"),
        ("Write a verbatim transcript.", "", "transcription", ""),
        ("According to the transcript of the call, who left?", "Ana", "short_answer", "Ana"),
        ("Transcribe and translate it.", "the train leaves at noon today", "open", "the train leaves at noon today"),
        ("Which note is played?", "A", "short_answer", "A"),
        ("发生了什么？", "一只狗对着路过的汽车大声吠叫", "open", "一只狗对着路过的汽车大声吠叫"),
        ("Which pet? (a) dog (b) cat", "B", "choice", "cat"),
        ("Say a) who speaks and b) where.", "Ana, at home", "short_answer", "Ana, at home"),
    ],
)
def test_the_kind_follows_from_the_question_and_its_answer(load, question, answer, kind, reference):
    [item] = load({"question": question, "answer": answer})
    assert (item.kind, item.reference) == (kind, reference)


@pytest.mark.parametrize(
    ("prompt", "question", "choices"),
    [
        ("Which? (A) dog (B) a cat", "Which?", ("dog", "a cat")),
        ("Which: (a) dog, (b) cat, or (c) hen?", "Which:", ("dog", "cat", "hen")),
        ("Is A. Smith here?\nA. yes\nB. no\nBe brief.", "Is A. Smith here?\nBe brief.", ("yes", "no")),
        ("Is (A) or (B) louder? Options: (A) the first (B) neither", "Is (A) or (B) louder?", ("the first", "neither")),
        ("Which? A) dog B) Go! Please sit.", "Which?", ("dog", "Go! Please sit.")),
        ("Which? (A) dog (B) cat. Answer with a letter.", "Which?\nAnswer with a letter.", ("dog", "cat.")),
        ("Is (A) or (B) louder? (A) the first (B) neither", None, None),
        ("Which? (A) dog (C) cat", None, None),
        ("Which? (B) dog (A) cat", None, None),
        ("Reply with (A) (B)", None, None),
    ],
)
def test_options_are_taken_from_a_prompt_only_where_there_is_one_way_to(prompt, question, choices):
    found = inline_options(prompt)
    assert (found and found.question, found and found.choices) == (question, choices)


@pytest.mark.parametrize(
    "options",
    [
        {"choices": {"C": "hen", "A": "dog", "B": "cat"}},
        {"choices": "A. dog; B. cat; C. hen"},
        {"choices": "(a) dog\n\n(b) cat\n(c) hen"},
        {"option_0": "dog", "option_1": "cat", "option_2": "hen"},
        {"Choice 1": "dog", "Choice 2": "cat", "Choice 3": "hen", "Choice 4": None},
        {"(A)": "dog", "(B)": "cat", "(C)": "hen"},
    ],
)
def test_options_keep_their_order_however_they_are_written(load, options):
    [item] = load(options | {"answer": "ＣＡＴ"})
    assert (item.choices, item.reference) == (tuple(PETS), "cat")


@pytest.mark.parametrize(
    ("answers", "references"),
    [
        ([(PETS, 0), (PETS, 2), (["1", "2", "3"], 0)], ["dog", "hen", "1"]),
        ([(PETS, "0"), (PETS, "1")], ["dog", "cat"]),
        ([(["0", "5"], "0"), (["1", "2"], "1")], ["0", "1"]),
        ([(PETS, "B"), (["B", "C", "A"], "A")], ["cat", "B"]),
        ([(PETS, "cat"), (["B", "C", "A"], "A")], ["cat", "A"]),
    ],
)
def test_the_other_rows_show_whether_an_answer_is_text_a_letter_or_an_index(load, answers, references):
    items = load(*({"choices": choices, "answer": answer} for choices, answer in answers))
    assert [item.reference for item in items] == references


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([{"choices": PETS, "answer": 1}, {"choices": PETS, "answer": 2}], "no answer is 0 to show"),
        ([{"choices": PETS, "answer": 0}, {"choices": ["1", "2"], "answer": "1"}], "an option's text or its index"),
        ([{"choices": "['dog' 'cat'\n 'hen']"}], "cannot tell the options apart"),
        ([{"A": "dog", "B": "cat", "D": "hen"}], "the option 'D', but not the one before it"),
        ([{"answer": "(b) cat"}], "names an option, but the options cannot be told"),
        ([{"question": "Which? A. dog B. cat B. hen", "answer": "B"}], "names an option"),
        ([{"question": "Which? (a) dog (b) cat", "answer": "(a) cat"}], "is none of the options"),
        ([{"kind": "open"}, {"kind": "shut"}], "'shut' is not one of.*--column kind=-"),
        ([{"start_time": 30}], "--column start_s=start_time to cut there, or --column start_s=-"),
        ([{"start": "1:30", "end": "2:00"}], "'1:30' is not a time"),
    ],
    ids=range(10),
)
def test_what_could_be_misread_is_refused(load, rows, message):
    with pytest.raises(InputError, match=message):
        load(*rows)


def test_a_column_that_means_something_else_is_not_taken_for_its_namesake(load):
    [item] = load({"kind": "animal", "start": "abrupt", "end": "fades"})
    assert (item.kind, item.groups, item.clips[0].start_s) == ("short_answer", {"kind": "animal"}, None)
    items = load({"id": "ana", "start_time": 30}, {"id": "ana", "start_time": 40}, id="-", start_s="-")
    assert [(item.id, item.clips[0].start_s) for item in items] == [("1", None), ("2", None)]


@pytest.mark.parametrize(("on_disk", "written"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_an_accent_in_a_file_name_can_be_spelt_either_way(load, tmp_path, on_disk, written):
    write_tone(tmp_path / normalize(on_disk, "é.wav"))
    [item] = load({"audio": normalize(written, "é.wav")})
    assert (item.clip, item.clips[0].read()) == ("\xe9.wav", wav_bytes())


@pytest.mark.parametrize("path", ["C:\\Users\\secret\\a.wav", "~secret/a.wav", "https://host.invalid/a.wav?key=secret"])
def test_another_machines_path_stays_private(load, path):
    [item] = load({"audio": path})
    assert item.clip.endswith("/a.wav") and "secret" not in item.clip


def test_a_parquet_cell_can_hold_several_clips(tmp_path):
    clips = [{"bytes": wav_bytes(pitch), "path": "audio.wav"} for pitch in (300, 400)]
    (tmp_path / "t.parquet").write_bytes(parquet_bytes([ROW | {"audio": clips}]))
    [item] = load_benchmark(tmp_path / "t.parquet")
    assert [clip.read() for clip in item.clips] == [wav_bytes(300), wav_bytes(400)]
    assert len(set(item.clips)) == 2


def test_rows_can_be_wrapped_in_an_object(tmp_path):
    (tmp_path / "t.json").write_text(json.dumps({"version": 2, "data": [ROW, ROW]}))
    assert len(load_benchmark(tmp_path / "t.json")) == 2


@pytest.mark.parametrize("between", [0, 20_000])
def test_a_stray_quotation_mark_swallows_no_rows(text_table, between):
    text = 'id\tresponse\n1\t"Go\n' + "2\tA dog barks\n" * between + '3\t"Stop," she said\n'
    responses = [row["response"] for row in text_table("t.tsv", text)]
    assert responses == ['"Go', *["A dog barks"] * between, '"Stop," she said']
    with pytest.raises(InputError, match="row 2, has a quotation mark"):
        text_table("t.csv", 'id,response\n1,"Go\n' + "2,A dog barks\n" * between + '3,a "dog" barks\n')


def test_a_cell_is_read_whole(text_table):
    long, usual_limit = "a, b\n" * 40_000, csv.field_size_limit()
    rows = text_table("t.csv", f'id, response\n1,a\0b\n2, "{long}"\n')
    assert [row["response"] for row in rows] == ["ab", long]
    assert csv.field_size_limit() == usual_limit < len(long)


def test_a_line_of_json_is_read_as_python_reads_it(text_table):
    lines = [r'{"id": 1, "response": "Yes \ud83d"}', '{"id": 12345678901234567890123, "response": -Infinity, "n": 1e3}']
    assert text_table("t.jsonl", "\n".join(lines)) == [json.loads(line) for line in lines]


@pytest.mark.parametrize("column", ["question", "Question", " QUESTION "])
def test_the_case_of_a_columns_name_changes_no_question(tmp_path, column):
    row = {"audio": "a.wav", column: "Which? (a) dog (b) cat (c) hen", "choices": PETS, "answer": "dog"}
    [item] = load_benchmark(write_jsonl(tmp_path / "t.jsonl", [row]))
    assert item.question == row[column]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.active.append(["Notes", "on the questions"])
    for title, answers in sheets.items():
        sheet = book.create_sheet(title)
        sheet.append(list(ROW))
        for answer, number_format in answers:
            sheet.append(["a.wav", "Which?", answer])
            sheet.cell(sheet.max_row, 3).number_format = number_format
    book.save(path)
    return path


def test_a_spreadsheets_numbers_are_read_as_it_shows_them(tmp_path):
    answers = [(7, "000"), (0.07, "0%"), (3.0, "General"), (0.1 + 0.2, "General"), (True, "General")]
    items = load_benchmark(workbook(tmp_path / "t.xlsx", data=answers))
    assert [item.reference for item in items] == ["007", "7%", "3", "0.3", "True"]


@pytest.mark.parametrize(
    ("sheets", "message"),
    [
        ({"data": [(datetime.date(2027, 3, 4), "d-mmm")]}, "row 2, column 'answer': .*stored as a date"),
        ({"data": [("#NAME?", "General")]}, "the spreadsheet error #NAME"),
        ({"one": [("dog", "@")], "two": [("cat", "@")]}, "both sheets 'one' and 'two'"),
    ],
)
def test_what_a_spreadsheet_has_mangled_is_refused(tmp_path, sheets, message):
    with pytest.raises(InputError, match=message):
        load_benchmark(workbook(tmp_path / "t.xlsx", **sheets))


def test_a_csvs_class_numbers_are_told_from_classes_named_by_digits(hub):
    card = b"---\ndataset_info: {features: [{name: label, dtype: {class_label: {names: ['1', '2', '3']}}}]}\n---\n"
    table = b"audio,question,label\n" + b"".join(b"a.wav,How many?,%d\n" % number for number in range(3))
    hub.add_dataset("lab/counts", {"README.md": card, "test.csv": table})
    assert [item.reference for item in load_benchmark("lab/counts")] == ["1", "2", "3"]


def test_a_class_that_datasets_stored_as_a_number_is_its_name(hub, tmp_path):
    shard = labelled_parquet([{"audio": "a.wav", "question": "Which?", "label": 2}], label=PETS)
    (tmp_path / "t.parquet").write_bytes(shard)
    hub.add_dataset("lab/pets", {"test.parquet": shard})
    assert [load_benchmark(name)[0].reference for name in (tmp_path / "t.parquet", "lab/pets")] == ["hen", "hen"]
