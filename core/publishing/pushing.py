"""`push`: submissions to a results dataset on the Hub, in one commit."""

import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from audioeval.exporting.text import one_line
from audioeval.metrics.rules.errors import InputError, RunStopped
from audioeval.publishing.card import has_section, updated_card
from audioeval.publishing.card_text import card_section
from audioeval.publishing.remembering import recall_or_score, score_afresh
from audioeval.publishing.repos import Changes, HeadMoved, Pushed, Remote
from audioeval.publishing.staging import gated_benchmarks, gather, refuse_gated, what_is_lost, write_staged
from audioeval.results import Results
from audioeval.submissions import store
from audioeval.submissions.fetching import CARD, SUBMISSION_FILES, ResultsCommit, is_fetched, local_or_fetched
from audioeval.submissions.finding import control_folders, submission_folders
from audioeval.submissions.privacy import Scrubber
from audioeval.submissions.store import Submission

_ATTEMPTS = 16  # Jobs that end together push together, and one of them wins each round.
_FILES = (*SUBMISSION_FILES, store.SCORES)


class PushFailed(RunStopped):
    """A run's push failed after all of it was saved and scored."""

    def __init__(self, message: str, results: Results) -> None:
        super().__init__(message)
        self.results = results


def push(
    folder: str | os.PathLike[str] | Sequence[Path],
    repo: str,
    *,
    public: bool = False,
    pr: bool = False,
    token: str | None = None,
    replace: bool = False,
) -> Pushed:
    """Add the submissions in a folder, in several, or in another results dataset to the dataset `repo`.

    A new dataset is private unless `public`. `pr` opens a pull request on an existing one. `replace` lets a run take
    the place of a fuller one. `token` stands in for the saved login. Local files are only read.
    Pushing a dataset to itself brings its card up to date.
    """
    roots = [local_or_fetched(folder, token)] if isinstance(folder, str | os.PathLike) else folder
    submissions = {} if folder == repo and is_fetched(roots[0]) else gather(roots, Scrubber(token))
    gated = gated_benchmarks(submissions.values())
    remote = open_dataset(repo, gated, public=public, pr=pr, token=token)
    for _ in range(_ATTEMPTS - 1):
        try:
            return _attempt(remote, submissions, gated, pr, replace)
        except HeadMoved:
            continue
    return _attempt(remote, submissions, gated, pr, replace)


def push_results(results: Results, repo: str, *, public: bool, pr: bool) -> None:
    """Push the folders of a run that has just ended, and note in each result where it went."""
    try:
        pushed = push([Path(result["folder"]) for result in results], repo, public=public, pr=pr)
    except (InputError, RunStopped) as error:
        raise PushFailed(f"The run is saved, but was not pushed. {error}", results) from error
    for result in results:
        result["notes"].append(pushed.summary)


def open_dataset(repo: str, gated: Sequence[str], *, public: bool, pr: bool, token: str | None = None) -> Remote:
    """Refuse all that can be refused without the responses. `gated` names the gated benchmarks among them.

    A new dataset is created here, since nothing else shows for certain that it can be.
    """
    remote = Remote(repo, "dataset", token)
    remote.check_login()
    info = remote.info()
    if info is None and pr:
        raise InputError(f"The Hub has no dataset {repo} that you may read, so --pr has nowhere to go. Check the name.")
    refuse_gated(repo, gated, public or (info is not None and not info.private))
    if info is None:
        remote.create(public)
    elif not pr:
        remote.check_writable()
    return remote


def _attempt(
    remote: Remote, submissions: Mapping[str, Submission], gated: Sequence[str], pr: bool, replace: bool
) -> Pushed:
    with remote.explaining():
        info: Any = remote.api.dataset_info(remote.repo)
    refuse_gated(remote.repo, gated, not info.private)
    head = ResultsCommit(remote.repo, info.sha, remote.api.token, remote.explaining)
    with TemporaryDirectory() as scratch:
        stage = Path(scratch)
        _stage(stage, head, submissions, replace)
        files = {f"{place}/{name}": _content(stage / place / name) for place in submissions for name in _FILES}
        files[CARD] = _card(stage, head, files, pr)
    changes = {name: content for name, content in files.items() if _differs(head, name, content)}
    if not changes:
        return Pushed(remote.url, False, info.private)
    title = _title(submissions, changes)
    if pr and (url := _open_pull_request(remote, title)):
        return Pushed(url, False, info.private)
    commit = remote.commit(changes, title, info.sha, pr)
    return Pushed(commit.pr_url or commit.commit_url, commit.oid != info.sha, info.private)


def _stage(stage: Path, head: ResultsCommit, submissions: Mapping[str, Submission], replace: bool) -> None:
    """Lay the new submissions over the Hub's folders for the same models, whose control runs count too."""
    for model in {place.partition("/")[0] for place in submissions}:
        if (held := head.fetch(f"{model}/") / model).is_dir():
            shutil.copytree(held, stage / model, copy_function=shutil.copyfile)
    for place, submission in submissions.items():
        if not replace and (lost := _lost(stage / place, submission)):
            raise InputError(f"{place} in {head.repo} has {lost}. Keep it, or use `audioeval push --replace`.")
        write_staged(stage / place, submission)
    for place in submissions:
        store.write_scores(stage / place, score_afresh(stage / place).result)


def _lost(folder: Path, submission: Submission) -> str | None:
    if not (folder / store.RECORD).is_file():
        return None
    try:
        return what_is_lost(store.read_submission(folder), submission)
    except InputError:
        return "a submission that this version of audioeval cannot read"


def _card(stage: Path, head: ResultsCommit, files: Changes, pr: bool) -> bytes:
    try:
        card = (_content(head.root / CARD) or b"").decode()
    except UnicodeDecodeError:
        raise InputError(f"The README.md of {head.repo} is not UTF-8. Save it as UTF-8 first.") from None
    # Pull requests that each rewrote the table would conflict, so the owner's next push does it.
    section = None if pr and has_section(card) else _section(stage, head)
    return updated_card(card, [*head.submission_files(), *files], section).encode()


def _section(stage: Path, head: ResultsCommit) -> str:
    runs, controls, unreadable = [], {}, []
    for place, folder in sorted(dict([*_places(head.fetch()), *_places(stage)]).items()):
        try:
            runs.append(recall_or_score(folder))
        except Exception:  # Anyone's pull request may have put it there, and it must not block every later push.
            unreadable.append(place)
            continue
        controls[place] = [name for name, home in control_folders(folder).items() if (home / store.RECORD).is_file()]
    return card_section(head.repo, runs, controls, unreadable)


def _places(root: Path) -> Iterator[tuple[str, Path]]:
    return ((folder.relative_to(root).as_posix(), folder) for folder in submission_folders(root))


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def _differs(head: ResultsCommit, name: str, content: bytes | None) -> bool:
    if content is None or name not in head.sizes:
        return (content is None) == (name in head.sizes)
    return not head.holds(name, content)


def _title(submissions: Mapping[str, Submission], changes: Changes) -> str:
    """It ends with a hash of the files, by which the same pull request is known again."""
    digest = hashlib.sha256()
    for name, content in sorted(changes.items()):
        digest.update(b"" if name == CARD else name.encode() + (content or b""))
    records = [submissions[place].record for name in changes if (place := name.rpartition("/")[0])]
    if not records:
        return "Update the card"
    models, benchmarks = (record.model for record in records), (record.benchmark for record in records)
    return f"Add {_few(models, 'models')} on {_few(benchmarks, 'benchmarks')} ({digest.hexdigest()[:8]})"


def _few(names: Iterable[str], plural: str) -> str:
    distinct = set(names)
    return one_line(distinct.pop())[:80] if len(distinct) == 1 else f"{len(distinct)} {plural}"


def _open_pull_request(remote: Remote, title: str) -> str | None:
    author = remote.check_login()
    with remote.inquiring():
        own = remote.api.get_repo_discussions(
            remote.repo,
            repo_type="dataset",
            author=author,
            discussion_type="pull_request",
            discussion_status="open",
        )
        return next((pull.url for pull in own if pull.title == title), None)
    return None
