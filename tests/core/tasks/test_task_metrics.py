import json

import jiwer
import pytest
import sacrebleu
from sklearn.metrics import f1_score

from audioeval import InputError, compare, score
from audioeval.runners import run
from support.files import write_jsonl
from support.grading import scores
from support.tasks import saying, table_task

GOLD = ["The train is late again today.", "We buy bread at the market.", "A cat sleeps in the basket.", "It rains."]
SAID = ["The train is late today.", "we buy bread at a market", "A cat sleeps in the basket.", "Snow is falling."]


def scored(folder, answers, responses, **keys):
    return run(saying(responses), table_task(folder, answers, **keys), out=folder / "out")[0]


@pytest.mark.parametrize(
    ("metric", "settings", "oracle"),
    [
        ("bleu", {}, sacrebleu.BLEU()),
        ("bleu", {"lowercase": True, "tokenize": "char"}, sacrebleu.BLEU(lowercase=True, tokenize="char")),
        ("chrf", {}, sacrebleu.CHRF()),
        ("chrf", {"word_order": 2}, sacrebleu.CHRF(word_order=2)),
    ],
)
def test_translation_scores_are_sacrebleus_overall_and_by_group(metric, settings, oracle, tmp_path):
    result = scored(tmp_path, GOLD, SAID, metric=metric, settings=settings, groups=["half"])
    found = result["scores"][metric]
    assert 100 * found["value"] == pytest.approx(oracle.corpus_score(SAID, [GOLD]).score)
    assert 0 <= found["low"] < found["value"] < found["high"] <= 1
    odd = result["groups"]["half"]["1"]["scores"][metric]["value"]
    assert 100 * odd == pytest.approx(oracle.corpus_score(SAID[1::2], [GOLD[1::2]]).score)


def test_several_references_all_count_and_reasoning_does_not(tmp_path):
    answers = [[GOLD[0], SAID[0]], [GOLD[1]], [GOLD[2], "The cat\nsleeps."], [GOLD[3], SAID[3]]]
    result = scored(tmp_path, answers, [f"<think>Hm.</think>{text}" for text in SAID], metric="bleu")
    expected = sacrebleu.corpus_bleu(SAID, [GOLD, [SAID[0], None, "The cat sleeps.", SAID[3]]]).score
    assert 100 * scores(result)["bleu"] == pytest.approx(expected)


@pytest.mark.parametrize("average", ["weighted", "macro"])
def test_f1_reads_free_text_as_classes(average, tmp_path):
    gold = ["dog", "dog", "dog", "cat", "crow"]
    result = scored(tmp_path, gold, ["It is a dog.", "Cat", "fox", "I hear a cat.", "crow"], metric=f"{average}_f1")
    expected = f1_score(gold, ["dog", "cat", "fox", "cat", "crow"], average=average)
    assert (scores(result)[result["primary"]], result["counts"]["unparsed"]) == (pytest.approx(expected), 1)


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"metric": "extract_accuracy", "choices": ["no", "yes"]}, 1),
        ({"metric": "extract_accuracy", "choices": ["no", "yes"], "settings": {"strategy": "exact"}}, 0.5),
        ({"metric": "gpt_alignment", "choices": "labels"}, 1),
        ({"metric": "yes_proportion"}, 1),
        ({}, 1),
    ],
)
def test_accuracy(keys, expected, tmp_path):
    assert scores(scored(tmp_path, ["yes", "no"], ["The answer is yes.", "no"], **keys))["accuracy"] == expected


def test_judge_score_waits_for_a_judge(tmp_path):
    assert scored(tmp_path, GOLD, SAID, metric="judge_score")["needs_judge"]
    [result] = score(tmp_path / "out", judge=lambda prompts: ["7 7"] * len(prompts))
    assert scores(result)[result["primary"]] == 7


def test_settings_are_recorded_and_a_submission_scores_alone(tmp_path):
    result = scored(tmp_path, GOLD, SAID, metric="word_accuracy", settings={"normalizer": "none"})
    assert scores(result)["wer"] == pytest.approx(jiwer.wer(GOLD, SAID))
    [record] = (tmp_path / "out").rglob("run.json")
    assert json.loads(record.read_text())["data"]["scoring"]["settings"] == {"normalizer": "none", "unit": "word"}
    for name in ("task.yaml", "rows.jsonl"):
        (tmp_path / name).unlink()
    [again] = score(tmp_path / "out")
    assert (again["scores"], again["signature"]) == (result["scores"], result["signature"])


def test_another_metric_reuses_the_responses_and_rescores_the_controls(tmp_path):
    model, out = saying(SAID), tmp_path / "out"
    run(model, table_task(tmp_path, GOLD, metric="bleu"), out=out, control="silence")
    model.asked.clear()
    [result] = run(model, table_task(tmp_path, GOLD, metric="chrf"), out=out)
    assert (model.asked, result["primary"], scores(result)["audio_gain"]) == ([], "chrf", 0)


def test_only_like_settings_are_compared(tmp_path):
    for name, said, lowercase in (("a", GOLD, False), ("b", SAID, False), ("c", SAID, True)):
        task = table_task(tmp_path, GOLD, metric="bleu", settings={"lowercase": lowercase})
        run(saying(said), task, out=tmp_path / name, name=name)
    [found] = compare(tmp_path / "a", tmp_path / "b")
    assert found["difference"] == pytest.approx(1 - sacrebleu.corpus_bleu(SAID, [GOLD]).score / 100)
    with pytest.raises(InputError, match="differ in `metric`"):
        compare(tmp_path / "b", tmp_path / "c")


def test_a_submissions_settings_must_be_among_those_offered(tmp_path):
    scored(tmp_path, GOLD, SAID, metric="bleu")
    [record] = (tmp_path / "out").rglob("run.json")
    record.write_text(record.read_text().replace('"13a"', '"not-offered"'))
    with pytest.raises(InputError, match=r"`settings\.tokenize` is 'not-offered'"):
        score(tmp_path / "out")


def test_a_file_of_predictions_is_scored_by_a_task_file(cli, tmp_path):
    file = write_jsonl(tmp_path / "theirs.jsonl", [{"id": n, "response": text} for n, text in enumerate(SAID)])
    [result] = cli("score", file, "--benchmark", table_task(tmp_path, GOLD, metric="chrf"), "--json").json
    assert 100 * scores(result)["chrf"] == pytest.approx(sacrebleu.corpus_chrf(SAID, [GOLD]).score)


def test_a_failed_item_earns_nothing_on_a_silent_clip(tmp_path):
    file = write_jsonl(tmp_path / "mine.jsonl", [{"id": 0, "response": "It rains."}, {"id": 1, "response": None}])
    [result] = score(file, str(table_task(tmp_path, ["It rains.", ""], metric="word_accuracy")))
    assert scores(result)["mean_war"] == 0.5
