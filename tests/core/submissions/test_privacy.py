import pytest

from audioeval import score
from audioeval.publishing.pushing import push
from audioeval.submissions import store
from audioeval.submissions.privacy import Scrubber
from support.submissions import choice_rows, save_run

KEY, SHAPED = "plain-key-0123456789", "hf_" + "Ab1" * 11


@pytest.fixture(autouse=True)
def machine(monkeypatch):
    for name, value in {"HOME": "/srv/people/Jo Doe", "LOGNAME": "jdoe", "LAB_API_KEY": KEY, "A_KEY": "dog"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr("platform.node", lambda: "gpu-box-7")


@pytest.mark.parametrize(
    ("text", "scrubbed"),
    [
        ("No such file: '/mnt/secret project/a b.wav'", "No such file: 'a b.wav'"),
        ("Cannot read /data/lab/clips/1.wav: bad header", "Cannot read 1.wav: bad header"),
        ("at /srv/people/Jo Doe/code/ask.py, line 3", "at ask.py, line 3"),
        ("in /home/ann and /Users/bo/x/y.py", "in ~ and y.py"),
        (r"open C:\Users\ann\clips\1.wav or D:/lab/2.wav", "open 1.wav or 2.wav"),
        (r"Error: 'C:\\Users\\Ann Lee\\1.wav'", "Error: '1.wav'"),
        (r"on \\server\share\1.wav and ../../lab/2.wav", "on 1.wav and 2.wav"),
        ("GET https://ann:pw@llm.lab.example/v1?key=abc failed.", "GET [address] failed."),
        ("Pool(host='llm.lab', port=80) at 10.1.2.3:80", "Pool(host='[address]', port=80) at [address]"),
        (f"bad key {KEY} or {SHAPED}", "bad key [key] or [key]"),
        (
            "{'Authorization': 'Bearer abcd1234efgh'} api_key=zyxw9876",
            "{'Authorization': 'Bearer [key]'} api_key=[key]",
        ),
        ("jdoe@gpu-box-7 is over quota", "[name]@[name] is over quota"),
        ("Out of memory on clips/1.wav, a dog and/or 3 / 4 cats", None),
    ],
)
def test_a_message_loses_what_is_the_machines(text, scrubbed):
    once = Scrubber().message(text)
    assert once == (scrubbed or text) and Scrubber().message(once) == once


def test_nothing_private_is_anywhere_in_a_push(hub, tmp_path):
    home = "/srv/people/Jo Doe"
    rows = choice_rows(6, groups={"file": "/home/jdoe/a.wav", "label": "/m/09x0r"}, details={"log": f"{home}/log"})
    rows[8].response, rows[8].error = None, f"OSError: '{home}/a.wav' for jdoe with {KEY}"
    rows[9].response, rows[9].id = f"cat, and my key is {KEY}, in\n/home/jdoe/.env\n{SHAPED}", "/home/jdoe/9.wav"
    judge = "openai:/home/jdoe/judge"
    folder = save_run(
        tmp_path,
        "openai:/home/jdoe/checkpoint",
        rows,
        judge=judge,
        model_identity={"endpoint": "http://gpu-box-7:8000/v1", "more": [{"api_key": "short", home: SHAPED}]},
        runtime={"host": "gpu-box-7", "user": "jdoe"},
        settings={"system": f"Use {SHAPED} and /home/jdoe/notes"},
    )
    store.write_verdicts(folder, {judge: {"abc": f"A {KEY}"}})
    push(folder, "tester/results")
    dataset = hub.repos["datasets/tester/results"]
    everything = repr([dataset.files, dataset.messages])
    assert [
        word for word in (KEY, SHAPED, "jdoe", "Jo Doe", "gpu-box", "short", str(tmp_path)) if word in everything
    ] == []
    assert "/m/09x0r" in everything
    (remote,), (local,) = score("tester/results"), score(folder)
    assert remote["model"].startswith("openai:checkpoint-") and remote["counts"] == local["counts"]
    assert remote["scores"]["accuracy"]["value"] == 0.6
    assert not push(folder, "tester/results").changed


def test_a_hub_id_keeps_its_owner():
    assert Scrubber().setting("jdoe/audio-model") == "jdoe/audio-model"


def pushed_text(hub, folder):
    push(folder, "tester/results")
    return b"".join(hub.repos["datasets/tester/results"].files.values()).decode()


def test_a_secret_that_json_would_escape_is_taken_out(hub, tmp_path, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", secret := 'open"sesame\\42')
    assert "sesame" not in pushed_text(hub, save_run(tmp_path, "model", choice_rows(0, response=f"It is {secret}")))


@pytest.mark.parametrize("value", ["format_version", "finish_reason", "short_answer"])
def test_a_variable_that_holds_one_of_the_formats_own_words_damages_no_file(hub, tmp_path, monkeypatch, value):
    monkeypatch.setenv("SORT_KEY", value)
    rows = choice_rows(6, kind="short_answer", choices=(), finish_reason="length")
    push(save_run(tmp_path, "model", rows), "tester/results")
    assert score("tester/results")[0]["counts"]["token_limit"] == 10


def test_ids_clips_and_groups_that_look_like_keys_stay_distinct(hub, tmp_path):
    rows = choice_rows(6)
    for at, row in enumerate(rows):
        row.id = row.clip = f"sk-SK-studio-recording-{at:04}"
        row.groups = {"voice": f"sk-SK-studio-voice-number-{at % 2}"}
    push(folder := save_run(tmp_path, "model", rows), "tester/results")
    (remote,), (local,) = score("tester/results"), score(folder)
    assert (remote["n"], remote["scores"], len(remote["groups"]["voice"])) == (10, local["scores"], 2)


def test_a_path_from_another_machine_loses_its_folders(hub, tmp_path):
    rows = choice_rows(6, groups={"file": "/lustre/secret-project/a.wav", "sounds": "/ba/ or /pa/"})
    text = pushed_text(hub, save_run(tmp_path, "model", rows))
    assert "secret-project" not in text and "/ba/ or /pa/" in text


def test_two_models_that_differ_only_in_their_folders_both_stay(hub, tmp_path):
    for run, right in (("first", 2), ("second", 7)):
        push(save_run(tmp_path, f"openai:/mnt/{run}/checkpoint-500", choice_rows(right)), "tester/results")
    assert sorted(result["scores"]["accuracy"]["value"] for result in score("tester/results")) == [0.2, 0.7]
