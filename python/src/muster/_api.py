"""Requests. Every write carries a key, so it can be resent and still takes effect once."""

import logging
import random
import ssl
import time
import uuid
from collections.abc import Iterator
from http.client import HTTPException
from typing import Any
from urllib.parse import quote, urlencode

from . import _wire, errors
from ._connections import Connections

log = logging.getLogger("muster")

#: How long an answer may take, beyond any wait that the request asks for.
_ANSWERING = 60.0
_LONGEST_PAUSE = 2.0
#: What a status means when a proxy sends it.
_FOREIGN: dict[int, type[errors.MusterError]] = {
    413: errors.TooLarge,
    429: errors.Busy,
    **dict.fromkeys((408, 502, 503, 504), errors.Unavailable),
}

Fields = dict[str, Any]


class Api:
    """One caller of one server."""

    def __init__(self, connections: Connections, token: str, patience: float) -> None:
        self.connections = connections
        self.patience = patience
        self._token = token.strip()
        if not (self._token.isascii() and self._token.isprintable()):
            raise errors.Unauthenticated("The token has characters that no token has.")

    def check(self) -> None:
        """Raises if nothing more should be sent."""

    def is_stopping(self) -> bool:
        return False

    def call(
        self, method: str, *path: object, body: Fields | None = None, query: Fields | None = None
    ) -> Any:
        wait = ((body or {}) | (query or {})).get("timeout_ms", 0) / 1000
        content = None if body is None else _wire.encode(body)
        answer = self.send(method, *path, content=content, query=query, timeout=_ANSWERING + wait)
        return _wire.decode(answer)

    def pages(self, *path: object, query: Fields | None = None) -> Iterator[Any]:
        query = {"limit": 1000} | (query or {})
        while True:
            page = self.call("GET", *path, query=query)
            yield from page["items"]
            if page["next"] is None:
                return
            query["cursor"] = page["next"]

    def send(
        self,
        method: str,
        *path: object,
        content: bytes | None = None,
        media_type: str = "application/json",
        query: Fields | None = None,
        timeout: float = _ANSWERING,
    ) -> bytes:
        target = "/api/v1" + "".join(f"/{_segment(str(part))}" for part in path)
        if query:
            target += "?" + urlencode(query, doseq=True)
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": media_type}
        if method != "GET":
            headers["Idempotency-Key"] = _new_key()
        give_up_at, pause, warned = None, 0.0, False
        while True:
            self.check()
            try:
                return self._send_once(method, target, headers, content, timeout)
            except (errors.Busy, errors.Unavailable) as error:
                give_up_at = give_up_at or time.monotonic() + self.patience
                if time.monotonic() + pause > give_up_at:
                    raise
                if pause >= _LONGEST_PAUSE and not warned:
                    log.warning("%s Trying for up to %g seconds.", error, self.patience)
                    warned = True
            # The first resend is at once: most often a kept connection had merely been closed.
            time.sleep(pause * random.SystemRandom().uniform(0.5, 1))
            pause = min(pause * 2 or 0.05, _LONGEST_PAUSE)

    def _send_once(
        self, method: str, target: str, headers: dict[str, str], body: bytes | None, timeout: float
    ) -> bytes:
        url = self.connections.url
        try:
            response, content = self.connections.exchange(method, target, headers, body, timeout)
        except ssl.SSLCertVerificationError as cause:
            raise errors.MusterError(f"Cannot trust {url}: {cause.verify_message}.") from None
        except (OSError, HTTPException) as cause:
            raise errors.Unavailable(f"Cannot reach Muster at {url}: {cause}.") from None
        if response.status // 100 == 2:
            return content
        if response.getheader("Content-Type") == "application/problem+json":
            raise errors.from_problem(_wire.decode(content))
        detail = f"Something other than Muster answered at {url}, with status {response.status}."
        raise _FOREIGN.get(response.status, errors.MusterError)(detail)


def _segment(name: str) -> str:
    # Each of these would lead to another route, encoded or not.
    if name in ("", ".", ".."):
        raise errors.Invalid(f"{name!r} is not a name.")
    return quote(name, safe="")


def _new_key() -> str:
    """It starts with the time, so that the server's index of keys grows at one end."""
    return f"{time.time_ns() // 1_000_000:012x}{uuid.uuid4().hex[12:]}"
