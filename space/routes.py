"""What the browser asks the server for: a view, its CSV, a clip, and the two steps of submitting."""

import mimetypes
from collections.abc import Callable
from tempfile import NamedTemporaryFile
from typing import Any

from gradio.oauth import require_oauth_token
from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from audioeval.metrics.rules.errors import InputError
from audioeval.registry import find_benchmark
from audioeval.space.board import Board, Snapshot
from audioeval.space.intake import MOST_UPLOAD_BYTES
from audioeval.space.library import TooLarge
from audioeval.space.pages import about, compare, efficiency, items, leaderboard, submit
from audioeval.space.query import Query
from audioeval.space.rendering import render

PAGES: dict[str, Callable[[Board, Snapshot, Query], dict[str, Any]]] = {
    "leaderboard": leaderboard.view,
    "compare": compare.view,
    "items": items.view,
    "efficiency": efficiency.view,
    "submit": submit.view,
    "about": about.view,
}
_FORM_BYTES = 100_000  # Room for a form's fields beside its files.


class Routes:
    """On a `hosted` Space, visitors are strangers. Otherwise the visitor is whoever started the board."""

    def __init__(self, board: Board, hosted: bool) -> None:
        self._board, self._hosted, self._desk = board, hosted, submit.Desk(board, hosted)

    def all(self) -> list[Route]:
        reads = {"view": self.view, "state": self.state, "table.csv": self.table, "audio": self.audio}
        writes = {"download": self.download, "check": self.check, "propose": self.propose}
        return [
            *(Route(f"/board/{name}", handler) for name, handler in reads.items()),
            *(Route(f"/board/{name}", handler, methods=["POST"]) for name, handler in writes.items()),
            # Gradio's own route of this name fetches any public URL that a visitor gives it.
            Route("/gradio_api/file{rest:path}", PlainTextResponse("The board serves no files.", 410)),
        ]

    def view(self, request: Request) -> Response:
        board, query = self._board, Query.parse(request.url.query)
        state, snapshot, loading, page = self._state(), board.snapshot, set(board.loading), query.choice("tab", PAGES)
        frame = {"page": page, "pages": PAGES, "query": query, "state": state, "snapshot": snapshot, "loading": loading}
        frame |= {
            "is_busy": snapshot is None or bool(loading),
            "needs_login": self._hosted and not self._token(request),
        }
        if snapshot is None:
            return HTMLResponse(render("waiting", **frame, progress=board.progress))
        try:
            return HTMLResponse(render(page, **frame, **PAGES[page](board, snapshot, query)))
        except InputError as error:
            return PlainTextResponse(str(error), 409)

    def state(self, request: Request) -> Response:
        return PlainTextResponse(self._state())

    def table(self, request: Request) -> Response:
        snapshot = self._board.snapshot or Snapshot()
        table = leaderboard.view(self._board, snapshot, Query.parse(request.url.query))["table"]
        if table is None:
            return PlainTextResponse("The board has no results yet.", 404)
        headers = {"Content-Disposition": 'attachment; filename="leaderboard.csv"'}
        # Excel reads UTF-8 only after a byte order mark.
        return Response(table.to_csv().encode("utf-8-sig", "replace"), headers=headers, media_type="text/csv")

    def audio(self, request: Request) -> Response:
        query, library = Query.parse(request.url.query), self._board.library
        name, item_id, index = query.text("benchmark"), query.text("id"), query.number("clip")
        benchmark = find_benchmark(name.partition(":")[0])
        if self._hosted and benchmark and benchmark.gated:
            return PlainTextResponse("This benchmark is gated, so its audio is not played here.", 403)
        try:
            content = library.audio(name, item_id, index)
        except InputError as error:
            return PlainTextResponse(str(error), 413 if isinstance(error, TooLarge) else 404)
        kind = mimetypes.guess_type(f"_{library.clips(name, item_id)[index].name[-8:]}")[0] or ""
        # A player can seek only where the server answers for ranges, which this kind of response does for a file.
        file = NamedTemporaryFile()  # noqa: SIM115
        file.write(content)
        file.flush()
        kind = kind if kind.startswith("audio/") else "application/octet-stream"
        return FileResponse(file.name, media_type=kind, background=BackgroundTask(file.close))

    def download(self, request: Request) -> Response:
        _refuse_other_sites(request)
        self._board.download(Query.parse(request.url.query).text("benchmark"))
        return Response(status_code=204)

    async def check(self, request: Request) -> Response:
        _refuse_other_sites(request)
        _refuse_more_than(MOST_UPLOAD_BYTES + _FORM_BYTES, request)
        async with request.form(max_files=10) as form:
            parts = form.multi_items()
            files = {part.filename: part.file for _, part in parts if isinstance(part, UploadFile) and part.filename}
            fields = {name: part for name, part in parts if isinstance(part, str)}
            return HTMLResponse(await run_in_threadpool(self._desk.check, files, fields, self._token(request)))

    async def propose(self, request: Request) -> Response:
        _refuse_other_sites(request)
        _refuse_more_than(_FORM_BYTES, request)
        async with request.form(max_files=0) as form:
            ticket = str(form.get("ticket"))
        return HTMLResponse(await run_in_threadpool(self._desk.propose, ticket, self._token(request)))

    def _state(self) -> str:
        """A text that changes whenever a waiting page has something new to show."""
        board = self._board
        return f"{id(board.snapshot) if board.snapshot else board.progress} {len(board.loading)}"

    def _token(self, request: Request) -> str | None:
        """The token of a visitor who has signed in to a hosted Space."""
        try:
            return require_oauth_token(request) if self._hosted else None
        except HTTPException:
            return None


def _refuse_other_sites(request: Request) -> None:
    """Another site's page must not act with the visitor's login. Browsers say where a request comes from."""
    if request.headers.get("Sec-Fetch-Site", "same-origin") != "same-origin":
        raise HTTPException(403, "Only the board's own page may ask for this.")


def _refuse_more_than(size: int, request: Request) -> None:
    length = request.headers.get("Content-Length", "")
    if not length.isdecimal() or "Transfer-Encoding" in request.headers or int(length) > size:
        raise HTTPException(
            413, f"An upload must state its size, which may be {MOST_UPLOAD_BYTES // 10**6} MB at most."
        )
