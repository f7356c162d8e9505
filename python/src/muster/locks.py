"""Named locks: flags on any string, which guard only those who ask for them."""

from __future__ import annotations

from . import _wire
from ._api import Fields
from ._run import Run
from .errors import Locked


class Lock:
    """A lock that is held. Leaving its `with` block releases it."""

    def __init__(self, run: Run, name: str, owner: str | None, fence: int) -> None:
        self._run = run
        self.name = name
        self.owner = owner
        #: Higher than that of every earlier grant.
        self.fence = fence

    def __repr__(self) -> str:
        return f"<Lock {self.name!r}: fence {self.fence}>"

    def __enter__(self) -> Lock:
        self._run.enter_block()
        return self

    def __exit__(self, *_: object) -> None:
        self._run.leave_block()
        self.release()

    def release(self) -> bool:
        """Releases this grant and no later one. Returns whether it was still held."""
        body = _wire.fields(name=self.name, owner=self.owner, fence=self.fence)
        return bool(self._run.call("POST", "locks", "release", body=body)["released"])


def acquire(run: Run, request: Fields, timeout: float) -> Lock:
    for timeout_ms in _wire.waits(timeout):
        answer = run.call("POST", "locks", "acquire", body=request | {"timeout_ms": timeout_ms})
        if answer["acquired"]:
            return Lock(run, request["name"], request.get("owner"), answer["fence"])
        if answer["stopping"]:
            break
        # The next part of the wait takes up the same place in line.
        request["place"] = answer["place"]
    holders = answer["holders"]
    names = ", ".join(holder["owner"] or holder["by"]["name"] for holder in holders)
    detail = f"The lock {request['name']!r} is held by {names or 'someone who asked earlier'}."
    raise Locked(detail, {"owner": holders[0]["by"] if holders else None})
