"""Queues: adding items, and the three ways to read them."""

from __future__ import annotations

import builtins
import contextlib
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, timezone
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from . import _wire, errors
from ._api import Fields
from ._wire import When
from .items import Item, NewItem, Status, put_file

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from .client import Client

Rule = Literal["up_to", "exactly", "all"]

#: An item is not due until this time while its files are still being attached.
_NEVER = datetime(9999, 1, 1, tzinfo=timezone.utc)
#: A call may carry 10,000 items and 32 MiB.
_BATCH_ITEMS, _BATCH_BYTES = 10_000, 16 << 20


class Filters(TypedDict, total=False):
    """Bounds are included."""

    tags: Iterable[str]
    min_priority: int
    max_priority: int
    created_from: When
    created_to: When
    updated_from: When
    updated_to: When
    reference: str
    reference_match: Literal["exact", "prefix"]
    progress: str
    sort: Literal[
        "default",
        "priority_asc",
        "priority_desc",
        "created_asc",
        "created_desc",
        "updated_asc",
        "updated_desc",
    ]


class Queue:
    """A queue, by name. Every timeout is in seconds: 0 does not wait, and -1 waits for ever."""

    def __init__(self, client: Client, name: str) -> None:
        self._client = client
        self.name = name

    def __repr__(self) -> str:
        return f"<Queue {self.name!r}>"

    def __iter__(self) -> Iterator[Item]:
        return self.each()

    def each(self, *, timeout: float = 0, **filters: Unpack[Filters]) -> Iterator[Item]:
        """Claims one item after another, until none comes in time or the run is asked to stop."""
        while item := self.wait(timeout=timeout, **filters):
            yield item
            # Going on would claim the whole queue, and abandon all of it at the end of the run.
            if not item.reported:
                raise RuntimeError(f"Item {item.id} has no result. Work on it in `with item:`.")

    def wait(self, *, timeout: float = 30, **filters: Unpack[Filters]) -> Item | None:
        """Claims the next item, or returns None if none comes in time."""
        return next(iter(self.claim(timeout=timeout, **filters)), None)

    def claim(
        self,
        count: int = 1,
        *,
        rule: Rule = "up_to",
        timeout: float = 0,
        **filters: Unpack[Filters],
    ) -> builtins.list[Item]:
        """Starts an attempt on each item that it returns."""
        items = self._take("claim", _wire.fields(count=count, rule=rule, **filters), timeout)
        self._client._run.holding.update(item.id for item in items)
        return items

    def collect(
        self,
        status: Status,
        count: int = 1,
        *,
        rule: Rule = "up_to",
        timeout: float = 0,
        deny_reading: bool = False,
        deny_writing: bool = False,
        finish: bool = False,
        **filters: Unpack[Filters],
    ) -> builtins.list[Item]:
        """Searches one status, and in the same step may lock or finish what it finds."""
        body = _wire.fields(status=status, count=count, rule=rule, finish=finish, **filters)
        body |= {"deny_reading": deny_reading, "deny_writing": deny_writing}
        items = self._take("collect", body, timeout)
        if status == "new" and (deny_reading or deny_writing) and not finish:
            # Denying only reading also finds items that another run holds, and they stay its own.
            held = (item.id for item in items if not item._is_another_runs())
            self._client._run.holding.update(held)
        return items

    def list(self, *status: Status, **filters: Unpack[Filters]) -> Iterator[Item]:
        """Every matching item, fetched page by page. It changes nothing."""
        api, query = self._client._caller, _wire.fields(status=status, **filters)
        for fields in api.pages("queues", self.name, "items", query=query):
            yield Item(self._client, api, fields)

    def counts(self) -> dict[str, int]:
        """How many items are `new`, `ready`, `in_progress`, `processed`, `failed`, `abandoned`."""
        return dict(self._client._caller.call("GET", "queues", self.name)["counts"])

    def add(
        self,
        data: Any = None,
        *,
        reference: str | None = None,
        tags: Iterable[str] | None = None,
        priority: int | None = None,
        not_before: When | None = None,
        deadline: When | None = None,
        max_attempts: int | None = None,
        files: Mapping[str, bytes] | None = None,
    ) -> Item:
        """Adds one item. Nobody can claim it before all its files are attached."""
        api = self._client._caller
        held_until = _NEVER if files else not_before
        new = NewItem(data, reference, tags, priority, held_until, deadline, max_attempts)
        added = api.call("POST", "queues", self.name, "items", body=_as_fields(new))
        if files:
            try:
                for name, content in files.items():
                    put_file(api, added["id"], name, content)
            except BaseException:
                with contextlib.suppress(errors.MusterError):
                    api.call("DELETE", "items", added["id"])
                raise
            due = {"not_before": _wire.field("not_before", not_before)}
            added = api.call("PATCH", "items", added["id"], body=due)
        return Item(self._client, api, added)

    def add_all(self, items: Iterable[NewItem | Any]) -> builtins.list[int]:
        """Adds all or none, in one call, and returns their ids. Plain data needs no `NewItem`."""
        added = self._add_bulk([_wire.encode(_as_fields(item)) for item in items], "all_or_nothing")
        return [entry["id"] for entry in added]

    def add_each(self, items: Iterable[NewItem | Any]) -> builtins.list[int | errors.MusterError]:
        """Adds any number, and returns for each its id or why it was refused."""
        added = [entry for batch in _batches(items) for entry in self._add_bulk(batch, "each")]
        return [entry["id"] if "id" in entry else errors.from_problem(entry) for entry in added]

    def _add_bulk(self, items: builtins.list[bytes], mode: str) -> Any:
        content = b'{"mode":"%b","items":[%b]}' % (mode.encode(), b",".join(items))
        path = ("queues", self.name, "items", "bulk")
        return _wire.decode(self._client._caller.send("POST", *path, content=content))["items"]

    def _take(self, how: str, body: Fields, timeout: float) -> builtins.list[Item]:
        run = self._client._run
        for timeout_ms in _wire.waits(timeout):
            taken = run.call(
                "POST", "queues", self.name, how, body=body | {"timeout_ms": timeout_ms}
            )
            if taken["items"] or taken["stopping"]:
                break
        return [Item(self._client, run, fields, how == "claim") for fields in taken["items"]]


def _as_fields(item: NewItem | Any) -> Fields:
    return _wire.fields(**vars(item)) if isinstance(item, NewItem) else {"data": item}


def _batches(items: Iterable[NewItem | Any]) -> Iterator[list[bytes]]:
    batch: list[bytes] = []
    size = 0
    for item in items:
        encoded = _wire.encode(_as_fields(item))
        if batch and (len(batch) == _BATCH_ITEMS or size + len(encoded) > _BATCH_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(encoded)
        size += len(encoded)
    if batch:
        yield batch
