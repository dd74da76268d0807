"""Templates, chat templates, reasoning and dry runs."""

from pathlib import Path

import pytest
import transformers

from audioeval import InputError
from audioeval.metrics.rules.extraction.reasoning import without_reasoning
from audioeval.runners import Request, run
from audioeval.runners.backend import ModelOptions
from audioeval.runners.backends.checkpoint import Checkpoint
from audioeval.runners.models import open_model
from support.chat_server import Answer, chat_server
from support.tiny_models import qwen2_audio, text_model, tone
from support.tiny_models.core import CHATML

THINKING = CHATML + "{{ '<think>\\n' if enable_thinking is not false else '<think></think>' }}"


@pytest.fixture(scope="module")
def weightless(tmp_path_factory):
    folder = qwen2_audio(tmp_path_factory.mktemp("weightless"))
    (folder / "model.safetensors").unlink()
    return folder


@pytest.mark.parametrize(("template", "hidden"), [("{question} Be brief.", "choices"), ("Pick: {choices}", "question")])
def test_a_template_hides_nothing_by_accident(table, template, hidden):
    with pytest.raises(InputError, match=f"would hide the {hidden} of item 'q0'"):
        run("baseline:first", table, prompt=template)
    [preview] = run("baseline:first", table, prompt=f"{template}{{no_{hidden}}}", dry_run=True)
    assert "{" not in preview["prompts"][0]["prompt"]


def test_a_template_may_spell_out_the_options(table):
    assert run("baseline:first", table, prompt="{question} Low, middle, high or shrill?")[0]["complete"]


def test_a_dry_run_needs_no_weights_and_saves_nothing(table, cli, weightless):
    flags = ["--prompt", "{question}\n{choices}", "--system", "Listen.", "--temperature", 1, "--repeats", 3]
    [preview] = cli("run", weightless, table, *flags, "--control", "rotate", "--dry-run", "--json").json
    assert (preview["n"], preview["responses"], preview["judge_calls"]) == (8, 8 * 3 + 8 * 4, 0)
    assert preview["hours"] == pytest.approx(8 * 0.3 / 3600)
    shown = preview["prompts"][0]
    turns = [
        {"role": "system", "content": "Listen."},
        {"role": "user", "content": [{"type": "audio", "audio": ""}, {"type": "text", "text": shown["prompt"]}]},
    ]
    processor = transformers.AutoProcessor.from_pretrained(weightless)
    assert shown["rendered"] == processor.apply_chat_template(turns, add_generation_prompt=True, tokenize=False)
    outcome = cli("run", weightless, table, *flags, "--no-chat-template", "--judge", "openai:j", "--dry-run")
    assert "<|audio_bos|><|AUDIO|><|audio_eos|>Listen.\n\nHow high is the tone?\n(A) low" in outcome.out
    assert "at most 24 judge calls" in outcome.out
    assert [path.name for path in Path().iterdir()] == ["data"]


def test_a_dry_run_names_a_chat_template_that_refuses_the_prompt(table, tmp_path):
    folder = qwen2_audio(tmp_path / "strict")
    (folder / "chat_template.jinja").write_text("{{ raise_exception('System role not supported') }}")
    with pytest.raises(InputError, match="System role not supported"):
        run(folder, table, system="Listen.", dry_run=True)


def test_without_a_chat_template_the_tokens_are_the_processors_own(tmp_path):
    checkpoint, clip = open_model(str(qwen2_audio(tmp_path)), ModelOptions()).checkpoint, tone(1)
    own = checkpoint.processor(
        text="<|audio_bos|><|AUDIO|><|audio_eos|>Caption:", audio=clip.samples, sampling_rate=16_000
    )
    assert checkpoint.encode(Request("id", "Caption:", (clip,), chat_template=False)).token_ids == own["input_ids"][0]
    typed = checkpoint.encode(Request("id", "<|im_end|>", chat_template=False))
    assert len(typed.token_ids) == len("<|im_end|>")


@pytest.mark.parametrize("name", ["enable_thinking", "add_generation_prompt", "assistant"])
def test_an_argument_that_the_chat_template_does_not_take_is_refused_before_loading(table, weightless, name):
    with pytest.raises(InputError, match=f"takes no argument '{name}'"):
        run(weightless, table, chat_template_args={name: False})


@pytest.mark.parametrize("tags_are_special", [False, True])
def test_reasoning_that_the_template_opened_is_never_the_answer(tmp_path, tags_are_special):
    tokenizer = transformers.AutoTokenizer.from_pretrained(text_model(tmp_path))
    tokenizer.add_tokens(["<think>", "</think>"], special_tokens=tags_are_special)
    tokenizer.chat_template = THINKING
    checkpoint = Checkpoint(transformers.AutoModelForCausalLM.from_pretrained(tmp_path), tokenizer)

    def answer(text, **arguments):
        prompt = checkpoint.encode(Request("id", "Which?", chat_template_args=arguments))
        return without_reasoning(checkpoint.reply(prompt, tokenizer.encode(text)).text)

    assert answer("Maybe (A), or") == ""
    assert answer("Maybe (A).</think>(B)<|im_end|>") == "(B)"
    assert answer("Maybe (A).</think>(B), since") == "(B), since"
    assert answer("(B), since", enable_thinking=False) == "(B), since"


@pytest.mark.parametrize(("whole_reply", "kept"), [("Hm.</think>A hum.", "<think>Maybe (A)"), ("A hum.", "Maybe (A)")])
def test_a_servers_template_can_open_reasoning_too(whole_reply, kept):
    def respond(body):
        return Answer("Maybe (A)", finish_reason="length") if body["max_completion_tokens"] == 4 else whole_reply

    with chat_server(respond) as server:
        backend = open_model("openai:m", ModelOptions(base_url=server.url))
        assert [reply.text for reply in backend.generate([Request("id", "Which?", max_new_tokens=4)])] == [kept]
