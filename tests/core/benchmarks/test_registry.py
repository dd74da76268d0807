"""What holds for every benchmark, for the suite, and for a benchmark from another package."""

import re
import subprocess
import sys
import tomllib
from importlib import import_module
from pathlib import Path

import pytest

from audioeval.registry import SUITES, benchmark_names, get_benchmark
from support.benchmarks import write_tone
from support.files import write_jsonl
from support.grading import scores

DOCS = Path(__file__).parents[3] / "docs"
INDEX = (DOCS / "benchmarks.md").read_text()


@pytest.mark.parametrize("name", benchmark_names())
def test_every_benchmark_describes_itself(name):
    benchmark = get_benchmark(name)
    assert benchmark.name == name
    assert benchmark.summary and benchmark.licence
    assert len({subset.casefold() for subset in benchmark.subsets}) == len(benchmark.subsets) > 0
    assert all(size is None or size > 0 for size in benchmark.subsets.values())
    assert benchmark.backbone_subset in (None, *benchmark.subsets)
    if name != "demo":
        assert benchmark.citation
        assert any(name in page.read_text() for page in DOCS.rglob("*.md"))


def test_importing_every_benchmark_loads_nothing_heavy():
    code = "import sys, audioeval.registry as r; [*map(r.get_benchmark, r.benchmark_names())]; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"torch", "transformers", "datasets", "evaluate", "pandas", "pyarrow", "openai", "nltk"} & set(loaded)


def test_the_suite_runs_from_one_folder_of_copies_and_ends_in_one_table(cli, tmp_path):
    for name in SUITES["balsa"]:
        import_module(f"support.layouts.{name}").write_copy(tmp_path / "copies" / name)
    outcome = cli("run", "baseline:first", "balsa", "--data", tmp_path / "copies")
    assert (outcome.code, outcome.out.count("Summary")) == (0, 1)
    table = [line.split() for line in outcome.out.partition("Summary")[2].splitlines()]
    assert [cells[1] for cells in table if cells[:1] == ["baseline:first"]] == list(SUITES["balsa"])
    # Without its judge it has no IFrate, and a part's rate must not stand in for the authors'.
    assert ["baseline:first", "speech_ifeval", "*", "ifrate"] in table
    assert outcome.err.count("To finish") == outcome.err.count("To finish speech_ifeval") == 1


def test_the_index_has_every_benchmark_with_its_size():
    for name in set(benchmark_names()) - {"demo"}:
        size = next(iter(get_benchmark(name).subsets.values()))
        assert re.search(rf"^\| \[`{name}`\]\(\S+\) \| {size:,} \|", INDEX, re.MULTILINE), name
    assert all((DOCS / page).is_file() for page in re.findall(r"\]\(([\w/.-]+\.md)", INDEX))


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Put a package of one module on the path, as pip would."""

    def install(module, code, target, group="audioeval.benchmarks"):
        info = tmp_path / module / f"{module}-1.0.dist-info"
        info.mkdir(parents=True)
        (info / "METADATA").write_text(f"Name: {module}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[{group}]\ndoorbells = {target}\n")
        (info.parent / f"{module}.py").write_text(code)
        monkeypatch.syspath_prepend(info.parent)

    return install


@pytest.mark.parametrize(
    ("packages", "message"),
    [
        ({"needy": "import absent"}, "needy:BENCHMARK (ModuleNotFoundError: No module named 'absent')"),
        ({"mistaken": "BENCHMARK = 1"}, "must be an audioeval.Benchmark with the name 'doorbells'"),
        ({"one": "", "other": ""}, "Several packages offer 'doorbells'"),
    ],
)
def test_a_faulty_package_is_named_and_hides_no_other_benchmark(packages, message, install, cli, caplog):
    for module, code in packages.items():
        install(module, code, f"{module}:BENCHMARK")
    listed, refused = cli("list"), cli("check", "doorbells")
    assert listed.code == 0 and "mmau" in listed.out and message in caplog.text
    assert refused.code == 2 and message in refused.err


def test_the_documented_package_offers_its_benchmark(install, cli, hub, tmp_path):
    code, toml = (re.search(rf"```{kind}\n(.*?)```", INDEX, re.DOTALL)[1] for kind in ("python", "toml"))
    project = tomllib.loads(toml)["project"]
    assert project["version"]  # pip refuses a package without one.
    [(group, offered)] = project["entry-points"].items()
    install(project["name"], code, offered["doorbells"], group)
    copy = write_tone(tmp_path / "copy" / "ring.wav").parent
    rows = [{"id": f"q{n}", "file": "ring.wav", "rings": "yes" if n else "no", "room": "hall"} for n in range(200)]
    write_jsonl(copy / "questions.jsonl", rows)
    hub.add_dataset("example/doorbells", copy)

    assert "doorbells" in [entry["name"] for entry in cli("list", "--json").json]
    assert cli("check", "doorbells", "--data", copy).code == 0
    [result] = cli("run", "baseline:yes", "doorbells", "--json").json
    assert (scores(result)["accuracy"], result["complete"]) == (199 / 200, True)
    assert cli("score", "results", "--json").json[0]["scores"] == result["scores"]
