"""`board --publish`: the leaderboard as a Space that carries its own copy of the package."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from audioeval.metrics.rules.errors import InputError
from audioeval.publishing.package import folder_of, package_files, space_requirements
from audioeval.publishing.repos import Pushed, Remote
from audioeval.publishing.spaces import held_files, upload
from audioeval.publishing.staging import gated_benchmarks, gather, refuse_gated, write_staged
from audioeval.submissions.fetching import ResultsCommit, named_repo
from audioeval.submissions.privacy import Scrubber

logger = logging.getLogger(__name__)

_BUNDLED = "results"
_APP = '''"""The audioeval leaderboard. `audioeval board --publish` wrote this file, and the package beside it."""

import os

from audioeval.space.app import launch

os.chdir(os.path.dirname(os.path.abspath(__file__)))
launch({sources!r})
'''


def publish_board(
    space: str, sources: Sequence[str | os.PathLike[str]], *, public: bool = False, token: str | None = None
) -> Pushed:
    """Deploy the board of `sources` in one commit. A new Space is private unless `public`.

    The Space reads a results dataset from the Hub. A local folder's submissions go up with it, as `push` would send
    them. No token is ever stored in the Space.
    """
    if not sources:
        raise InputError("A published board needs results. Name a results dataset or a folder before --publish.")
    remote = Remote(space, "space", token)
    remote.check_login()
    held = held_files(remote, "audioeval/__init__.py")
    datasets = {os.fspath(source): named for source in sources if (named := named_repo(source))}
    for repo, revision in datasets.values():
        ResultsCommit(repo, revision, token)  # A mistyped name fails here, and not in the Space's log.
    closed = [repo for repo, _ in datasets.values() if Remote(repo, "dataset", token).info().private]
    folders = [Path(source).expanduser() for source in sources if os.fspath(source) not in datasets]
    is_public = public or (bool(held) and not remote.info().private)
    files = _bundled(folders, Scrubber(token), space, is_public)
    shown = [*datasets, *([_BUNDLED] if folders else [])]
    files |= dict(package_files()) | {
        "app.py": _APP.format(sources=shown).encode(),
        "README.md": (folder_of("audioeval.space") / "README.md").read_bytes(),
        "requirements.txt": "".join(f"{line}\n" for line in space_requirements()).encode(),
    }
    pushed = upload(remote, files, held, ours=f"(audioeval|{_BUNDLED})/.*", public=public)
    if closed:
        logger.warning(
            "The Space cannot start without a token that may read %s. Add a read-only one to its secrets as HF_TOKEN, "
            "at %s/settings. Whoever can open the Space then sees that data.",
            ", ".join(closed),
            remote.url,
        )
    return pushed


def _bundled(folders: Sequence[Path], scrubber: Scrubber, space: str, is_public: bool) -> dict[str, bytes]:
    submissions = gather(folders, scrubber)
    refuse_gated(space, gated_benchmarks(submissions.values()), is_public)
    with TemporaryDirectory() as scratch:
        for place, submission in submissions.items():
            write_staged(Path(scratch, place), submission)
        return {
            f"{_BUNDLED}/{path.relative_to(scratch).as_posix()}": path.read_bytes()
            for path in Path(scratch).glob("*/*/*")
        }
