"""Serving the app on loopback. Each action takes the forms' content, and calls the study."""

import secrets
import shutil
import signal
import socket
import tempfile
import webbrowser
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from importlib.resources import files
from pathlib import Path
from threading import Thread
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from ecofrontier.app.actions import ACTIONS, setup
from ecofrontier.app.guard import REPORT_POLICY, Guard
from ecofrontier.app.workspace import Workspace, require_size
from ecofrontier.data.errors import DataError
from ecofrontier.data.wording import in_both

# Stated, since Windows' registry can hold wrong ones.
_TYPES = {".js": "text/javascript", ".css": "text/css"}
_ASSETS = files("ecofrontier.app").joinpath("assets")


def serve(port: int, *, browser: bool) -> None:
    """Serve until Ctrl-C or the page's Quit button."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise DataError(
            f"Cannot use port {port}: {error.strerror}. Leave out --port to take a free one."
        ) from None
    port = listener.getsockname()[1]
    address, secret = f"http://127.0.0.1:{port}/", secrets.token_urlsafe(32)

    def stop(*_: Any) -> None:
        server.should_exit = True

    app = Guard(_Site(secret, stop).app, port, secret)
    options: dict[str, Any] = {"ws": "none", "proxy_headers": False, "log_level": "warning"}
    server = uvicorn.Server(uvicorn.Config(app, timeout_graceful_shutdown=2, **options))
    if hasattr(signal, "SIGHUP"):
        signal.signal(signal.SIGHUP, stop)  # the terminal was closed
    print(f"ecofrontier is at {address}\nKeep this window open. Ctrl-C stops it.", flush=True)
    if browser:
        Thread(target=webbrowser.open, args=(address,), daemon=True).start()
    with listener, suppress(KeyboardInterrupt):
        server.run([listener])


class _Site:
    def __init__(self, secret: str, stop: Callable[[], None]) -> None:
        self._secret, self._stop = secret, stop
        self._tabs: dict[str, Workspace] = {}
        routes = [
            Route("/", self._page),
            Route("/assets/{name}", self._asset),
            Route("/results/{ticket}/{name}", self._result),
            Route("/api/setup", lambda _: JSONResponse(setup()), methods=["POST"]),
            Route("/api/quit", self._quit, methods=["POST"]),
            Route("/api/{action}", self._act, methods=["POST"]),
        ]
        self.app = Starlette(routes=routes, lifespan=self._lifespan)

    @asynccontextmanager
    async def _lifespan(self, _: Starlette) -> AsyncIterator[None]:
        self._root = Path(tempfile.mkdtemp(prefix="ecofrontier-app-"))
        Thread(target=setup, daemon=True).start()  # while the browser starts
        try:
            yield
        finally:
            for tab in self._tabs.values():
                tab.stop()
            shutil.rmtree(self._root, ignore_errors=True)

    def _page(self, _: Request) -> Response:
        page = _ASSETS.joinpath("index.html").read_text("utf-8")
        return HTMLResponse(page.replace("SECRET", self._secret))

    def _asset(self, request: Request) -> Response:
        for asset in _ASSETS.iterdir():
            kind = _TYPES.get(Path(asset.name).suffix)
            if kind and asset.name == request.path_params["name"]:
                return Response(asset.read_bytes(), media_type=kind)
        raise HTTPException(404)

    async def _result(self, request: Request) -> Response:
        ticket, name = request.path_params["ticket"].encode(), request.path_params["name"]
        for run in [run for tab in self._tabs.values() for run in tab.runs]:
            ours = secrets.compare_digest(run.ticket.encode(), ticket)
            if ours and name in run.state.get("files", ()):
                policy = {"Content-Security-Policy": REPORT_POLICY}
                if name == "report.html" and "download" not in request.query_params:
                    return FileResponse(run.out / name, headers=policy, media_type="text/html")
                return FileResponse(run.out / name, headers=policy, filename=name)
        raise HTTPException(404)

    def _quit(self, _: Request) -> Response:
        return JSONResponse({}, background=BackgroundTask(self._stop))

    async def _act(self, request: Request) -> Response:
        key, action = request.headers.get("x-tab", ""), request.path_params["action"]
        if action != "upload" and action not in ACTIONS:
            raise HTTPException(404)
        if key not in self._tabs:
            self._tabs[key] = Workspace(self._root / str(len(self._tabs)))
        tab = self._tabs[key]
        try:
            if action == "upload":
                answer = await _upload(tab, request)
            else:
                answer = await run_in_threadpool(ACTIONS[action], tab, await request.json())
        except DataError as error:
            answer = {"problems": [{"text": in_both(problem)} for problem in error.problems]}
        return JSONResponse(answer | {"uploads": tab.uploads})


async def _upload(tab: Workspace, request: Request) -> dict[str, Any]:
    if "content-length" not in request.headers or "transfer-encoding" in request.headers:
        raise HTTPException(411)
    name = request.query_params.get("name", "")
    require_size(name, int(request.headers["content-length"]))
    return await tab.receive(name, request.stream())
