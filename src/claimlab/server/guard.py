"""Who may ask, and how much. It stands before every route."""

import asyncio
import base64
import ipaddress
import secrets
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from claimlab.server import limits
from claimlab.server.faults import refusal_response
from claimlab.server.limits import Refusal

HEALTH, DOCUMENT = "/health", "/page/document"
SAFE_HEADERS = [
    (b"content-security-policy", b"frame-ancestors 'none'"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"no-store"),
]


def _host_name(host: str) -> str:
    return host.lower().partition("]")[0][1:] if host.startswith("[") else host.lower().partition(":")[0]


def _is_address(name: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(name) is not None
    return False


def _offered_key(authorization: str) -> bytes:
    scheme, _, value = authorization.partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return base64.b64decode(value).partition(b":")[2]
    return value.strip().encode("latin-1") if scheme.lower() == "bearer" else b""


@dataclass
class Guard:
    app: ASGIApp
    key: str | None
    host_names: list[str]
    max_requests: int
    in_hand: int = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *SAFE_HEADERS]
            await send(message)

        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        try:
            self._check_sender(scope, headers := Headers(scope=scope))
            if scope["method"] == "POST":
                return await self._work(scope, headers, receive, send_safely)
        except Refusal as refusal:
            return await refusal_response(refusal)(scope, receive, send_safely)
        await self.app(scope, receive, send_safely)

    def _check_sender(self, scope: Scope, headers: Headers) -> None:
        host, origin = headers.get("host", ""), headers.get("origin")
        name = _host_name(host)
        # Another site can point its own name at this machine, and the browser then takes the two for one.
        if not (self.key or name == "localhost" or _is_address(name) or name in self.host_names):
            raise Refusal(403, "this server does not go by that name. Start it with host_names=NAME.", "Host")
        sender = origin and origin.partition("://")[2]
        is_own = origin is None or sender == host or ("://" in origin and str(sender).lower() in self.host_names)
        follows_link = scope["method"] == "GET" and headers.get("sec-fetch-dest") == "document"
        if not is_own or (headers.get("sec-fetch-site") in ("cross-site", "same-site") and not follows_link):
            raise Refusal(403, "other sites may not use this server.", "Origin")
        needs_key = self.key and scope["path"] != HEALTH
        if needs_key and not secrets.compare_digest(
            _offered_key(headers.get("authorization", "")), str(self.key).encode()
        ):
            raise Refusal(
                401, "send the key as `Bearer KEY`, or in a browser give it as the password.", "Authorization"
            )

    async def _work(self, scope: Scope, headers: Headers, receive: Receive, send: Send) -> None:
        is_document = scope["path"] == DOCUMENT
        kind = "application/octet-stream" if is_document else "application/json"
        limit = limits.DOCUMENT_BYTES if is_document else limits.JSON_BYTES
        limits.refuse_past(limit, int(headers.get("content-length", 0)), "bytes", "body")
        # A form on another site cannot send these types.
        if headers.get("content-type", "").partition(";")[0].strip().lower() != kind:
            raise Refusal(415, f"send it as {kind}.", "Content-Type")
        if self.in_hand >= self.max_requests:
            raise Refusal(429, f"The server is busy with {self.in_hand} requests. Try again in a moment.")
        self.in_hand += 1
        try:
            if (body := await _read_body(receive, limit)) is not None:
                await self._while_connected(scope, body, receive, send)
        finally:
            self.in_hand -= 1

    async def _while_connected(self, scope: Scope, body: bytes, receive: Receive, send: Send) -> None:
        """The work stops when its client leaves."""
        unread: asyncio.Queue[Any] = asyncio.Queue()
        unread.put_nowait({"type": "http.request", "body": body})
        tasks = work, _ = asyncio.ensure_future(self.app(scope, unread.get, send)), asyncio.ensure_future(receive())
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
        with suppress(asyncio.CancelledError):
            await work


async def _read_body(receive: Receive, limit: int) -> bytes | None:
    """None if the client left."""
    body = bytearray()
    try:
        async with asyncio.timeout(limits.SECONDS_TO_SEND):
            while (message := await receive())["type"] == "http.request":
                body += message.get("body", b"")
                limits.refuse_past(limit, len(body), "bytes or more", "body")
                if not message.get("more_body"):
                    return bytes(body)
    except TimeoutError:
        raise Refusal(408, f"it did not arrive within {limits.SECONDS_TO_SEND} seconds.", "body") from None
    return None
