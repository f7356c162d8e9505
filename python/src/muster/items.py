"""Items: their fields, and what a run does with them."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from types import TracebackType
from typing import TYPE_CHECKING, Any, Literal

from . import _tracebacks, _wire
from ._api import Api, Fields
from ._wire import When
from .errors import BusinessError, Forbidden, Locked, MusterError, StaleAttempt, TechnicalError

if TYPE_CHECKING:
    from .client import Client

Status = Literal["new", "in_progress", "processed", "failed", "abandoned"]
LockKind = Literal["read", "write"]

LOW, NORMAL, HIGH = 1, 2, 3


@dataclass
class NewItem:
    """An item to add. A time without a zone is local, and a `timedelta` counts from now."""

    data: Any = None
    reference: str | None = None
    tags: Iterable[str] | None = None
    priority: int | None = None
    not_before: When | None = None
    deadline: When | None = None
    max_attempts: int | None = None


class Item:
    """One unit of work. `with item:` reports how the block ended.

    | The block                  | The item                   | The robot |
    |----------------------------|----------------------------|-----------|
    | ends                       | is completed with `output` | goes on   |
    | raises `BusinessError`     | fails for good             | goes on   |
    | raises `TechnicalError`    | fails, and may be retried  | goes on   |
    | raises any other exception | fails, and may be retried  | gets it   |
    | is cut by Ctrl-C or `exit` | is abandoned with the run  | ends      |
    """

    def __init__(self, client: Client, reader: Api, fields: Fields, claimed: bool = False) -> None:
        self._client = client
        self._reader = reader
        # Kept from the claim, so that a late result never lands on a later attempt.
        self._own_attempt: int | None = fields["attempt"] if claimed else None
        #: Whether a result was sent from here: completed, failed or postponed.
        self.reported = False
        #: Stored with the item when it is completed.
        self.output: Any = None
        self._load(fields)

    def _load(self, fields: Fields) -> None:
        self.id: int = fields["id"]
        self.queue: str = fields["queue"]
        self.data: Any = fields["data"]
        self.reference: str | None = fields["reference"]
        self.tags: list[str] = fields["tags"]
        self.priority: int = fields["priority"]
        self.status: Status = fields["status"]
        self.progress: str | None = fields["progress"]
        self.attempt: int = fields["attempt"]
        self.attempts_used: int = fields["attempts_used"]
        self.max_attempts: int = fields["max_attempts"]
        self.not_before: datetime | None = _wire.optional_time(fields["not_before"])
        self.deadline: datetime | None = _wire.optional_time(fields["deadline"])
        self.error: Fields | None = fields["error"]
        self.read_lock: Fields | None = fields["read_lock"]
        self.write_lock: Fields | None = fields["write_lock"]
        self.created_at: datetime = _wire.parse_time(fields["created_at"])
        self.updated_at: datetime = _wire.parse_time(fields["updated_at"])
        if fields["output"] is not None:
            self.output = fields["output"]
        self.encrypted: bool = fields.get("encrypted", False)
        # Only a run's traceback can reach a log that others read.
        if self.encrypted and not fields.get("content_withheld") and self._client._is_in_run:
            _tracebacks.note_source(self.queue)

    def __repr__(self) -> str:
        return f"<Item {self.id} of {self.queue!r}: {self.status}>"

    def __enter__(self) -> Item:
        if self._own_attempt is None and self.id not in self._client._run.holding:
            raise Forbidden(f"Item {self.id} is not this run's to work on. Claim it first.")
        self._client._run.enter_block()
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> bool:
        self._client._run.leave_block()
        if self.reported:
            return False
        if error is None:
            self.complete()
        elif isinstance(error, BusinessError | TechnicalError):
            self.fail(str(error), business=isinstance(error, BusinessError))
            return True
        elif isinstance(error, Exception):
            # If this is refused too, the robot's own exception is still the one to show.
            with contextlib.suppress(MusterError):
                self.fail(f"{type(error).__name__}: {error}")
            if self.error and self.error.get("encrypted"):
                _tracebacks.withhold_message(error, self.id)
        return False

    def complete(self, output: Any = None) -> None:
        self._report("complete", {"output": self.output if output is None else output})

    def fail(self, message: str, *, business: bool = False) -> None:
        """A business failure is final. A technical one is retried while attempts remain."""
        kind = "business" if business else "technical"
        self._report("fail", {"kind": kind, "message": _wire.storable(message)})

    def postpone(self, until: When) -> None:
        """Gives the item back until then, at the cost of no attempt."""
        self._report("postpone", _wire.fields(until=until))

    def set_progress(self, text: str) -> None:
        body = {"attempt": self._own_attempt, "text": text}
        answer = self._client._run.call("POST", "items", self.id, "progress", body=body)
        self.progress = answer["progress"]

    def refresh(self, *, timeout: float = 0) -> None:
        self._load(past_locks(self._reader, "GET", self.id, timeout=timeout))

    def update(self, *, timeout: float = 0, **changes: Any) -> None:
        """Changes any of the fields of `NewItem`. None clears one.

        In place of `data`, `set={"name": value}` changes some of its fields and keeps the others.
        """
        body = {name: _wire.field(name, value) for name, value in changes.items()}
        self._load(past_locks(self._client._run, "PATCH", self.id, timeout=timeout, body=body))

    def delete(self, *, free_reference: bool = False, timeout: float = 0) -> None:
        """If its work may have been done, its unique reference stays taken unless it is freed."""
        query = {"free_reference": "true"} if free_reference else None
        past_locks(self._client._run, "DELETE", self.id, timeout=timeout, query=query)
        self._let_go()

    def lock(self, kind: LockKind, *, until: When | None = None, timeout: float = 0) -> None:
        """Denies others reading or writing, until `unlock`, `until` or else the run's end."""
        run, query = self._client._run, _wire.fields(until=until)
        self._load(past_locks(run, "PUT", self.id, "locks", kind, timeout=timeout, query=query))
        self._reader = run

    def unlock(self, kind: LockKind) -> None:
        self._load(self._client._run.call("DELETE", "items", self.id, "locks", kind))
        if not (self.read_lock or self.write_lock):
            self._client._run.holding.discard(self.id)

    def files(self) -> list[str]:
        """The names of the attached files."""
        return [
            file["name"] for file in self._reader.call("GET", "items", self.id, "files")["items"]
        ]

    def read_file(self, name: str) -> bytes:
        return self._reader.send("GET", "items", self.id, "files", name)

    def attach(self, name: str, content: bytes) -> None:
        """Replaces any file of that name."""
        put_file(self._client._run, self.id, name, content)

    def remove_file(self, name: str) -> None:
        self._client._run.call("DELETE", "items", self.id, "files", name)

    def _is_another_runs(self) -> bool:
        owner = self.write_lock and self.write_lock["owner"]
        return bool(owner and owner["kind"] == "run" and owner["id"] != self._client.run_id)

    def _report(self, result: str, body: Fields) -> None:
        body["attempt"] = self._own_attempt
        try:
            self._load(self._client._run.call("POST", "items", self.id, result, body=body))
        except StaleAttempt:
            self._let_go()
            raise
        self._let_go()

    def _let_go(self) -> None:
        self.reported = True
        self._client._run.holding.discard(self.id)


def put_file(api: Api, item_id: int, name: str, content: bytes) -> None:
    path = ("items", item_id, "files", name)
    api.send("PUT", *path, content=content, media_type="application/octet-stream", timeout=600)


def past_locks(
    api: Api,
    method: str,
    *path: object,
    timeout: float,
    body: Fields | None = None,
    query: Fields | None = None,
) -> Any:
    """A call on an item that waits for someone else's lock to go."""
    for timeout_ms in _wire.waits(timeout):
        try:
            waiting = (query or {}) | {"timeout_ms": timeout_ms}
            return api.call(method, "items", *path, body=body, query=waiting)
        except Locked as error:
            refusal = error
            if timeout and api.is_stopping():
                break
    raise refusal
