"""A dataset repository on the Hugging Face Hub, fetched a file at a time and only as needed."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

from audioeval.data.files import Files, inside
from audioeval.metrics.rules.errors import InputError

Input = TypeVar("Input")
Output = TypeVar("Output")

_LOCAL_COPY = "pass a local copy with --data"
_CONNECTIONS = 8  # As many as the Hub's client uses for a snapshot.


def concurrently(function: Callable[[Input], Output], inputs: Iterable[Input]) -> Iterator[Output]:
    """`map`, for work that waits on the network. After a failure, nothing new is started."""
    pool = ThreadPoolExecutor(_CONNECTIONS, thread_name_prefix="audioeval-download")
    try:
        yield from pool.map(function, inputs)
    finally:
        pool.shutdown(cancel_futures=True)


def check_repo_id(repo: str) -> None:
    from huggingface_hub.errors import HFValidationError
    from huggingface_hub.utils import validate_repo_id

    try:
        validate_repo_id(repo)
        valid = "/" in repo
    except HFValidationError:
        valid = False
    if not valid:
        raise InputError(f"{repo!r:.120} is not a Hub id. Write OWNER/NAME, with letters, digits, '-', '_' and '.'.")


@contextmanager
def hub_errors(repo: str, without_hub: str = _LOCAL_COPY) -> Iterator[None]:
    """Turn the Hub client's failures into short messages. `without_hub` says what can be done offline."""
    from httpx2 import HTTPError
    from huggingface_hub import constants, errors

    try:
        yield
    except errors.GatedRepoError as error:
        raise InputError(
            f"The dataset {repo} is gated. Accept its terms at https://huggingface.co/datasets/{repo}, "
            f"then run `hf auth login`, or {without_hub}."
        ) from error
    except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
        raise InputError(
            f"The Hub has no dataset {repo} that you may read. Check the name, run `hf auth login` if it is private, "
            f"or {without_hub}."
        ) from error
    except errors.RevisionNotFoundError as error:
        raise InputError(f"The dataset {repo} lacks the revision asked for. Check it, or {without_hub}.") from error
    except errors.RemoteEntryNotFoundError as error:
        raise FileNotFoundError(f"no such file in {repo}") from error
    except (HTTPError, ConnectionError, errors.LocalEntryNotFoundError, errors.RevisionResolutionError) as error:
        answer = getattr(error.__cause__ or error, "response", None)
        problem = "Cannot reach the Hub" if answer is None else f"The Hub answered {answer.status_code}"
        offline = " (HF_HUB_OFFLINE is set)" if constants.HF_HUB_OFFLINE else ""
        ahead = " To work offline, run `audioeval download` first." if without_hub == _LOCAL_COPY else ""
        raise InputError(
            f"{problem} for the dataset {repo}{offline}. Check the connection, or {without_hub}.{ahead}"
        ) from error


class HubRepo(Files):
    """One commit of a dataset repository. Once its files are cached, it works offline."""

    def __init__(self, repo: str, revision: str | None = None) -> None:
        from huggingface_hub import HfApi

        self.repo = repo
        self._has_connected = False
        self.label = f"The Hub dataset {repo}"
        with hub_errors(repo):
            self.commit: str = HfApi().resolve_revision(repo, repo_type="dataset", revision=revision).resolved

    @cached_property
    def sizes(self) -> dict[str, int]:
        from huggingface_hub import errors, get_cached_repo_tree, snapshot_download

        listing = partial(get_cached_repo_tree, self.repo, repo_type="dataset", revision=self.commit)
        with hub_errors(self.repo):
            try:
                tree = listing()
            except errors.CachedRepoTreeNotFoundError:
                self._check_connection()
                # Fetching any part of a snapshot caches the whole listing, which a later offline run needs.
                small = ["README.md", ".gitattributes"]
                snapshot_download(
                    self.repo, repo_type="dataset", revision=self.commit, allow_patterns=small, tqdm_class=no_bar()
                )
                tree = listing()
        return dict(sorted((file.path, file.size) for file in tree))

    def fetch(self, names: Sequence[str]) -> list[Path]:
        return list(concurrently(self.locate, names))

    def locate(self, name: str) -> Path:
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        if not self.has(inside(name)):
            raise FileNotFoundError(f"no such file in {self.repo}")
        # A bar for each of thousands of clips would bury the run's own.
        bar = None if self.sizes[name] > 50_000_000 else no_bar()
        with hub_errors(self.repo):
            if not try_to_load_from_cache(self.repo, name, repo_type="dataset", revision=self.commit):
                self._check_connection()
            return Path(hf_hub_download(self.repo, name, repo_type="dataset", revision=self.commit, tqdm_class=bar))

    def _check_connection(self) -> None:
        """Fail at once where there is no network. The client retries for half a minute, which suits one that drops."""
        from httpx2 import ConnectError, HTTPError
        from huggingface_hub import get_hf_file_metadata, hf_hub_url

        if self._has_connected:
            return
        try:
            get_hf_file_metadata(hf_hub_url(self.repo, "README.md", repo_type="dataset", revision=self.commit))
        except HTTPError as error:
            if isinstance(error, ConnectError):  # Any other is for the download itself to retry or report.
                raise
        self._has_connected = True


@cache
def no_bar() -> type:
    from huggingface_hub.utils.tqdm import tqdm

    class NoBar(tqdm):
        def __init__(self, *args: Any, **kwargs: Any) -> None:
            super().__init__(*args, **kwargs | {"disable": True})

    return NoBar
