import json
import os
import re
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import metadata

import evaluate
import pytest
from typer.testing import CliRunner

from audioeval.cli.metrics import app
from audioeval.metrics import packaging
from audioeval.metrics.packaging import export_modules, load_metric, module_names, standalone_files
from audioeval.metrics.rules.errors import InputError
from support.paths import ROOT

# Hiding transformers spares evaluate seconds of imports.
RUN_CARDS = """
import pathlib, sys
sys.modules.update(dict.fromkeys(["audioeval", "transformers", "sklearn", "jiwer"]))
from support.cards import run_card
for card in sys.argv[1:]:
    run_card(pathlib.Path(card))
    print(pathlib.Path(card).parent.name)
"""


def run_cards_without_audioeval(folder, home, endpoint, offline):
    cards = [ROOT / "metrics" / name / "README.md" for name in module_names()]
    environment = os.environ | {"HF_HOME": str(home), "HF_MODULES_CACHE": str(home / "modules")}
    environment |= {"HF_ENDPOINT": endpoint, "HF_EVALUATE_OFFLINE": str(offline), "PYTHONPATH": str(ROOT / "tests")}
    command = [sys.executable, "-c", RUN_CARDS, *cards]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.stdout.split() == module_names(), done.stderr


@pytest.fixture
def empty_hub():
    asked = []

    class NotFound(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

        do_HEAD = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), NotFound) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setattr(evaluate.config, "HF_MODULES_CACHE", tmp_path / "home" / "modules")
    monkeypatch.setattr(sys, "path", sys.path.copy())
    return tmp_path / "home"


@pytest.fixture
def source(tmp_path, monkeypatch):
    """A copy of the rules, beside which a test writes a module of its own."""
    shutil.copytree(ROOT / "metrics" / "rules", tmp_path / "source" / "rules")
    (tmp_path / "source" / "gap").mkdir()
    (tmp_path / "source" / "gap" / "README.md").write_text("# gap")
    monkeypatch.setattr(packaging, "_FOLDER", tmp_path / "source")
    return tmp_path / "source"


def test_exported_modules_run_their_cards_without_audioeval(tmp_path, empty_hub):
    result = CliRunner().invoke(app, ["export", str(tmp_path / "out")])
    assert result.stdout.splitlines() == [str(tmp_path / "out" / "audioeval" / name) for name in module_names()]
    run_cards_without_audioeval(tmp_path / "out", tmp_path / "home", empty_hub[0], offline=True)


def test_installed_modules_load_by_name_offline_and_before_publication(tmp_path, home, empty_hub):
    for _ in range(2):
        result = CliRunner().invoke(app, ["install"])
        assert result.stdout.split() == [f"audioeval/{name}" for name in module_names()]
    endpoint, asked = empty_hub
    run_cards_without_audioeval(tmp_path, home, endpoint, offline=True)
    assert not asked
    run_cards_without_audioeval(tmp_path, home, endpoint, offline=False)
    assert "/spaces/audioeval/weighted_f1/resolve/main/weighted_f1.py" in asked


def test_requirements_name_real_packages_and_only_those_needed():
    required = {
        name: {re.match(r"[\w-]+", line)[0] for line in standalone_files(name)["requirements.txt"].splitlines()}
        for name in module_names()
    }
    assert all(metadata.version(package) for package in set().union(*required.values()))
    assert required["efficiency"] == {"datasets", "evaluate", "numpy"}
    assert required["word_accuracy"] - required["efficiency"] == {"rapidfuzz", "whisper-normalizer"}


COMPARISON = """
import evaluate
from audioeval.metrics.rules.inputs import LABEL
from audioeval.metrics.rules.module import RowModule

class Gap(RowModule, evaluate.Comparison):
    columns = {"predictions1": LABEL, "predictions2": LABEL}

    def _score(self, predictions1, predictions2):
        from audioeval.metrics.rules.deep.tag import TAG
        return {"gap": sum(predictions1) - sum(predictions2), "tag": TAG}
"""
LOAD_AFTER_EACH_EXPORT = """
import json, sys
sys.modules.update(dict.fromkeys(["audioeval", "transformers"]))
import evaluate
modules = [evaluate.load(folder, module_type="comparison") for folder in sys.argv[1:]]
print(json.dumps([module.compute(predictions1=[3], predictions2=[1]) for module in modules]))
"""


def test_export_carries_a_comparison_its_lazy_imports_and_any_change(tmp_path, source):
    (source / "gap" / "gap.py").write_text(COMPARISON)
    (source / "rules" / "deep").mkdir()
    folders = []
    for tag in "ab":
        (source / "rules" / "deep" / "tag.py").write_text(f'TAG = "#{tag}"\n')
        folders += export_modules(tmp_path / tag)
    environment = os.environ | {"HF_MODULES_CACHE": str(tmp_path / "cache"), "HF_EVALUATE_OFFLINE": "1"}
    output = subprocess.check_output([sys.executable, "-c", LOAD_AFTER_EACH_EXPORT, *folders], env=environment)
    assert json.loads(output) == [{"gap": 2, "tag": "#a"}, {"gap": 2, "tag": "#b"}]


@pytest.mark.parametrize(
    "line", ["import audioeval.metrics.rules.tally", "from audioeval import score", "from . import x"]
)
def test_an_import_that_would_not_survive_export_is_refused(source, line):
    (source / "gap" / "gap.py").write_text(line)
    with pytest.raises(ImportError, match=r"gap\.py:1 cannot be exported"):
        standalone_files("gap")


def test_export_keeps_other_files_and_names_a_folder_that_it_cannot_write(tmp_path):
    notes = tmp_path / "audioeval" / "efficiency" / "notes.txt"
    notes.parent.mkdir(parents=True)
    notes.write_text("mine")
    export_modules(tmp_path)
    assert notes.read_text() == "mine"
    with pytest.raises(InputError, match=r"Cannot write .*notes\.txt"):
        export_modules(notes)


def test_an_unknown_name_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'weighted_f1'"):
        load_metric("weigted_f1")
