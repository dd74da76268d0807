import csv
import io
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from audioeval.exporting.formats import export
from audioeval.exporting.text import latex_text, markdown_text, one_line, spreadsheet_text
from audioeval.submissions import store
from support.submissions import choice_rows, save_run


@pytest.fixture
def out(tmp_path):
    out = tmp_path / "out"
    store.write_scores(save_run(out, "fair", choice_rows(5)), {"scores": {"accuracy": {"value": 0.99}}})
    save_run(out, "fair", choice_rows(10), settings={"control": "silence"})
    save_run(out, "fair", choice_rows(4), settings={"method": "fastv:0.5"})
    save_run(out, "good", choice_rows(8))
    save_run(out, "good", choice_rows(3), benchmark="birds")
    save_run(out, "sample", choice_rows(4, size=4), limit=4)
    save_run(out, "shuffled", choice_rows(9), settings={"shuffle": True})
    return out


def without_intervals(text):
    return re.sub(r" (\{\\scriptsize )?\[\d+\.\d, \d+\.\d\]\}?", " CI", text)


def test_markdown_bolds_the_best_of_the_complete_and_alike(out):
    lines = without_intervals(export(out, "markdown")).splitlines()
    assert lines[:7] == [
        "| Model | animals (accuracy) | birds (accuracy) |",
        "| :-- | --: | --: |",
        "| fair | 50.0 CI | – |",
        "| fair@fastv:0.5 | 40.0 CI | – |",
        "| good | **80.0** CI | 30.0 CI |",
        "| sample | 100.0† CI | – |",
        "| shuffled | 90.0<sup>a</sup> CI | – |",
    ]
    assert lines[-3].startswith("† Partial") and "shuffle is 1, against 0" in lines[-1]


def test_latex_has_the_same_marks(out):
    text = without_intervals(export(out, "latex"))
    assert text.split("\\midrule\n")[1].splitlines()[2:5] == [
        r"good & \textbf{80.0} CI & 30.0 CI \\",
        r"sample & 100.0$^{\dagger}$ CI & -- \\",
        r"shuffled & 90.0$^{\mathrm{a}}$ CI & -- \\",
    ]
    assert r"95\% intervals" in text and "shuffle is 1, against 0" in text


def test_csv_has_the_numbers_that_score_prints(cli, out):
    assert cli("export", out, "--format", "csv", "--out", "tables/all.csv").code == 0
    rows = {row["model"]: row for row in csv.DictReader(io.StringIO((out.parent / "tables/all.csv").read_text()))}
    for result in cli("score", out, "--json").json:
        row = rows["@".join(filter(None, (result["model"], result["variant"])))]
        expected = [*result["scores"]["accuracy"].values(), result["n"], result["complete"], result["signature"]]
        parts = ("accuracy", "low", "high", "n", "complete", "signature")
        assert [row[f"{result['benchmark']} {part}"] for part in parts] == list(map(str, expected))
    assert len(rows) == 5 and rows["fair"]["birds accuracy"] == ""


def test_ties_are_both_bold_and_two_runs_of_a_name_both_show(tmp_path):
    for folder in ("monday", "tuesday"):
        save_run(tmp_path / folder, "model", choice_rows(7))
    assert "| model | **70.0** CI |\n| model (2) | **70.0** CI |" in without_intervals(export(tmp_path, "markdown"))


def test_a_row_never_mixes_two_checkpoints_that_share_a_name(tmp_path):
    save_run(tmp_path / "monday", "model", choice_rows(2), model_identity={"revision": "old"})
    for benchmark in ("animals", "birds"):
        save_run(tmp_path / "tuesday", "model", choice_rows(9), benchmark, model_identity={"revision": "new"})
    table = without_intervals(export(tmp_path, "markdown"))
    assert "| model | 20.0 CI | – |\n| model (2) | **90.0** CI | 90.0 CI |" in table


def test_a_suite_keeps_its_order_and_one_difference_has_one_footnote(tmp_path):
    for benchmark in ("mmar", "mmau", "synonym_hypernym"):
        save_run(tmp_path, "plain", choice_rows(5), benchmark=benchmark)
        save_run(tmp_path, "shuffled", choice_rows(5), benchmark=benchmark, settings={"shuffle": True})
    text = export(tmp_path, "markdown")
    assert re.findall(r"\| (\S+) \(accuracy\)", text.replace("\\", "")) == ["synonym_hypernym", "mmau", "mmar"]
    assert text.count("Not comparable") == 1


def test_a_run_without_a_score_shows_none(tmp_path):
    save_run(tmp_path, "broken", choice_rows(0, response=None, error="failed"))
    assert "| broken | –† |" in export(tmp_path, "markdown")
    assert r"broken & --$^{\dagger}$ \\" in export(tmp_path, "latex")
    assert '"broken","","","",10,False' in export(tmp_path, "csv")


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " \r=1"])
def test_a_name_is_never_a_formula(tmp_path, name):
    save_run(tmp_path, name, choice_rows(5), benchmark=name)
    cells = [cell for row in csv.reader(io.StringIO(export(tmp_path, "csv"))) for cell in row]
    assert f"'{name.strip()}" in cells and not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells)


def test_a_spreadsheet_that_splits_at_semicolons_finds_no_formula():
    assert spreadsheet_text("a;=1+1; @b;c") == "a;'=1+1; '@b;c"


@given(st.text("ab_*`~<>&;#![]()|\\:/.@$ \n"))
def test_markdown_shows_any_text_as_it_is(text):
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(f"| x{markdown_text(text)} |\n|--|")
    (cell,) = [token.children for token in tokens if token.type == "inline"]
    assert [(part.type, part.content) for part in cell] == [("text", f"x{one_line(text)}")]


def test_latex_shows_commands_as_text():
    assert latex_text("[a_b] \\input{x} 5% & $#~^\n--") == (
        r"{[}a\_b{]} \textbackslash{}input\{x\} 5\% \& \$\#\textasciitilde{}\textasciicircum{} -{}-"
    )


def test_bad_arguments_lose_nothing(cli, out):
    saved = out / "good/animals/predictions.jsonl"
    before = saved.read_bytes()
    for arguments, message in [
        (["--format", "markdwn"], "markdown"),
        (["--format", "csv", "--out", saved], "would overwrite"),
        (["--format", "csv", "--out", out], "would overwrite"),
        (["--format", "csv", "--out", out / "good"], "Cannot write"),
        (["--format", "csv", "--dataset", "a/b"], "only for"),
        (["--format", "mmau"], "takes one run"),
    ]:
        refused = cli("export", out, *arguments)
        assert refused.code == 2 and message in refused.err
    assert saved.read_bytes() == before


def test_the_authors_file_is_of_the_one_run_on_their_benchmark(cli, out):
    save_run(out, "good", choice_rows(8, groups={"task": "sound", "difficulty": "easy"}), "mmau", "mmau")
    entries = cli("export", out, "--format", "mmau").json
    assert [entry["model_output"] for entry in entries] == ["dog"] * 8 + ["cat"] * 2
