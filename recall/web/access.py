"""Only the browser that followed the link gets in, and only this page's own forms change anything.

Browsers send a host's cookies to all its ports. So every address starts with a random prefix, and
the cookie is kept to that prefix, which another server on this machine does not know.
"""

import secrets
import time

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK = "127.0.0.1"
COOKIE = "recall"
MAX_REQUEST_BYTES = 1_000_000
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # with none at all, a form's Origin would be "null"
    "X-Content-Type-Options": "nosniff",
}


class Access:
    """The secrets of one run of the page."""

    def __init__(self, port: int) -> None:
        self.host = f"{LOOPBACK}:{port}"
        self.origin = f"http://{self.host}"
        self.prefix = f"/{secrets.token_hex(8)}"
        self.form_token = secrets.token_urlsafe()
        self.last_seen = time.monotonic()
        self._cookie = secrets.token_urlsafe()
        self._token = secrets.token_urlsafe()
        self.link = f"{self.origin}/?token={self._token}"

    def turn_away(self, request: Request) -> Response | None:
        """The answer to a request that is not to reach the page."""
        headers = request.headers
        if headers.get("host") != self.host or headers.get("origin", self.origin) != self.origin:
            return _refusal()
        if request.scope["path"] == "/" and request.method == "GET":
            return self._admit(request)
        if not same(request.cookies.get(COOKIE), self._cookie) or _is_from_elsewhere(request):
            return _refusal()
        if request.method not in ("GET", "HEAD"):
            if "origin" not in headers or "transfer-encoding" in headers:
                return _refusal()
            if int(headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
                return PlainTextResponse("That is more than the page takes: shorten it.", 413)
        self.last_seen = time.monotonic()
        return None

    def _admit(self, request: Request) -> Response:
        if not same(request.query_params.get("token"), self._token):
            return _refusal()
        self._token = secrets.token_urlsafe()
        self.last_seen = time.monotonic()
        start = f"{self.prefix}/"
        # A strict cookie is withheld all along a redirect that began on another site.
        response = (
            HTMLResponse(f'<meta http-equiv="refresh" content="0; url={start}">')
            if _is_from_elsewhere(request)
            else RedirectResponse(start, 303)
        )
        response.set_cookie(COOKIE, self._cookie, path=start, httponly=True, samesite="strict")
        return response


def guarded(app: ASGIApp, access: Access) -> ASGIApp:
    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        await (access.turn_away(Request(scope)) or app)(scope, receive, send_with_headers)

    return guard


def same(given: str | None, secret: str) -> bool:
    return secrets.compare_digest((given or "").encode(errors="replace"), secret.encode())


def _is_from_elsewhere(request: Request) -> bool:
    return request.headers.get("sec-fetch-site", "none") not in ("none", "same-origin")


def _refusal() -> Response:
    return PlainTextResponse(
        "This page opens only from its link, and a link works once. For a new one, run: recall ui",
        403,
    )
