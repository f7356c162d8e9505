"""The client, from which all else is reached."""

from __future__ import annotations

import atexit
import json
import os
import sys
import threading
from pathlib import Path
from typing import Any

from . import _wire, locks
from ._api import Api
from ._connections import Connections
from ._run import ExternalRun, Run
from .errors import Invalid, Locked, Unauthenticated
from .items import Item, past_locks
from .locks import Lock
from .queues import Queue


class Client:
    """A caller of one server, which threads may share.

    Under an agent or `muster exec` it is that run. Elsewhere it opens an external run the first
    time that it takes, locks or changes something, and renews it until `close` or exit.

    `url` and `token` default to `MUSTER_URL` and `MUSTER_TOKEN`. `name` and `lease` are those of
    the external run. `patience` is for how many seconds a call is resent through an outage.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        name: str | None = None,
        lease: float | None = None,
        patience: float = 90,
    ) -> None:
        run_id = None if token else os.environ.get("MUSTER_RUN_ID")
        token = token or os.environ.get("MUSTER_TOKEN")
        if not token:
            raise Unauthenticated(
                "Set MUSTER_TOKEN to a token, such as `muster user token` prints."
            )
        connections = Connections(url or os.environ.get("MUSTER_URL") or "http://127.0.0.1:8080")
        self._caller = Api(connections, token, patience)
        self._opened: Run | None = None
        if run_id:
            self._caller = self._opened = Run(self._caller, token, int(run_id))
        self._name = name or Path(sys.argv[0]).name[:100].strip(" .-") or "python"
        self._lease = lease
        self._opening = threading.Lock()

    @property
    def _run(self) -> Run:
        with self._opening:
            if self._opened is None:
                self._opened = ExternalRun(self._caller, self._name, self._lease)
                atexit.register(self._close_at_exit)
            return self._opened

    @property
    def _is_in_run(self) -> bool:
        return self._opened is not None or "MUSTER_RUN_ID" in os.environ

    @property
    def run_id(self) -> int:
        return self._run.id

    def is_stopping(self) -> bool:
        """Whether the run has been asked to stop. A loop over a queue sees to that itself."""
        return self._run.is_stopping()

    def queue(self, name: str | None = None) -> Queue:
        """The queue of that name, or else the one for which the robot was started."""
        name = name or os.environ.get("MUSTER_QUEUE")
        if not name:
            raise Invalid("This run was started for no queue. Name one, or set MUSTER_QUEUE.")
        return Queue(self, name)

    def item(self, item_id: int, *, timeout: float = 0) -> Item:
        """`timeout` is how long to wait for someone else's read lock to go."""
        return Item(self, self._caller, past_locks(self._caller, "GET", item_id, timeout=timeout))

    def lock(
        self,
        name: str,
        *,
        timeout: float = -1,
        seats: int | None = None,
        owner: str | None = None,
        ttl: float | None = None,
    ) -> Lock:
        """Waits for the lock, and raises `Locked` if the time runs out or the run must stop.

        It ends with the run, unless an `owner` string is given. `ttl` ends it after that long.
        """
        request = _wire.fields(name=name, seats=seats, owner=owner, ttl_ms=_wire.milliseconds(ttl))
        return locks.acquire(self._run, request, timeout)

    def try_lock(
        self,
        name: str,
        *,
        seats: int | None = None,
        owner: str | None = None,
        ttl: float | None = None,
    ) -> Lock | None:
        """The lock if it is free, otherwise None."""
        try:
            return self.lock(name, timeout=0, seats=seats, owner=owner, ttl=ttl)
        except Locked:
            return None

    def unlock(self, name: str, *, owner: str) -> bool:
        """Releases a lock that some run took under that owner string."""
        body = {"name": name, "owner": owner}
        return bool(self._caller.call("POST", "locks", "release", body=body)["released"])

    def unlock_all(self, *, owner: str) -> int:
        """Releases every lock under that owner string, and returns how many there were."""
        if not owner:
            raise Invalid("Name the owner whose locks are to be released.")
        body = {"owner": owner}
        return int(self._caller.call("POST", "locks", "release-all", body=body)["released"])

    def secret(self, name: str) -> Any:
        """A vault entry: a string, or for a login a dict with `username` and `password`."""
        return self._run.call("GET", "vault", name, "value")["value"]

    def close(self, exit_code: int = 0) -> None:
        """Ends the external run, if it opened one, which frees all that the run holds."""
        atexit.unregister(self._close_at_exit)
        if self._opened:
            self._opened.end(exit_code)
        self._caller.connections.close()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        succeeded = error is None or (isinstance(error, SystemExit) and not error.code)
        self.close(0 if succeeded else 1)

    def _close_at_exit(self) -> None:
        # Python does not tell the status of `sys.exit`, and success would free collected items
        # for another robot. So a run that still holds any has not succeeded.
        unfinished = bool(self._opened and self._opened.holding)
        self.close(int(unfinished or hasattr(sys, "last_value")))


def inputs() -> dict[str, Any]:
    """The values of the robot's inputs, by name."""
    return dict(json.loads(os.environ.get("MUSTER_INPUTS") or "{}"))
