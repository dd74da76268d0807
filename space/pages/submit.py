"""Submit: an upload or a dataset is checked and scored, and then proposed to the results dataset."""

import secrets
import threading
from collections.abc import Callable, Mapping
from typing import IO, Any

from audioeval.metrics.rules.errors import InputError, RunStopped
from audioeval.publishing.pushing import push
from audioeval.space import intake
from audioeval.space.board import Board, Snapshot
from audioeval.space.entries import Entry
from audioeval.space.query import Query
from audioeval.space.rendering import render
from audioeval.space.tables import Cell
from audioeval.space.tags import entry_tags

_MOST_OFFERS_HELD = 16


def view(board: Board, snapshot: Snapshot, query: Query) -> dict[str, Any]:
    return {"benchmarks": intake.benchmark_choices(), "repo": board.results_repo, "limits": intake}


class Desk:
    """Holds checked offers until their visitors propose them. Its methods take the visitor's token, if any.

    Where the board is `hosted`, the server's own login is never used for a visitor.
    """

    def __init__(self, board: Board, hosted: bool) -> None:
        self._board, self._hosted = board, hosted
        self._offers: dict[str, intake.Offer] = {}
        self._one_at_a_time = threading.Lock()

    def check(self, files: Mapping[str, IO[bytes]], fields: Mapping[str, str], token: str | None) -> str:
        return _explained(lambda: self._check(files, fields, token))

    def propose(self, ticket: str, token: str | None) -> str:
        return _explained(lambda: self._propose(ticket, token))

    def _check(self, files: Mapping[str, IO[bytes]], fields: Mapping[str, str], token: str | None) -> str:
        dataset, library = fields.get("repo", "").strip(), self._board.library
        if bool(files) == bool(dataset):
            raise InputError("Either choose a file or name a dataset.")
        ticket = secrets.token_urlsafe()
        with self._one_at_a_time:
            if files:
                offer = intake.offer_files(files, fields.get("benchmark", ""), fields.get("model", ""), library)
            else:
                offer = intake.offer_dataset(dataset, token or (False if self._hosted else None), library)
            if offer.is_sound:
                self._offers = dict([*self._offers.items(), (ticket, offer)][-_MOST_OFFERS_HELD:])
        lines = [(entry, Cell.of(entry.score), entry_tags(entry), self._replaces(entry)) for entry in offer.entries]
        return render("checked", offer=offer, lines=lines, ticket=ticket, repo=self._board.results_repo)

    def _propose(self, ticket: str, token: str | None) -> str:
        offer, repo = self._offers.get(ticket), self._board.results_repo
        if offer is None or repo is None:
            raise InputError("The board no longer holds that submission. Check it again.")
        if self._hosted and not token:
            raise InputError(
                "Sign in with Hugging Face, since the pull request is opened in your name. Then check again."
            )
        try:
            pushed = push([offer.tree.root], repo, pr=True, token=token)
        except InputError as error:
            raise InputError(offer.tree.without_paths(str(error))) from error
        return render("proposed", pushed=pushed, repo=repo)

    def _replaces(self, entry: Entry) -> bool:
        standings = (self._board.snapshot or Snapshot()).standings.get(entry.record.benchmark)
        return standings is not None and entry.name in standings.entries


def _explained(work: Callable[[], str]) -> str:
    try:
        return work()
    except (InputError, RunStopped) as error:
        return render("problem", problem=error)
