"""Whole runs of the benchmarks in their published layouts, from a local copy and from the Hub."""

import shlex
from importlib import import_module

import pytest

from audioeval import InputError, load_benchmark, score
from audioeval.runners import run
from support.benchmarks import parquet_bytes, perfect_model
from support.chat_server import chat_server, last_content
from support.grading import scores
from support.judges import fair_reply, judge_by
from support.layouts.speech_ifeval import point_github_at

# A score of `baseline:first`, and its value by chance. Where options stay in order, the layouts balance the answers.
UNJUDGED = {
    "clotho_aqa": ("yes_no_accuracy", 0.5),
    "clotho_aqa:val-filtered": ("accuracy", 0.5),
    "synonym_hypernym": ("accuracy", 0.5),
    "mmar": ("accuracy", pytest.approx(0.25, abs=0.13)),
    "audio_hallucination": ("accuracy", 0.5),
    "audio_hallucination:popular": ("balanced_accuracy", 0.5),
    "audio_hallucination:existence": ("accuracy", 0.5),
    "audiomarathon:MC": ("accuracy", 0.25),
    "audiomarathon": ("average", pytest.approx(0.13, abs=0.05)),
    "fineaudio_rubric_qa": ("accuracy", 0.5),
    "fineaudio_preference": ("pairwise_accuracy", 0),
    "fineaudio_preference:holistic": ("pairwise_accuracy", 0),
}
# Beyond the foundation tasks it says "yes", which is short, wrong, and in lower case.
JUDGED = {
    "air_bench_foundation": ("average", pytest.approx(1 / 3)),
    "air_bench_chat": ("judge_score", 1),
    "ifeval_audio": ("osr", 0),
    "speech_ifeval": ("ifrate", pytest.approx(1 / 6)),
}
FIRST = UNJUDGED | JUDGED
BEST = dict.fromkeys([*FIRST, "synonym_hypernym:text", "audio_hallucination:order"], 1) | {"air_bench_chat": 10}
WITHOUT_A_JUDGE = {
    "air_bench_chat": set(),
    "ifeval_audio": {"ifr"},
    "speech_ifeval": {"closed_ended_rate", "creative_writing_rate"},
}


@pytest.fixture
def layout(name):
    return import_module(f"support.layouts.{name.partition(':')[0]}")


@pytest.fixture
def copy(layout, tmp_path):
    return layout.write_copy(tmp_path / "copy")


@pytest.fixture
def model(name, layout, copy):
    return getattr(layout, "perfect_model", perfect_model)(load_benchmark(name, copy))


@pytest.fixture
def served(layout, hub, monkeypatch):
    layout.serve(hub)
    point_github_at(hub, monkeypatch)
    return hub


@pytest.fixture
def judge(name):
    return judge_by() if name in JUDGED else None


@pytest.mark.parametrize("name", BEST)
def test_a_perfect_model_gets_the_best_score_with_shuffling_and_on_a_sample(name, model, copy, judge, tmp_path):
    for limit in (len(load_benchmark(name, copy)) - 3, None):
        [result] = run(model, name, data=copy, out=tmp_path / "out", shuffle=True, limit=limit, judge=judge)
        assert scores(result)[result["primary"]] == BEST[name]
        assert result["counts"]["errors"] == result["counts"]["unparsed"] == result["counts"]["judge_failures"] == 0


@pytest.mark.parametrize("name", FIRST)
def test_the_first_option_scores_alike_from_a_copy_from_the_hub_and_again_with_no_judge(name, served, copy, cli):
    with chat_server(lambda request: fair_reply(last_content(request))) as server:
        judging = ("--judge", "openai:fair", "--base-url", server.url) if name in JUDGED else ()
        command = ("run", "baseline:first", name, *judging, "--json")
        local, fetched = cli(*command, "--data", copy, "--out", "a"), cli(*command, "--out", "b")
    assert (local.code, fetched.code) == (0, 0)
    [result], (measure, expected) = local.json, FIRST[name]
    assert scores(result)[measure] == expected
    for [other] in (fetched.json, score("a")):
        assert (other["signature"], other["scores"]) == (result["signature"], result["scores"])


@pytest.mark.parametrize("name", WITHOUT_A_JUDGE)
def test_without_a_judge_the_responses_are_saved_and_the_printed_command_finishes_the_job(name, copy, cli):
    outcome = cli("run", "baseline:first", name, "--data", copy, "--json")
    [result] = outcome.json
    assert (outcome.code, result["needs_judge"]) == (0, True)
    assert {score for score in result["scores"] if "official" not in score} == WITHOUT_A_JUDGE[name]
    command = shlex.split(outcome.err.partition("run: audioeval ")[2].replace("JUDGE", "openai:fair"))
    with chat_server(lambda request: fair_reply(last_content(request))) as server:
        [finished] = cli(*command, "--base-url", server.url, "--json").json
    assert (finished["primary"], scores(finished)[finished["primary"]]) == FIRST[name] and not finished["needs_judge"]


@pytest.mark.parametrize("name", [name for name in FIRST if name != "audiomarathon"])
def test_a_failed_item_earns_nothing(name, model, copy, judge, tmp_path):
    respond, first = model.respond, load_benchmark(name, copy)[0].id
    model.respond = lambda request: None if request.id == first else respond(request)
    [result] = run(model, name, data=copy, out=tmp_path / "out", judge=judge)
    for prefix in ("", "official_") if name in JUDGED else ("",):
        assert 0.5 < scores(result)[prefix + result["primary"]] < BEST[name]
    assert (result["counts"]["errors"], result["counts"]["judge_failures"]) == (1, 0)


@pytest.mark.parametrize("name", WITHOUT_A_JUDGE)
def test_a_judge_that_gives_no_verdict_gives_no_score(name, model, copy, tmp_path):
    respond, last = model.respond, load_benchmark(name, copy)[-1].id
    for failing in (None, last):  # A failed item needs no verdict, but must not become the whole score.
        model.respond = lambda request, failing=failing: None if request.id == failing else respond(request)
        [result] = run(model, name, data=copy, out=tmp_path / str(failing), judge=judge_by(lambda _: "Pardon?"))
        assert result["counts"]["judge_failures"] > 0
        assert not {result["primary"], f"official_{result['primary']}"} & set(result["scores"])


@pytest.mark.parametrize(
    ("name", "fetched"),
    [
        ("clotho_aqa:val", ["data/validation-00000-of-00001.parquet"]),
        ("clotho_aqa:test-filtered", ["clotho_aqa/clotho_aqa_test_filtered-00000-of-00001.parquet"]),
        ("synonym_hypernym:text", []),
        ("mmar", ["MMAR-meta.json"]),
        ("audio_hallucination", ["data/test-00000-of-00001-0a1b.parquet"]),
        ("audio_hallucination:existence", ["data/test-00000-of-00001-0a1b.parquet"]),
        ("audiomarathon:SER", ["SLUE/merged_audio_data.json"]),
        ("fineaudio_rubric_qa", ["rubric_qa/rubric_qa.jsonl"]),
        ("air_bench_foundation:music", ["Foundation/Foundation_meta.json"]),
        ("air_bench_chat:mixed", ["Chat/Chat_meta.json"]),
        ("speech_ifeval:creative_writing", ["creative_writing.jsonl"]),
    ],
)
def test_loading_fetches_only_the_subsets_questions(name, fetched, served):
    load_benchmark(name)
    files = [file for _, file in served.downloads if file not in ("README.md", ".gitattributes")]
    assert len(files) == len(fetched) and all(map(str.endswith, files, fetched))


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("air_bench_foundation:music", 12),
        ("air_bench_foundation:audio_grounding", 4),
        ("air_bench_chat:mixed", 3),
        ("speech_ifeval:creative_writing", 3),
    ],
)
def test_a_subset_has_only_its_own_items(name, size, served):
    assert len(load_benchmark(name)) == size


@pytest.mark.parametrize("name", [name for name in FIRST if name != "synonym_hypernym"])
def test_other_columns_than_expected_are_named(name, served):
    other = {"parquet": parquet_bytes([{"surprise": 1}]), "json": b'[{"surprise": 1}]', "jsonl": b'{"surprise": 1}'}
    for repo in served.repos.values():
        repo.files = {file: other.get(file.rpartition(".")[2], content) for file, content in repo.files.items()}
    with pytest.raises(InputError, match=r"lacks the columns .* It has \['surprise'\]"):
        load_benchmark(name)


@pytest.mark.parametrize("name", FIRST)
def test_a_folder_of_something_else_is_refused(name, tmp_path):
    with pytest.raises(InputError, match=r"has n(o|either) "):
        load_benchmark(name, tmp_path)


@pytest.mark.parametrize(
    ("name", "inner"),
    [
        ("air_bench_foundation", "Foundation"),
        ("air_bench_chat", "Chat/Chat_meta.json"),
        ("ifeval_audio", "data/train-00000-of-00001.parquet"),
        ("speech_ifeval", "data"),
        ("speech_ifeval", "data/eval_data"),
        ("speech_ifeval:creative_writing", "data/eval_data/creative_writing.jsonl"),
    ],
)
def test_an_inner_folder_or_the_question_file_gives_the_same_items_and_audio(name, inner, copy):
    from_root, from_inner = (
        [(item.id, item.clip, item.clips[0].read()) for item in load_benchmark(name, data)]
        for data in (copy, copy / inner)
    )
    assert from_inner == from_root
