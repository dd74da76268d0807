"""Where submissions come from: folders and Hub datasets, of which only the files of a submission are ever read."""

import re
from dataclasses import dataclass
from pathlib import Path

from audioeval.loading import PathLike
from audioeval.metrics.rules.errors import InputError
from audioeval.submissions.fetching import Token, fetch_results, is_fetched, named_repo
from audioeval.submissions.finding import control_folders

MOST_FILE_BYTES = 500_000_000
# An unfinished run has rows in its workers' journals too.
SUBMISSION_FILE = re.compile(r"run\.json|(predictions(\.worker[^/]*)?|verdicts)\.jsonl")


@dataclass(frozen=True)
class Tree:
    """A folder of submissions. `repo` and `revision` name the Hub dataset that it is a copy of, if any."""

    root: Path
    repo: str | None = None
    revision: str | None = None

    def label(self, folder: Path) -> str:
        """A folder's name for visitors, which says nothing of the server's paths."""
        return Path(self.repo or self.root.name, folder.relative_to(self.root)).as_posix()

    def without_paths(self, message: str) -> str:
        return message.replace(str(self.root), self.repo or self.root.name)

    def files(self, folder: Path) -> list[Path]:
        """The files that a submission and its controls are read from. It refuses any that must not be read."""
        homes = [folder, *filter(Path.is_dir, control_folders(folder).values())]
        paths = [path for home in homes for path in sorted(home.iterdir()) if SUBMISSION_FILE.fullmatch(path.name)]
        for path in paths:
            # The Hub has no links, but its client's cache is made of them.
            if not path.is_file() or ((path.is_symlink() or path.parent.is_symlink()) and not is_fetched(self.root)):
                raise InputError(
                    f"{path.parent.name}/{path.name} is a link or not a plain file. Submit the file itself."
                )
            if path.stat().st_size > MOST_FILE_BYTES:
                raise InputError(f"{path.name} is larger than the limit of {MOST_FILE_BYTES // 10**6} MB.")
        return paths


def open_tree(source: PathLike) -> Tree:
    """A folder, or else a Hub dataset."""
    path = Path(source).expanduser()
    if path.is_dir():
        return Tree(path.resolve())
    if path.exists():
        raise InputError(f"{source} is a file. Make a submission of it first: audioeval score {source} --out results")
    if (named := named_repo(str(source))) is None:
        raise InputError(f"{source} is neither a folder of results nor the id of a Hub dataset, such as OWNER/NAME.")
    return fetch_tree(*named)


def fetch_tree(repo: str, revision: str | None, token: Token = None, max_bytes: int | None = None) -> Tree:
    return Tree(fetch_results(repo, revision, token, max_bytes).resolve(), repo, revision)
