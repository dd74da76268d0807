"""Temperature, top-p, seeds and repeats, from the sampler to the scores."""

import json
import statistics
from dataclasses import replace
from pathlib import Path

import pytest
import torch
import transformers

from audioeval import InputError, compare, score
from audioeval.runners import Request, run
from audioeval.runners.backend import ModelOptions
from audioeval.runners.backends.sampler import next_tokens
from audioeval.runners.models import open_model
from support.benchmarks import PITCHES, ScriptedModel, listen
from support.chat_server import Answer, chat_server
from support.files import read_jsonl, write_jsonl
from support.tiny_models import qwen2_audio, tone


def guess(request):
    return list(PITCHES)[request.seed % 4]


@pytest.mark.parametrize(("temperature", "top_p"), [(1.0, 1.0), (0.5, 1.0), (2.0, 0.7), (1.0, 1e-9)])
def test_draws_follow_the_distribution_that_transformers_defines(temperature, top_p):
    logits, size = torch.tensor([[0.3, 2.0, -1.0, 1.2, 0.9, -torch.inf]]), 4000
    expected = transformers.TopPLogitsWarper(top_p)(None, logits / temperature).softmax(-1)[0]
    requests = [Request("id", "", temperature=temperature, top_p=top_p, seed=row % 50) for row in range(size)]
    state = torch.get_rng_state()
    drawn = next_tokens(logits.repeat(size, 1), requests, [row // 50 for row in range(size)])
    shares = drawn.bincount(minlength=6) / size
    assert torch.equal(shares == 0, expected == 0)
    assert torch.allclose(shares, expected, atol=0.025)
    assert torch.equal(state, torch.get_rng_state())


def test_a_draw_depends_on_neither_batch_nor_back_end(tmp_path):
    folder = str(qwen2_audio(tmp_path))
    greedy = [Request(str(at), "Why?" * (1 + at % 2), (tone(0.3 + at % 2),), max_new_tokens=8) for at in range(4)]
    sampled = [replace(request, temperature=2.0, top_p=0.9, seed=at) for at, request in enumerate(greedy[:3])]
    mixed = [*sampled, greedy[3]]
    engine, batched, alone = (
        open_model(folder, ModelOptions(backend=backend, batch_size=size))
        for backend, size in (("engine", None), ("generate", None), ("generate", 1))
    )

    def texts(backend, requests):
        return {reply.id: reply.text for reply in backend.generate(requests)}

    drawn = texts(engine, mixed)
    assert drawn == texts(batched, mixed[::-1]) == texts(alone, mixed)
    assert drawn["0"] != drawn["2"]  # The same question under another seed.
    assert [text == drawn[name] for name, text in sorted(texts(engine, greedy).items())] == [False, False, False, True]


def test_repeats_give_the_mean_and_spread_of_their_scores(table, cli):
    [result] = run(ScriptedModel(guess), table, temperature=0.7, seed=5, repeats=3)
    rows = read_jsonl(Path(result["folder"], "predictions.jsonl"))
    responses = [[row["response"], *(later["response"] for later in row["details"]["repeats"])] for row in rows]
    right = [[text == row["reference"] for text in texts] for row, texts in zip(rows, responses, strict=True)]
    values = [sum(column) / 8 for column in zip(*right, strict=True)]
    assert len(set(values)) > 1
    assert (result["n"], result["complete"]) == (8, True)
    assert result["repeats"]["accuracy"] == {"values": values, "sd": pytest.approx(statistics.stdev(values))}
    assert result["scores"]["accuracy"]["value"] == pytest.approx(statistics.mean(values))
    assert result["groups"]["half"]["a"]["scores"]["accuracy"]["value"] == pytest.approx(sum(map(sum, right[::2])) / 12)
    assert result["signature"].endswith("temperature:0.7|seed:5|repeats:3")
    assert score(result["folder"])[0]["scores"] == result["scores"]
    assert "By repeat: " in cli("score", result["folder"]).out

    # A sample, and a run without repeats, make the same draws. Another seed makes others.
    def firsts(**settings):
        [other] = run(ScriptedModel(guess), table, temperature=0.7, **settings)
        return {row["id"]: row["response"] for row in read_jsonl(Path(other["folder"], "predictions.jsonl"))}

    whole = {row["id"]: row["response"] for row in rows}
    assert firsts(seed=5, limit=5, out="sample").items() <= whole.items()
    assert firsts(seed=6, out="other") != whole


def test_identical_repeats_add_no_certainty(table):
    def findings(repeats):
        models = {"a": listen, "b": lambda request: "low", "c": lambda request: "?"}
        settings = {"temperature": 1.0, "repeats": repeats, "out": str(repeats), "control": ["silence", "rotate"]}
        results = [run(ScriptedModel(respond), table, name=name, **settings)[0] for name, respond in models.items()]
        [ranking] = compare(*(result["folder"] for result in results))
        pair = ranking["pairs"][0]
        figures = [value for result in results for each in result["scores"].values() for value in each.values()]
        ranks = [(place["rank_low"], place["rank_high"]) for place in ranking["ranking"]]
        return [*figures, pair["low"], pair["p_value"]], ranks, results[2]["counts"]["unparsed"] / repeats

    once, four_times = findings(1), findings(4)
    assert four_times[0] == pytest.approx(once[0], abs=0.02)
    assert four_times[1:] == once[1:]


def test_one_failed_repeat_fails_its_item_until_the_run_resumes(table):
    settings = {"temperature": 1.0, "repeats": 2}
    [result] = run(ScriptedModel(lambda request: None if request.id == "q3#2" else "low"), table, **settings)
    assert (result["complete"], result["counts"]["errors"]) == (False, 1)
    model = ScriptedModel(lambda request: "low")
    [result] = run(model, table, **settings)
    assert (model.asked, result["complete"]) == (["q3#1", "q3#2"], True)

    rows = read_jsonl(path := Path(result["folder"], "predictions.jsonl"))
    rows[0]["details"]["repeats"] = []
    write_jsonl(path, rows)
    with pytest.raises(InputError, match="'q0' has 1 responses, but its run has 2 repeats"):
        score(result["folder"])


def test_repeats_too_long_for_a_row_leave_the_folder_readable(table):
    [result] = run(ScriptedModel(lambda request: "x" * 900_000), table, temperature=1.0, repeats=40, limit=1)
    assert score(result["folder"])[0]["counts"]["errors"] == 1


def test_the_board_scores_every_repeat(table):
    pytest.importorskip("cloudpickle")
    from audioeval.space.entries import score_folder

    [result] = run(ScriptedModel(guess), table, temperature=1.0, repeats=3, control="silence")
    entry, _ = score_folder(Path(result["folder"]), None)
    assert entry.is_rankable
    assert (entry.result["scores"], entry.result["repeats"]) == (result["scores"], result["repeats"])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--repeats 3", "--repeats changes nothing in greedy"),
        ("--top-p 0.9", "--top-p changes nothing in greedy"),
        ("--temperature nan", "--temperature must be"),
        ("--temperature 1 --top-p 0", "--top-p must be"),
        ("--temperature 1 --repeats 1000", "--repeats must be from 1 to 64"),
        ("--temperature 1", "cannot honour --temperature"),
        ("--no-chat-template", "cannot honour --no-chat-template"),
        ("--chat-template-arg a=1", "cannot honour --chat-template-arg"),
        ("--chat-template-arg a", "Write NAME=VALUE"),
    ],
)
def test_a_setting_that_would_do_nothing_is_refused(cli, flags, message):
    outcome = cli("run", "baseline:first", "demo", *flags.split())
    assert (outcome.code, message in outcome.err) == (2, True)


def without_counts(text):
    return Answer(raw=json.dumps({"choices": [{"message": {"content": text}}]}).encode())


def test_an_endpoint_gets_the_same_settings_and_seeds(table, cli):
    flags = "--temperature 0.6 --top-p 0.9 --seed 3 --repeats 2 --chat-template-arg enable_thinking=False"
    with chat_server(lambda body: without_counts(str(body.get("seed")))) as server:
        outcome = cli("run", "openai:m", table, "--base-url", server.url, *flags.split(), "--json")
    asked = [body for body in server.requests if "How high" in json.dumps(body)]
    assert {(body["temperature"], body["top_p"]) for body in asked} == {(0.6, 0.9)}
    assert all(body["chat_template_kwargs"] == {"enable_thinking": False} for body in asked)
    seeds = []
    run(ScriptedModel(lambda request: seeds.append(request.seed) or ""), table, temperature=0.6, seed=3, repeats=2)
    assert sorted(body["seed"] for body in asked) == sorted(set(seeds))
    assert "chat_template_args:" in outcome.json[0]["signature"]


def test_an_endpoint_that_ignores_the_temperature_is_refused(table):
    with (
        chat_server(lambda body: without_counts(body["messages"][-1]["content"][-1]["text"])) as server,
        pytest.raises(InputError, match="ignores --temperature"),
    ):
        run("openai:m", table, base_url=server.url, temperature=1.0)
