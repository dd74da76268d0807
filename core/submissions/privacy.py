"""Taking out of a submission what belongs to the machine that made it: keys, paths, addresses and names."""

import getpass
import hashlib
import os
import platform
import re
from collections.abc import Callable
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any

from audioeval.custom import CUSTOM
from audioeval.items import Row
from audioeval.metrics.rules.endpoint import OPENAI_ADDRESS
from audioeval.submissions.repeats import later_repeats
from audioeval.submissions.store import Submission

_SECRET_WORD = r"(?:api_?key|key|token|secret|password|authorization)"
_SECRET_NAME = re.compile(rf"(?:^|[_-]){_SECRET_WORD}$", re.IGNORECASE)
_KEY_SHAPES = r"\b(?:hf_[A-Za-z0-9]{20,}|sk-[\w*-]{20,}|AIza[\w-]{30,}|gh[pousr]_\w{30,}|AKIA\w{16})"
_LABELLED_KEY = re.compile(
    rf"(?i)(bearer\s+|{_SECRET_WORD}['\"]?\s*[=:]\s*['\"]?(?:bearer\s+|basic\s+)?)[\w.~+/=*-]{{8,}}"
)
_URL = re.compile(r"\b[a-z][a-z0-9+]{1,15}://[^\s'\"<>]*[^\s'\"<>.,;:)]", re.IGNORECASE)
_HOST = re.compile(r"\b\d{1,3}(?:\.\d{1,3}){3}:\d+|(?<=host=')[^']+")
_HOME = re.compile(r"(?:/home/|/Users/|[A-Za-z]:[\\/]+Users[\\/]+)[^\\/]+")
_ROOT = r"(?:~?/|~\\|\.\.?/|[A-Za-z]:[\\/]|\\\\)"
# Quotes show where a path with spaces ends.
_PATH = re.compile(rf"(?<=['\"]){_ROOT}[^'\"\n]+(?=['\"])|(?<![\w./\\~<]){_ROOT}[^\s'\",;:()<>]+")
_WHOLE_PATH = re.compile(r"(~|/[^/\s]+|[A-Za-z]:)[\\/].+")
_USUAL_ROOTS = ("/home", "/Users", "/root", "/mnt", "/data", "/scratch", "/tmp")
_FILE_ENDING = re.compile(r"\.\w{2,7}$")
# Scoring reads these fields and such names. A variable such as SORT_KEY may well hold one, and it is no secret.
_KEPT_FIELDS = ("benchmark", "rules", "kind")
_FIELD_NAME = re.compile(r"[a-z_]+")


class Scrubber:
    """Knows this machine's keys and names. What it does to a text once, it does not do again."""

    def __init__(self, token: str | None = None) -> None:
        """`token` is a Hub token in use besides the saved one."""
        from huggingface_hub import get_token

        values = [token, get_token(), *(value for name, value in os.environ.items() if _SECRET_NAME.search(name))]
        keys = sorted({value.strip() for value in values if value and _could_be_key(value.strip())}, key=len)
        self._keys = re.compile("|".join([*map(re.escape, reversed(keys)), _KEY_SHAPES]))
        user = _user_name()
        homes = [str(Path.home())] * bool(Path.home().name) + [f"/home/{user}", f"/Users/{user}"] * bool(user)
        # An error's text may have a Windows path with its backslashes doubled.
        spellings = "|".join(re.escape(home).replace("\\\\", "\\\\+") for home in homes) or "(?!)"
        self._home = re.compile(rf"(?<![^\W_])(?:{spellings})(?![\w-])")
        names = "|".join(re.escape(name) for name in (platform.node(), user) if name)
        self._names = re.compile(rf"(?<![^\W_])(?<!\[)(?:{names or '(?!)'})(?![^\W_])")

    def submission(self, submission: Submission) -> Submission:
        record = submission.record
        cleaned = replace(
            record,
            model=_kept_apart(record.model, self.setting),
            judge=record.judge and self.setting(record.judge),
            model_identity=_each_text(record.model_identity, self.setting),
            runtime=_each_text(record.runtime, self.message),
            data=replace(record.data, revisions=_each_text(record.data.revisions, self.setting)),
        )
        rows = [self._row(row, record.rules == CUSTOM.name) for row in submission.rows]
        verdicts = {self.setting(judge): replies for judge, replies in submission.verdicts.items()}
        return _each_text(Submission(cleaned, rows, verdicts), self.content, keep_named=True)

    def content(self, text: str) -> str:
        """Without keys or the home folder. Nothing else goes from a question or a response, whose words are scored."""
        return self._home.sub("~", self._keys.sub("[key]", text))

    def setting(self, text: str) -> str:
        """Without keys, addresses or folders. A user name stays, since a Hub id often starts with one."""
        text = _LABELLED_KEY.sub(r"\1[key]", self.content(text))
        text = _HOST.sub("[address]", _URL.sub(lambda url: url[0] if url[0] == OPENAI_ADDRESS else "[address]", text))
        return _PATH.sub(lambda path: _last_part(path[0]), text)

    def message(self, text: str) -> str:
        return self._names.sub("[name]", self.setting(text))

    def _row(self, row: Row, is_own_table: bool) -> Row:
        if row.error or row.details:
            clean = replace(
                row, error=row.error and self.message(row.error), details=_each_text(row.details, self.setting)
            )
            # Later repeats lie among the details, but are scored as the first response is.
            for kept, repeat in zip(later_repeats(clean), later_repeats(row), strict=True):
                kept["response"] = repeat["response"]
            row = clean
        if is_own_table:
            located = {name: getattr(row, name) for name in ("id", "clip", "groups", "meta")}
            row = replace(row, **_each_text(located, _unlocated, keep_named=True))
        groups = {column: _kept_apart(value, self.content) for column, value in row.groups.items()}
        return replace(
            row, id=_kept_apart(row.id, self.content), clip=_kept_apart(row.clip, self.content), groups=groups
        )


def _kept_apart(name: str, clean: Callable[[str], str]) -> str:
    """A name that loses anything gains a hash, or two could become one."""
    cleaned = clean(name)
    return name if cleaned == name else f"{cleaned}-{_short_hash(name)}"


def _could_be_key(value: str) -> bool:
    """Local servers take any word for a key, and that word may well stand in a response."""
    return len(value) >= (16 if value.isalpha() or value.isdigit() else 8)


def _user_name() -> str | None:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return None


def _last_part(path: str) -> str:
    path = path.rstrip("\\/")
    return "~" if _HOME.fullmatch(path) else re.split(r"[\\/]", path)[-1]


def _unlocated(cell: str) -> str:
    """A cell that is a local path, with a hash for its folders, so that unlike cells stay unlike."""
    if not _is_path(cell):
        return cell
    name = _last_part(cell)
    return f"{_short_hash(cell.removesuffix(name))}/{name}"


def _is_path(cell: str) -> bool:
    """A label can start with a slash too, as AudioSet's /m/09x0r does."""
    if not (found := _WHOLE_PATH.fullmatch(cell)):
        return False
    root = found[1]
    return not root.startswith("/") or root in _USUAL_ROOTS or bool(_FILE_ENDING.search(cell)) or os.path.isdir(root)  # noqa: PTH112


def _short_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]


def _each_text(value: Any, clean: Callable[[str], str], keep_named: bool = False) -> Any:
    """A copy with `clean` applied to its texts. One under a name such as `api_key` goes whole, unless `keep_named`."""
    if isinstance(value, str):
        return clean(value)
    if isinstance(value, list | tuple):
        return type(value)(_each_text(inner, clean, keep_named) for inner in value)
    if isinstance(value, dict):
        return {
            name if _FIELD_NAME.fullmatch(name) else clean(name): "[key]"
            if isinstance(inner, str) and not keep_named and _SECRET_NAME.search(name)
            else _each_text(inner, clean, keep_named)
            for name, inner in value.items()
        }
    if is_dataclass(value) and not isinstance(value, type):
        names = (field.name for field in fields(value) if field.name not in _KEPT_FIELDS)
        return replace(value, **{name: _each_text(getattr(value, name), clean, keep_named) for name in names})
    return value
