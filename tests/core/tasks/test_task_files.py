import io

import datasets
import pytest

from audioeval import InputError, load_benchmark
from support.benchmarks import parquet_bytes, write_tone
from support.files import write_jsonl
from support.layouts.building import audio_cell, clip_bytes, write_tree
from support.tasks import labelled_parquet, table_task, write_task

ANIMALS = ["dog", "cat", "crow"]
ROWS = [{"sound": audio_cell(n, f"{n}.wav"), "label": n % 3, "place": ["yard", "wood"][n % 2]} for n in range(4)]
HUB_TASK = {"dataset": "lab/animals", "columns": {"audio": "sound", "answer": "label"}, "question": "Which animal?"}
CARD = b"""---
configs:
- {config_name: near, data_files: [{split: test, path: near/test*}, {split: extra, path: near/more*}]}
- {config_name: far, data_files: [{split: test, path: far/test*}]}
dataset_info:
- config_name: near
  features: [{name: label, dtype: {class_label: {names: {'0': dog, '1': cat, '2': crow}}}}]
- config_name: far
  features: [{name: label, dtype: {class_label: {names: {'2': owl, '0': wolf, '1': lynx}}}}]
---
"""


def references(task, **options):
    return [item.reference for item in load_benchmark(task, **options)]


def test_class_labels_that_datasets_wrote_become_names_everywhere(hub, tmp_path):
    written = datasets.Dataset.from_list([row | {"tags": [1, 0]} for row in ROWS])
    written = written.cast_column("label", datasets.ClassLabel(names=ANIMALS)).class_encode_column("place")
    written = written.cast_column("tags", datasets.List(datasets.ClassLabel(names=["loud", "short"])))
    written.to_parquet(file := io.BytesIO())
    hub.add_dataset("lab/animals", {"data/test-0.parquet": file.getvalue()})
    keys = {"question": "In the {place} ({tags}): one of {labels}? {}", "choices": "labels", "groups": ["place"]}
    item = load_benchmark(write_task(tmp_path, **HUB_TASK | keys))[1]
    assert item.question == "In the wood (short, loud): one of dog, cat, crow? {}"
    assert (item.reference, item.choices, item.groups) == ("cat", tuple(ANIMALS), {"place": "wood"})
    assert item.clips[0].read() == clip_bytes(1)


def test_config_split_and_revision_choose_the_data_and_the_cards_names(hub, tmp_path):
    shards = {"near/test.parquet": ROWS, "near/more.parquet": ROWS[2:], "far/test.parquet": ROWS[:3]}
    repo = hub.add_dataset("lab/animals", {"README.md": CARD} | {n: parquet_bytes(r) for n, r in shards.items()})
    first = repo.commit
    repo.apply("Shorten", {"near/test.parquet": parquet_bytes(ROWS[:1])})
    subsets = {"near": None, "far": None, "more": {"config": "near", "split": "extra"}}
    subsets["old"] = {"config": "near", "revision": first}
    task = write_task(tmp_path, **HUB_TASK, name="zoo", config="{subset}", subsets=subsets)
    assert references(task) == ["dog"]
    assert references(f"{task}:far") == ["wolf", "lynx", "owl"]
    assert references(f"{task}:more") == ["crow", "dog"]
    old = load_benchmark(f"{task}:old")
    assert (old.name, len(old), old.data.revisions) == ("zoo:old", 4, {"lab/animals": first})


@pytest.mark.parametrize("cells", ["012", "123"])
def test_classes_named_by_digits_are_told_from_their_numbers_by_the_whole_column(cells, hub, tmp_path):
    card = b"---\ndataset_info: {features: [{name: label, dtype: {class_label: {names: ['1', '2', '3']}}}]}\n---\n"
    table = "sound,label\n" + "".join(f"a.wav,{cell}\n" for cell in cells)
    hub.add_dataset("lab/animals", {"README.md": card, "test.csv": table.encode(), "a.wav": clip_bytes(1)})
    assert references(write_task(tmp_path, **HUB_TASK)) == ["1", "2", "3"]


def test_a_withheld_label_is_a_fault_and_not_the_last_class(hub, tmp_path):
    hub.add_dataset("lab/animals", {"test.parquet": labelled_parquet([ROWS[0] | {"label": -1}], label=ANIMALS)})
    with pytest.raises(InputError, match=r"row 1, column 'label'"):
        load_benchmark(write_task(tmp_path, **HUB_TASK))


def test_a_config_that_the_dataset_lacks_is_refused(hub, tmp_path):
    hub.add_dataset("lab/animals", {"near/test.parquet": parquet_bytes(ROWS)})
    with pytest.raises(InputError, match="no config 'naer'"):
        load_benchmark(write_task(tmp_path, **HUB_TASK, config="naer"))


def test_data_is_a_copy_of_the_dataset_or_a_root_with_the_tasks_folder(tmp_path):
    write_tree(tmp_path / "root" / "task", {"test.parquet": labelled_parquet(ROWS, label=ANIMALS)})
    write_tree(tmp_path / "root" / "other", {"test.parquet": labelled_parquet(ROWS, label=ANIMALS)})
    for data in (tmp_path / "root", tmp_path / "root" / "other"):
        assert references(write_task(tmp_path, **HUB_TASK), data=data) == [*ANIMALS, "dog"]


def test_a_local_table_gives_several_clips_spans_and_option_columns(tmp_path):
    for name in "ab":
        write_tone(tmp_path / "set" / f"{name}.wav")
    row = {"one": "a.wav", "two": "b.wav", "from": 0.1, "to": 0.2, "ask": "Which?", "x": "first", "y": "second"}
    write_jsonl(tmp_path / "set" / "rows.jsonl", [row | {"answer": "B"}])
    columns = {"audio": ["one", "two"], "start_s": "from", "end_s": "to", "question": "ask", "choices": ["x", "y"]}
    [item] = load_benchmark(write_task(tmp_path, table="set/rows.jsonl", columns=columns))
    assert [(clip.name, clip.start_s, clip.end_s) for clip in item.clips] == [("a.wav", 0.1, 0.2), ("b.wav", 0.1, 0.2)]
    assert (item.question, item.reference, item.clips[1].read()[:4]) == ("Which?", "second", b"RIFF")


def test_a_task_never_passes_for_a_published_benchmark(tmp_path):
    loaded = load_benchmark(table_task(tmp_path, ["a"], name="librispeech"))
    assert (loaded.name, loaded.benchmark.name) == ("custom-librispeech", "custom")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"metirc": "bleu"}, "`metirc` is not a key. Closest match: `metric`"),
        ({"columns": {"anwser": "gold"}}, "`columns.anwser` is not a key. Closest match: `answer`"),
        ({"subsets": {"a": {"size": "many"}}}, "`subsets.a.size`: should be a valid integer, not 'many'"),
        ({"choices": [True, False]}, "`choices.0`: should be a valid string, not True. Put text in quotes"),
        ({"choices": "options"}, "goes in `columns.choices`"),
        ({"name": "../up"}, "`name`"),
        ({"module": "wer"}, "`module`: should be a mapping"),
        ({"module": {"name": "wer", "score": "wer"}}, "`module.best` is missing"),
        ({"metric": "blue"}, "`metric` is 'blue', not one of"),
        ({"metric": "bleu", "settings": {"unit": "word"}}, "`settings.unit` is no setting of bleu"),
        ({"metric": "bleu", "settings": {"tokenize": "flores200"}}, "`settings.tokenize` is 'flores200'"),
        ({"settings": {"unit": "word"}}, "`settings` needs a `metric`"),
        ({"dataset": "lab/animals"}, "either `dataset`"),
        ({"split": "test"}, "`split` has no use beside `table`"),
        ({"question": None}, "give `question`"),
        ({"question": "Is it {gold}?"}, "{gold}, which is the answer"),
        ({"question": "In {rooom}?"}, "`question` uses {rooom}"),
        ({"groups": ["room"]}, "lacks the columns ['room']. It has ['id', 'audio', 'gold', 'half']"),
        ({"metric": "word_accuracy"}, "set `settings.unit` to character"),
        ({"metric": "bleu"}, "set `settings.tokenize` to char"),
    ],
)
def test_a_fault_names_its_key(keys, message, cli, tmp_path):
    outcome = cli("run", "baseline:first", table_task(tmp_path, ["猫在睡觉"], **keys))
    assert (outcome.code, outcome.err.count("\n")) == (2, 1)
    assert message in outcome.err and "task.yaml" in outcome.err


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"table: a\nquestion: Say: this", "line 2"),
        (b"- a", "not a task file"),
        (b"", "not a task file"),
        (b"table: !!python/name:os.getcwd", "not valid YAML"),
        (b"table: \xff", "not valid YAML"),
        (b"a: " + b"[" * 600, "not valid YAML"),
        (None, "No such file"),
    ],
    ids=range(7),
)
def test_a_file_that_is_no_task_is_refused(content, message, tmp_path):
    if content is not None:
        (tmp_path / "task.yml").write_bytes(content)
    with pytest.raises(InputError, match=message):
        load_benchmark(tmp_path / "task.yml")


@pytest.mark.parametrize(
    ("choices", "answers", "expected"),
    [(ANIMALS, [2, 0, 1], ["crow", "dog", "cat"]), (["B", "A", "none"], ["C", "A", "none"], ["none", "A", "none"])],
)
def test_every_row_shows_how_answers_name_the_tasks_own_choices(choices, answers, expected, tmp_path):
    assert references(table_task(tmp_path, answers, choices=choices)) == expected
