"""Who may use the app: its own page, and no other page that is open in the browser."""

from secrets import compare_digest

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
# The sandbox gives the report an origin of its own, even in a tab of its own.
REPORT_POLICY = (
    "sandbox allow-scripts allow-modals allow-downloads; default-src 'none'; "
    "script-src 'unsafe-inline' 'unsafe-eval'; style-src 'unsafe-inline'; img-src data:; "
    "form-action 'none'; frame-ancestors 'self'"
)


class Guard:
    """The secret is written into the page. Browsers keep other sites from reading that, unless
    a site points its own name at this computer, which the check of Host refuses."""

    def __init__(self, app: ASGIApp, port: int, secret: str) -> None:
        self._app, self._secret = app, secret.encode()
        ending = "" if port == 80 else f":{port}"
        self._hosts = (f"127.0.0.1{ending}", f"localhost{ending}")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def labelled(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in _HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        if scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        elif scope["type"] == "lifespan" or self._admits(scope):
            await self._app(scope, receive, labelled)
        else:
            refusal = PlainTextResponse(f"Open http://{self._hosts[0]}/", 403)
            await refusal(scope, receive, labelled)

    def _admits(self, scope: Scope) -> bool:
        headers = Headers(scope=scope)
        own = f"http://{headers.get('host')}"
        if headers.get("host") not in self._hosts or headers.get("origin", own) != own:
            return False
        # A run's files are behind a secret of their own, in the address, which can only read.
        if scope["method"] == "GET" and scope["path"].split("/")[1] in ("", "assets", "results"):
            return True
        return compare_digest(headers.get("x-secret", "").encode(), self._secret)
