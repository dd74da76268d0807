"""Opening the `evaluate` module that a task file names.

A module is code, and its settings can be paths or addresses. Both come only from a task file that the user gave to this
process. What a submission says is only ever compared with those.
"""

import hashlib
import inspect
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from audioeval.benchmark import ModuleScore, Scoring
from audioeval.data.hub import no_bar
from audioeval.metrics.packaging import NAMESPACE, load_metric
from audioeval.metrics.rules.errors import InputError

if TYPE_CHECKING:
    from audioeval.tasks.spec import ModuleKeys

_PLAIN_WORD = re.compile(r"[\w.+-]{0,24}")
_SECRET_NAME = re.compile(r"(?:key|token|secret|password)$", re.IGNORECASE)


@dataclass(frozen=True)
class OpenModule:
    """`settings` are as the task file has them, and `scoring` is what a submission records."""

    scoring: Scoring
    evaluator: Any
    settings: Mapping[str, Any]

    @property
    def forms(self) -> list[Any]:
        """The forms of input that the module declares, the preferred one first."""
        declared = self.evaluator.features
        return declared if isinstance(declared, list) else [declared]

    def dtype(self, side: str) -> str:
        """The preferred type of its "predictions" or its "references"."""
        return getattr(self.forms[0].get(side), "dtype", "")

    @property
    def takes_numbers(self) -> bool:
        return self.dtype("predictions").startswith("float")


_opened: list[OpenModule] = []


def open_module(keys: "ModuleKeys", settings: Mapping[str, Any], folder: Path) -> Scoring:
    """Load a module, from beside the task file in `folder` or else from the Hub, and let it score submissions."""
    local = folder / Path(keys.name).expanduser()
    script = local if local.suffix == ".py" else local / f"{local.name}.py"
    if script.is_file():
        name, evaluator = script.stem, _load(script, keys)
    elif keys.name.startswith(f"{NAMESPACE}/"):
        name, evaluator = keys.name, load_metric(keys.name)
    elif re.fullmatch(r"(\w[\w.-]*/)?\w[\w-]*", keys.name):
        name, evaluator = keys.name, _load(_fetch_script(keys), keys)
    else:
        raise InputError(f"`module.name` leads to {script}, which does not exist")
    sources = sorted(Path(inspect.getfile(type(evaluator))).parent.glob("*.py"))
    code = _short_hash(b"".join(source.read_bytes() for source in sources))
    scoring = Scoring(
        metric=name,
        settings={setting: _publishable(setting, value) for setting, value in sorted(settings.items())},
        module=ModuleScore(score=keys.score, best=keys.best, worst=keys.worst, config=keys.config, code=code),
    )
    _opened[:] = [OpenModule(scoring, evaluator, settings), *(one for one in _opened if one.scoring != scoring)]
    return scoring


def opened_module(scoring: Scoring) -> OpenModule | None:
    """The module that the user opened with these very settings. Failing the same code, it is the latest opened."""
    alike = [one for one in _opened if _without_code(one.scoring) == _without_code(scoring)]
    return next((one for one in alike if one.scoring == scoring), alike[0] if alike else None)


def _without_code(scoring: Scoring) -> Scoring:
    return replace(scoring, module=scoring.module and replace(scoring.module, code=""))


def _fetch_script(keys: "ModuleKeys") -> Path:
    """Through the Hub's cache, since `evaluate`'s own ignores HF_HUB_OFFLINE, and offline the revision too."""
    from httpx2 import HTTPError
    from huggingface_hub import snapshot_download

    space = keys.name if "/" in keys.name else f"evaluate-metric/{keys.name}"
    try:
        folder = snapshot_download(
            space, repo_type="space", revision=keys.revision, allow_patterns="*.py", tqdm_class=no_bar()
        )
    except (HTTPError, OSError, ValueError) as error:
        raise InputError(
            f"cannot fetch the Space {space} ({type(error).__name__}). Check `module.name`, `module.revision` and the "
            "connection, or fetch it ahead with `audioeval download`"
        ) from error
    return Path(folder, f"{space.partition('/')[2]}.py")


def _load(script: Path, keys: "ModuleKeys") -> Any:
    import evaluate

    try:
        # In memory, since jobs that share a file system would collide on the module's cache file.
        return evaluate.load(str(script.absolute()), keys.config, keep_in_memory=True)
    except Exception as error:  # It is anyone's code, and can fail in any way.
        raise InputError(f"cannot load the module {keys.name}: {described(error)}") from error


def described(error: Exception) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split()):.300}"


def _publishable(setting: str, value: Any) -> Any:
    """run.json gets published, so it has only a hash of what could be a key, a path or an address."""
    is_plain = _PLAIN_WORD.fullmatch(value) if isinstance(value, str) else not isinstance(value, list | dict)
    if is_plain and not _SECRET_NAME.search(setting):
        return value
    return f"sha256:{_short_hash(json.dumps(value, sort_keys=True).encode())}"


def _short_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:7]
