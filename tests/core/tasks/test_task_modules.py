import random
import sys

import evaluate
import pytest

from audioeval import InputError, compare, download, score
from audioeval.items import Row
from audioeval.metrics.rules.bootstrap import clip_codes, estimate, paired_difference
from audioeval.metrics.rules.tally import ratio
from audioeval.runners import run
from audioeval.space.board import Board
from audioeval.tasks import module_scores, modules
from audioeval.tasks.spec import ModuleKeys
from support.grading import scores
from support.layouts.building import write_tree
from support.tasks import saying, table_task

SCRIPT = """
import datasets
import evaluate


class Module(evaluate.Metric):
    def _info(self):
        sides = dict.fromkeys(("predictions", "references"), datasets.Value("string"))
        return evaluate.MetricInfo(description="", citation="", features=datasets.Features(sides))

    def _compute(self, predictions, references, weight=1, **others):
        gaps = [abs(len(given) - len(right)) for given, right in zip(predictions, references)]
        return {"gap": weight * sum(gaps) / sum(map(len, references)), "gaps": gaps}
"""
GOLD, SAID = ["aaaa", "aa", "aaaaaa", "aaaa"], ["aaa", "aa", "aa", "aaaaa"]
GAP = {"name": "gap", "score": "gap", "best": 0, "worst": 1}


@pytest.fixture(autouse=True)
def fresh_process(monkeypatch, tmp_path, tmp_path_factory, hub):
    """No module is open yet, and `evaluate` keeps its copies of them out of the home folder."""
    monkeypatch.setattr(modules, "_opened", [])
    monkeypatch.setattr(evaluate.config, "HF_MODULES_CACHE", home := tmp_path_factory.mktemp("modules"))
    monkeypatch.setattr(evaluate.config, "HF_METRICS_CACHE", home)
    monkeypatch.setattr(evaluate.loading, "init_dynamic_modules", lambda: str(home / "task_modules"))
    monkeypatch.syspath_prepend(write_tree(home, {"task_modules/__init__.py": b""}))
    write_tree(tmp_path, {"gap/gap.py": SCRIPT.encode()})
    yield
    for name in [name for name in sys.modules if name.startswith("task_modules")]:
        del sys.modules[name]


def scored(folder, responses=SAID, answers=GOLD, name="m", **keys):
    return run(saying(responses), table_task(folder, answers, **{"module": GAP} | keys), out=folder / "out", name=name)[
        0
    ]


def test_a_module_scores_with_its_settings_overall_and_by_group(tmp_path):
    result = scored(tmp_path, settings={"weight": 0.5}, groups=["half"])
    assert scores(result) == pytest.approx({"gap": 3 / 16, "1_minus_gap": 13 / 16})
    assert scores(result["groups"]["half"]["0"])["gap"] == pytest.approx(0.25)
    assert result["scores"]["gap"]["low"] < 3 / 16 < result["scores"]["gap"]["high"]
    assert result["complete"] and "weight=0.5" in result["signature"]


def test_a_score_for_each_item_is_averaged(tmp_path):
    result = scored(tmp_path, module=GAP | {"score": "gaps", "worst": 10})
    assert scores(result) == {"gaps": 1.5, "10_minus_gaps": 8.5}
    assert result["scores"]["gaps"]["scale"] == [0, 10]


def test_the_lowest_error_ranks_first(tmp_path):
    for name, said in (("middling", SAID), ("best", GOLD), ("worst", [""] * 4)):
        scored(tmp_path, said, name=name)
    [found] = compare(tmp_path / "out")
    assert [place["model"] for place in found["ranking"]] == ["best", "middling", "worst"]


def test_opening_a_submission_loads_no_module_unless_its_task_file_is_given(cli, hub, tmp_path):
    hub.repos["spaces/lab/gap"] = hub.add_dataset("lab/unused", {"gap.py": SCRIPT.encode()})
    runs = (("a", GOLD), ("b", SAID))
    results = [scored(tmp_path, said, name=name, module=GAP | {"name": "lab/gap"}) for name, said in runs]
    modules._opened.clear()
    hub.downloads.clear()

    for result in cli("score", "out", "--json").json:
        assert (result["scores"], result["complete"]) == ({}, False)
        assert "needs the evaluate module 'lab/gap'" in result["notes"][0]
    refused = cli("compare", "out")
    assert refused.code == 2 and "needs the evaluate module" in refused.err
    assert [entry.score for entry in Board([tmp_path / "out"], None).refresh().standings["task"].unranked] == [None] * 2
    assert (modules._opened, hub.downloads) == ([], [])

    again = cli("score", "out", "--benchmark", "task.yaml", "--json").json
    assert [one["scores"] for one in again] == [one["scores"] for one in results]
    modules._opened.clear()
    assert cli("compare", "out", "--benchmark", "task.yaml", "--json").json[0]["difference"] == pytest.approx(6 / 16)


def test_a_trusted_module_never_gets_a_submissions_settings(tmp_path):
    scored(tmp_path, settings={"weight": 1})
    [record] = (tmp_path / "out").rglob("run.json")
    record.write_text(record.read_text().replace('"weight": 1', '"weight": 0'))
    assert score(tmp_path / "out", str(tmp_path / "task.yaml"))[0]["scores"] == {}


def test_the_signature_follows_the_code_that_scored(tmp_path):
    before = scored(tmp_path)
    modules._opened.clear()
    (tmp_path / "gap" / "gap.py").write_text(SCRIPT.replace("weight=1", "weight=2"))
    [after] = score(tmp_path / "out", str(tmp_path / "task.yaml"))
    assert scores(after)["gap"] == pytest.approx(2 * scores(before)["gap"])
    assert after["signature"] != before["signature"]


def test_paths_and_keys_stay_out_of_the_submission(tmp_path):
    settings = {"api_key": "opensesame", "model": str(tmp_path), "tokenize": "zh"}
    scored(tmp_path, module=GAP | {"name": str(tmp_path / "gap")}, settings=settings)
    saved = "".join(path.read_text() for path in (tmp_path / "out").rglob("*.json"))
    assert "opensesame" not in saved and str(tmp_path) not in saved and "tokenize=zh" in saved


def test_a_canonical_module_is_fetched_ahead_at_its_revision(hub, tmp_path):
    space = hub.repos["spaces/evaluate-metric/other"] = hub.add_dataset("lab/unused", {"other.py": SCRIPT.encode()})
    module = GAP | {"name": "other", "revision": space.commit}
    space.apply("Break it", {"other.py": b"raise SystemError"})
    download(table_task(tmp_path, GOLD, module=module))
    hub.failing = 503
    assert scores(scored(tmp_path, module=module))["gap"] == pytest.approx(6 / 16)


def test_a_module_of_integers_gets_classes_and_one_of_floats_numbers(tmp_path):
    body = SCRIPT[: SCRIPT.index("        gaps =")]
    f1 = "        return sum(map(min, predictions, references)) * 2 / sum(predictions + references)"
    error = "        return sum(abs(a - b) for a, b in zip(predictions, references)) / len(references)"
    files = {"f1.py": body.replace("string", "int32") + f1, "mae.py": body.replace("string", "float") + error}
    write_tree(tmp_path, {name: text.encode() for name, text in files.items()})
    module = {"name": "f1.py", "score": "f1", "best": 1, "worst": 0}
    result = scored(tmp_path, ["It is a dog.", "dog", "cat"], ["dog", "cat", "cat"], module=module)
    assert scores(result) == {"f1": pytest.approx(2 / 3)}
    module = {"name": "mae.py", "score": "mae", "best": 0, "worst": 4}
    assert scores(scored(tmp_path, ["About 3.5.", "1"], [3, 2], "n", module=module))["mae"] == 0.75
    assert "takes numbers" in scored(tmp_path, ["3 or 4", "1"], [3, 2], "o", module=module)["notes"][0]

    said, answers = [".5", "It is \N{MINUS SIGN}2.", "MOS-4", "2.5e-1", "Hm...3"], [0.5, -2, 4, 0.25, 3]
    assert scores(scored(tmp_path, [*said, "0.00001"], [*answers, 1e-5], "p", module=module))["mae"] == 0
    with pytest.raises(InputError, match="the answer of item '65' is 'n/a'"):
        scored(tmp_path, ["1"] * 66, [1] * 65 + ["n/a"], "q", module=module)
    assert not (tmp_path / "out" / "q").exists()


def test_a_module_gets_every_reference_if_it_takes_lists(tmp_path):
    answers = [["x", "aaa"], ["x"]]
    with pytest.raises(InputError, match="takes one reference"):
        scored(tmp_path, ["aaa", "aa"], answers)
    body = SCRIPT[: SCRIPT.index("        gaps =")].replace(
        "        return evaluate",
        '        sides["references"] = datasets.List(sides["references"])\n        return evaluate',
    )
    (tmp_path / "any.py").write_text(body + "        return [float(a in b) for a, b in zip(predictions, references)]")
    module = {"name": "any.py", "score": "any", "best": 1, "worst": 0}
    assert scores(scored(tmp_path, ["aaa", "aa"], answers, module=module)) == {"any": 0.5}


def test_our_own_modules_come_from_the_package(tmp_path):
    module = {"name": "audioeval/word_accuracy", "score": "wer", "best": 0, "worst": 1}
    assert scores(scored(tmp_path, module=module))["wer"] == pytest.approx(0.75)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"module": GAP | {"best": 1, "worst": 0}}, "swap `module.best` and `module.worst`"),
        ({"module": GAP | {"score": "gapp"}}, "`module.score` is 'gapp'"),
        ({"module": GAP | {"name": "./nowhere"}}, "`module.name` leads to"),
        ({"module": GAP | {"name": "lab/nothing"}}, "cannot fetch the Space lab/nothing"),
        ({"settings": {"weight": "heavy"}}, "failed with TypeError"),
    ],
)
def test_a_fault_shows_before_the_model_runs(keys, message, tmp_path):
    with pytest.raises(InputError, match=message):
        scored(tmp_path, **keys)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("size", [200, 1500])
def test_intervals_and_paired_tests_are_close_to_those_from_the_items_own_statistics(size, tmp_path):
    scoring, draw = modules.open_module(ModuleKeys(**GAP), {}, tmp_path), random.Random(0)
    lengths = [draw.randint(10, 30) for _ in range(size)]
    gaps = [draw.randint(0, 8) for _ in range(size)]
    clips, recomputed, summed = clip_codes(range(size)), [], []
    for own in (gaps, [gap + draw.randint(0, 1) for gap in gaps]):
        rows = [
            Row(id=str(n), clip=str(n), kind="open", question="", reference="a" * length, response="a" * (length - gap))
            for n, (length, gap) in enumerate(zip(lengths, own, strict=True))
        ]
        recomputed.append(module_scores.grade_with_module(scoring, rows).tallies["gap"])
        summed.append(ratio(own, lengths))
    for find in (lambda pair: estimate(pair[0], clips), lambda pair: paired_difference(*pair, clips)):
        found, exact = find(recomputed), find(summed)
        assert found.value == pytest.approx(exact.value)
        assert found.high - found.low == pytest.approx(exact.high - exact.low, rel=0.3)
