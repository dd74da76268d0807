"""Writing to the Hub: names, the login, one commit, and short messages for what goes wrong."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from audioeval.data.hub import check_repo_id
from audioeval.metrics.rules.errors import InputError, RunStopped

if TYPE_CHECKING:
    from huggingface_hub import CommitInfo

# A file's new content, or None to delete it.
Changes = Mapping[str, bytes | None]


@dataclass(frozen=True)
class Pushed:
    """`url` is the commit's or the pull request's, or the repo's if there was nothing to change."""

    url: str
    changed: bool
    private: bool

    @property
    def summary(self) -> str:
        outcome = "Pushed" if self.changed else "Nothing to change"
        return f"{outcome}: {self.url} ({'private' if self.private else 'public'})"


class HeadMoved(RunStopped):
    """Someone else committed between our reading the repo and our writing to it."""


class Remote:
    """A repo to write to, which need not exist yet."""

    def __init__(self, repo: str, kind: Literal["dataset", "space"], token: str | None = None) -> None:
        from huggingface_hub import HfApi

        check_repo_id(repo)
        self.repo, self.kind, self.api = repo, kind, HfApi(token=token)
        self.url = f"{self.api.endpoint}/{kind}s/{repo}"

    def check_login(self) -> str | None:
        """The user's name, if the Hub will say."""
        with self.inquiring():
            return self.api.whoami(cache=True)["name"]
        return None

    def info(self) -> Any:
        """What the Hub says of the repo now, or None if there is none that we may see."""
        from huggingface_hub.errors import RepositoryNotFoundError

        with self.explaining():
            try:
                return self.api.repo_info(self.repo, repo_type=self.kind)
            except RepositoryNotFoundError:
                return None

    def check_writable(self) -> None:
        with self.inquiring():
            self.api.auth_check(self.repo, repo_type=self.kind, write=True)

    def create(self, public: bool) -> Any:
        """Create the repo unless it exists, and return what the Hub says of it."""
        sdk = "gradio" if self.kind == "space" else None
        with self.explaining():
            self.api.create_repo(self.repo, repo_type=self.kind, private=not public, exist_ok=True, space_sdk=sdk)
            return self.api.repo_info(self.repo, repo_type=self.kind)

    def commit(self, changes: Changes, message: str, parent: str, pr: bool = False) -> "CommitInfo":
        from huggingface_hub import CommitOperationAdd, CommitOperationDelete

        operations = [
            CommitOperationDelete(name) if content is None else CommitOperationAdd(name, content)
            for name, content in sorted(changes.items())
        ]
        with self.explaining():
            return self.api.create_commit(
                self.repo, operations, commit_message=message, repo_type=self.kind, parent_commit=parent, create_pr=pr
            )

    @contextmanager
    def inquiring(self) -> Iterator[None]:
        """For a request that a push can do without: the Hub rations these, and a mirror may lack them."""
        from huggingface_hub.errors import HfHubHTTPError

        with self.explaining():
            try:
                yield
            except HfHubHTTPError as error:
                if error.response.status_code not in (404, 429):
                    raise

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """A fault of the user's is an `InputError`, and one of the Hub or the network is `RunStopped`."""
        from httpx2 import HTTPError
        from huggingface_hub import errors

        again = "Nothing local is lost, so try again later."
        try:
            yield
        except errors.LocalTokenNotFoundError:
            raise InputError("You are not logged in to the Hub. Run `hf auth login`, or set HF_TOKEN.") from None
        except errors.OfflineModeIsEnabled:
            raise InputError(f"Cannot write to {self.repo} while HF_HUB_OFFLINE is set. Unset it.") from None
        # The client wraps a failed upload of a large file in RuntimeError, and a refused card in ValueError.
        except (HTTPError, ConnectionError, errors.LocalEntryNotFoundError, RuntimeError, ValueError) as error:
            response = getattr(error, "response", None) or getattr(error.__cause__, "response", None)
            status = getattr(response, "status_code", None)
            if status == 401:
                raise InputError("The Hub refused your token. Run `hf auth login`, or check HF_TOKEN.") from None
            if status == 403:
                fix = ", or submit a pull request with --pr" if self.kind == "dataset" else ""
                raise InputError(f"You may not write to {self.repo}. Use a token with write access{fix}.") from None
            if status in (409, 412):
                raise HeadMoved(f"{self.repo} changed while we wrote to it. {again}") from error
            problem = f"answered {status}" if status else "could not be reached, or its answer not read"
            reason = " ".join(str(getattr(error, "server_message", None) or "").split())
            detail = f" ({reason:.200})" if reason else ""
            raise RunStopped(f"Cannot write to {self.repo}: the Hub {problem}{detail}. {again}") from error
