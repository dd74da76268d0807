"""A results dataset on the Hub as a local tree of submissions."""

import glob
import hashlib
import os
import re
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path, PurePosixPath

from audioeval.data.hub import hub_errors, no_bar
from audioeval.data.tables import SUFFIXES, table_suffix
from audioeval.metrics.rules.errors import InputError
from audioeval.submissions.store import PREDICTIONS, RECORD, VERDICTS

CARD = "README.md"
SUBMISSION_FILES = (RECORD, PREDICTIONS, VERDICTS)
_REPO = re.compile(r"(?P<repo>\w[\w.-]*/\w[\w.-]*)(?:@(?P<revision>[\w./-]+))?", re.ASCII)

# None is the saved login, and False is no login at all.
Token = str | bool | None


class ResultsCommit:
    """One commit of a results dataset. Its files are fetched into the Hub's cache, which nothing else may write to."""

    def __init__(
        self,
        repo: str,
        revision: str | None = None,
        token: Token = None,
        explaining: Callable[[], AbstractContextManager[None]] | None = None,
    ) -> None:
        """`explaining` turns the client's failures into messages, where those for a reader do not fit."""
        from huggingface_hub import HfApi, get_cached_repo_tree

        self.repo, self._api = repo, HfApi(token=token)
        self._explaining = explaining or partial(hub_errors, repo, "give a local folder")
        with self._explaining():
            self.sha: str = self._api.resolve_revision(repo, repo_type="dataset", revision=revision).resolved
            self.root = self._download([CARD, ".gitattributes"])  # Any download caches the whole listing.
            tree = get_cached_repo_tree(repo, repo_type="dataset", revision=self.sha)
        self.sizes: dict[str, int] = {file.path: file.size for file in tree}
        self._blob_ids: dict[str, str] = {file.path: file.blob_id for file in tree}

    def holds(self, name: str, content: bytes) -> bool:
        """Whether a file has this content. A large one has to be fetched first, since git knows only its pointer."""
        blob_id = hashlib.sha1(b"blob %d\0" % len(content) + content, usedforsecurity=False).hexdigest()
        path = self.root / name
        return self._blob_ids.get(name) == blob_id or (path.is_file() and path.read_bytes() == content)

    def submission_files(self, under: str = "") -> list[str]:
        paths = (PurePosixPath(name) for name in self.sizes if name.startswith(under))
        return [
            str(path) for path in paths if path.name in SUBMISSION_FILES and str(path.with_name(RECORD)) in self.sizes
        ]

    def fetch(self, under: str = "") -> Path:
        """Fetch the submissions whose path starts with `under`, and return the root of the tree."""
        names = self.submission_files(under)
        # The client tries every pattern on every file, so thousands of exact names would be slow.
        patterns = [f"{under}*/{name}" for name in SUBMISSION_FILES]
        strays = [name for name in self.sizes.keys() - set(names) if PurePosixPath(name).name in SUBMISSION_FILES]
        shallow = [name for name in names if name.count("/") <= under.count("/")]
        if names:
            with self._explaining():
                self._download(patterns + shallow, list(map(glob.escape, strays)))
        return self.root

    def _download(self, patterns: list[str], ignored: list[str] | None = None) -> Path:
        return Path(
            self._api.snapshot_download(
                self.repo,
                repo_type="dataset",
                revision=self.sha,
                allow_patterns=patterns,
                ignore_patterns=ignored,
                tqdm_class=no_bar(),
            )
        )


def fetch_results(repo: str, revision: str | None = None, token: Token = None, max_bytes: int | None = None) -> Path:
    """The submissions of a results dataset, as a tree to read and never to write. Once fetched, it works offline.

    More than `max_bytes` of submissions are refused before any is fetched.
    """
    commit = ResultsCommit(repo, revision, token)
    size = sum(commit.sizes[name] for name in commit.submission_files())
    if max_bytes is not None and size > max_bytes:
        raise InputError(f"{repo} holds {size / 1e6:,.1f} MB of submissions. The limit is {max_bytes / 1e6:,.1f} MB.")
    return commit.fetch()


def named_repo(source: str | os.PathLike[str]) -> tuple[str, str | None] | None:
    """The id and revision in `OWNER/NAME[@REVISION]`. None for a path that exists, or that names a table."""
    found = _REPO.fullmatch(source) if isinstance(source, str) else None
    if found is None or Path(source).exists() or table_suffix(Path(source)) in SUFFIXES:
        return None
    return found["repo"], found["revision"]


def local_or_fetched(source: str | os.PathLike[str], token: Token = None) -> Path:
    """The path that `source` is, or the tree of the results dataset that it names."""
    named = named_repo(source)
    if named is None:
        return Path(source).expanduser()
    try:
        return fetch_results(*named, token)
    except InputError as error:
        raise InputError(f"{source} does not exist on this machine. {error}") from error


def is_fetched(folder: Path) -> bool:
    from huggingface_hub import constants

    return folder.resolve().is_relative_to(Path(constants.HF_HUB_CACHE).expanduser().resolve())
