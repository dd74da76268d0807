import ast
import sys
import tomllib

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from support.paths import ROOT

SETTINGS = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
# pydantic requires one exact release of its core, so that needs no bound of its own.
DISTRIBUTIONS = {"pydantic_core": "pydantic", "yaml": "pyyaml"}


def declared(*extras):
    project = SETTINGS["project"]
    lines = project["dependencies"] + [line for extra in extras for line in project["optional-dependencies"][extra]]
    return {canonicalize_name(Requirement(line).name) for line in lines}


def imported():
    modules = set()
    for folder in SETTINGS["tool"]["setuptools"]["package-dir"].values():
        for path in (ROOT / folder).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
                if isinstance(node, ast.Import):
                    modules.update(alias.name for alias in node.names)
                elif isinstance(node, ast.ImportFrom) and not node.level:
                    modules.add(node.module)
    libraries = {module.partition(".")[0] for module in modules} - sys.stdlib_module_names - {"audioeval"}
    return {canonicalize_name(DISTRIBUTIONS.get(library, library)) for library in libraries}


def test_every_imported_library_is_declared():
    assert imported() <= declared("run", "space", "families")


def test_every_declared_library_is_imported():
    # `families` is left out, since transformers imports most of it.
    assert declared("run", "space") <= imported()
