"""What every request passes first: its Host, its Origin and its size. It also writes the log, which holds no words."""

import ipaddress
import logging
import socket
import time
import traceback
from urllib.parse import quote, unquote, urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memory_pipeline.client.calls import BODY_BYTES
from memory_pipeline.config import Server
from memory_pipeline.errors import MemoryPipelineError
from memory_pipeline.server.errors import refusal
from memory_pipeline.server.metrics import Metrics

logger = logging.getLogger("memory_pipeline.server")
_TOO_LARGE = f"The body is over the limit of {BODY_BYTES:,} bytes. Send fewer messages at a time."
_VERBS = ("GET", "POST", "DELETE", "HEAD", "OPTIONS")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Guard:
    def __init__(self, app: ASGIApp, host: str, settings: Server, metrics: Metrics) -> None:
        self._app, self._metrics, self._origins = app, metrics, settings.allowed_origins
        self._is_exposed = not is_loopback(host)
        own_names = [host, socket.gethostname()] if self._is_exposed else []
        self._names = {name.lower() for name in (*own_names, *settings.allowed_hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        start, status, received = time.perf_counter(), 0, 0

        async def counting() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > BODY_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            return message

        async def noting(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, headers = message["status"], MutableHeaders(scope=message)
                headers.setdefault("Cache-Control", "no-store")
                headers["X-Content-Type-Options"] = "nosniff"
            await send(message)

        try:
            objection = self._objection(Headers(scope=scope))
            await (refusal(*objection) if objection else self._app)(_normalised(scope), counting, noting)
        except ClientDisconnect:
            pass
        except Exception as error:  # Its text may quote a message, so only its place is logged.
            logger.error("%s at\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
            if not status:
                reason = "The server failed. Its log says where. Please report that as a bug."
                await refusal(500, reason, MemoryPipelineError)(scope, receive, noting)
        seconds, route = (
            time.perf_counter() - start,
            getattr(scope.get("route") or scope.get("endpoint"), "path_format", "none"),
        )
        verb = scope["method"] if scope["method"] in _VERBS else "other"
        self._metrics.count_request(verb, route, status, seconds)
        logger.info("%s %s %d %.0f ms", verb, route, status, 1000 * seconds)

    def _objection(self, headers: Headers) -> tuple[int, str] | None:
        host, origin = headers.get("host", ""), headers.get("origin")
        if not self._answers_to(host):
            return 403, "The server doesn't answer to this Host. Add the name to `server.allowed_hosts`."
        if origin is not None and origin not in (f"http://{host}", f"https://{host}", *self._origins):
            return 403, "Pages of this Origin may not call the server. Add it to `server.allowed_origins`."
        if (length := headers.get("content-length", "")).isdecimal() and int(length) > BODY_BYTES:
            return 413, _TOO_LARGE
        return None

    def _answers_to(self, host: str) -> bool:
        """A web page can point its own name at this machine, but it can't make an address its name."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return is_loopback(name) or name in self._names or (self._is_exposed and bool(ipaddress.ip_address(name)))
        except ValueError:
            return False


def _normalised(scope: Scope) -> Scope:
    """Routes match the encoded path, so that a space or an id may hold a slash. Any body is read as JSON."""
    raw = scope.get("raw_path") or quote(scope["path"]).encode()
    scope["path"] = "/".join(quote(unquote(part), safe="") for part in raw.partition(b"?")[0].split(b"/"))
    MutableHeaders(scope=scope)["content-type"] = "application/json"
    return scope
