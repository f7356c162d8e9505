"""Python's values as the API spells them, and back."""

import json
import math
import time
from collections.abc import Iterator
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from pathlib import PurePath
from typing import Any
from uuid import UUID

from .errors import Invalid

#: Proxies commonly cut a request that has been silent for 30 or 60 seconds.
LONGEST_WAIT = 25.0

When = datetime | timedelta


def encode(body: object) -> bytes:
    return json.dumps(body, default=_as_text, allow_nan=False, separators=(",", ":")).encode()


def decode(content: bytes) -> Any:
    return json.loads(content) if content else None


def _as_text(value: object) -> str:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Decimal | UUID | PurePath):
        return str(value)
    raise TypeError(f"A {type(value).__name__} cannot be stored as JSON.")


def fields(**given: Any) -> dict[str, Any]:
    """A request's own fields. One that is None is left out."""
    return {name: field(name, value) for name, value in given.items() if value is not None}


def field(name: str, value: Any) -> Any:
    """A time without a zone is local, a span counts from now, and one tag needs no list."""
    if name == "data" or value is None:
        return value
    if isinstance(value, timedelta):
        value = datetime.now(timezone.utc) + value
    if isinstance(value, datetime):
        return value.astimezone(timezone.utc).isoformat()
    if name == "tags":
        return [value] if isinstance(value, str) else list(value)
    return value


def parse_time(text: str) -> datetime:
    # Python 3.10 does not know the Z.
    return datetime.fromisoformat(text.replace("Z", "+00:00"))


def optional_time(text: str | None) -> datetime | None:
    return parse_time(text) if text else None


def storable(text: str) -> str:
    """Text that the server accepts, since a refused message would lose the result with it."""
    return text.replace("\0", "\ufffd").encode(errors="replace").decode()


def milliseconds(seconds: float | None) -> int | None:
    return None if seconds is None else math.ceil(seconds * 1000)


def waits(timeout: float) -> Iterator[int]:
    """The `timeout_ms` of each of the requests that together wait for `timeout` seconds."""
    if not (timeout >= 0 or timeout == -1):
        raise Invalid("The timeout must be 0 (do not wait), -1 (for ever) or a number of seconds.")
    left = math.inf if timeout == -1 else timeout
    deadline = time.monotonic() + left
    while True:
        yield math.ceil(min(left, LONGEST_WAIT) * 1000)
        left = deadline - time.monotonic()
        if left <= 0:
            return
