import subprocess
import sys
from dataclasses import replace

import pytest
import sacrebleu

from audioeval import load_benchmark, score
from audioeval.registry import get_benchmark
from audioeval.runners import run
from audioeval.tasks.declaring import declare_task
from audioeval.tasks.shipped import shipped_tasks
from support.benchmarks import ScriptedModel, perfect_model
from support.grading import scores
from support.layouts import covost2, fleurs, librispeech


@pytest.fixture(autouse=True)
def served(hub):
    for layout in (librispeech, fleurs, covost2):
        layout.serve(hub)


@pytest.mark.parametrize(
    ("name", "fetched", "metric"),
    [
        ("librispeech", ["clean/test/0000"], "word_accuracy(normalizer=whisper,unit=word)"),
        ("librispeech:dev-other", ["other/validation/0000"], "word_accuracy(normalizer=whisper,unit=word)"),
        ("fleurs", ["parquet-data/en_us/test-00000-of-00001"], "word_accuracy(normalizer=whisper,unit=word)"),
        ("fleurs:de_de", ["parquet-data/de_de/test-00000-of-00001"], "word_accuracy(normalizer=basic,unit=word)"),
        ("fleurs:cmn_hans_cn", ["parquet-data/cmn_hans_cn/test-00000-of-00001"], "normalizer=basic,unit=character"),
        ("covost2:en_de", ["en_de/test-00000-of-00002", "en_de/test-00001-of-00002"], "tokenize=13a"),
        ("covost2:en_zh-CN", ["en_zh-CN/test-00000-of-00002", "en_zh-CN/test-00001-of-00002"], "tokenize=zh"),
    ],
)
def test_a_perfect_model_scores_one_on_just_the_subsets_files(name, fetched, metric, hub, tmp_path):
    [result] = run(perfect_model(load_benchmark(name)), name, out=tmp_path)
    assert (result["n"], scores(result)[result["primary"]]) == (4, pytest.approx(1))
    assert metric in result["signature"]
    assert sorted(file for _, file in hub.downloads if file[0] != ".") == [f"{file}.parquet" for file in fetched]
    assert score(tmp_path)[0]["scores"] == result["scores"]


def test_librispeech_forgives_spelling_and_counts_a_wrong_word(tmp_path):
    said = [
        "Mr. Gray counted 20 sheep.",
        "The harbor lay still.",
        "She did not answer at once.",
        "Snow fell all night.",
    ]
    [result] = run(ScriptedModel(lambda request: said[int(request.id[-1])]), "librispeech", out=tmp_path)
    assert scores(result)["wer"] == pytest.approx(1 / 19)


def test_fleurs_has_an_item_for_each_recording_and_counts_chinese_by_character(tmp_path):
    loaded = load_benchmark("fleurs:cmn_hans_cn")
    assert [(item.id, item.groups["gender"]) for item in loaded][:2] == [("900.wav", "male"), ("901.wav", "female")]
    assert "Mandarin Chinese" in loaded[0].question
    model = ScriptedModel(lambda request: "渡轮下午出发。" if request.id < "902" else "蜜蜂会跳舞。")
    assert scores(run(model, "fleurs:cmn_hans_cn", out=tmp_path)[0])["wer"] == pytest.approx(2 / 22)


def test_covost_asks_for_the_target_language_and_gives_sacrebleus_score(tmp_path):
    assert "into English." in load_benchmark("covost2:fr_en")[0].question
    assert "into Chinese." in load_benchmark("covost2:en_zh-CN")[0].question
    said = ["火车今天很晚。", "我们在商店买面包。", "猫在睡觉。", "是的。"]
    [result] = run(ScriptedModel(lambda request: said[int(request.id[-1])]), "covost2:en_zh-CN", out=tmp_path)
    expected = sacrebleu.corpus_bleu(said, [covost2.TRANSLATIONS["en_zh-CN"]], tokenize="zh").score
    assert 100 * scores(result)["bleu"] == pytest.approx(expected)
    assert "where the full benchmark has 15,531" in result["notes"][0]


def test_a_submission_cannot_choose_a_shipped_tasks_scoring(tmp_path):
    [honest] = run(ScriptedModel(lambda request: "RAIN FELL"), "librispeech", out=tmp_path)
    [record] = tmp_path.rglob("run.json")
    record.write_text(record.read_text().replace('"unit": "word"', '"unit": "character"'))
    assert "character" in record.read_text()
    [result] = score(tmp_path)
    assert (result["scores"], result["signature"]) == (honest["scores"], honest["signature"])


def test_every_subset_is_sound_and_listed(cli):
    listed = {entry["name"]: entry["subsets"] for entry in cli("list", "--json").json}
    assert {name: len(listed[name]) for name in shipped_tasks()} == {"librispeech": 4, "fleurs": 102, "covost2": 36}
    for name, path in shipped_tasks().items():
        assert replace(get_benchmark(name), load=None, scoring=None) == replace(
            declare_task(path), load=None, scoring=None
        )
        assert all(get_benchmark(name).scoring(subset).module is None for subset in listed[name])
    assert "cmn_hans_cn" in cli("list").out


def test_listing_imports_nothing_heavy():
    code = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); import audioeval.cli.__main__"
    listed = subprocess.run([sys.executable, "-c", code, "list"], capture_output=True, text=True, check=True).stdout
    heavy = {"sacrebleu", "evaluate", "datasets", "pyarrow", "huggingface_hub", "pydantic", "rich"}
    assert "audioeval.registry" in listed and not heavy & set(listed.split())
