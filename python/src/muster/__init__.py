"""Write robots for Muster.

    import muster

    for item in muster.queue():
        with item:
            item.output = pay(item.data)

The functions here use one `Client`, which the environment configures.
"""

import threading
from typing import Any

from .client import Client, inputs
from .errors import (
    BusinessError,
    Busy,
    Conflict,
    DuplicateName,
    DuplicateReference,
    Forbidden,
    Internal,
    InUse,
    Invalid,
    Locked,
    MusterError,
    NotFound,
    NotOwner,
    RunEnded,
    StaleAttempt,
    TechnicalError,
    TooLarge,
    Unauthenticated,
    Unavailable,
)
from .items import HIGH, LOW, NORMAL, Item, NewItem
from .locks import Lock
from .queues import Filters, Queue

__all__ = [
    "HIGH", "LOW", "NORMAL", "BusinessError", "Busy", "Client", "Conflict", "DuplicateName",
    "DuplicateReference", "Filters", "Forbidden", "InUse", "Internal", "Invalid", "Item", "Lock",
    "Locked", "MusterError", "NewItem", "NotFound", "NotOwner", "Queue", "RunEnded", "StaleAttempt",
    "TechnicalError", "TooLarge", "Unauthenticated", "Unavailable", "default_client", "inputs",
    "lock", "queue", "secret",
]  # fmt: skip

_default: Client | None = None
_creating = threading.Lock()


def default_client() -> Client:
    global _default
    with _creating:
        _default = _default or Client()
        return _default


def queue(name: str | None = None) -> Queue:
    """The queue of that name, or else the one for which the robot was started."""
    return default_client().queue(name)


def lock(
    name: str,
    *,
    timeout: float = -1,
    seats: int | None = None,
    owner: str | None = None,
    ttl: float | None = None,
) -> Lock:
    """Waits for a named lock: `with muster.lock("portal"):`. See `Client.lock`."""
    return default_client().lock(name, timeout=timeout, seats=seats, owner=owner, ttl=ttl)


def secret(name: str) -> Any:
    """A vault entry: a string, or for a login a dict with `username` and `password`."""
    return default_client().secret(name)
