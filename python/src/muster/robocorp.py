"""Muster's queues for `robocorp-workitems`: `RC_WORKITEM_ADAPTER=muster.robocorp.Adapter`.

Inputs come from the robot's queue. Outputs go to the queue that the robot's input `output_queue`
names, and without one they become their input's output.

Outputs wait in this process until their input is done. So no consumer sees one half built, and an
input that fails and is retried does not produce them twice.
"""

import atexit
import os
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any

from robocorp.tasks import get_current_task, task_cache
from robocorp.workitems import BaseAdapter, BusinessException, EmptyQueue, State

import muster
from muster import _wire

#: The input of a robot that has no queue. The library reserves one even if it only produces.
_START = "start"


@dataclass
class _Draft:
    """A work item that Muster does not have."""

    payload: Any
    files: dict[str, Path] = field(default_factory=dict)


class Adapter(BaseAdapter):
    def __init__(self) -> None:
        self._source = os.environ.get("MUSTER_QUEUE")
        self._target = muster.inputs().get("output_queue")
        self._items: dict[str, muster.Item] = {}
        self._drafts: dict[str, _Draft] = {}
        self._waiting: list[str] = []
        self._current: str | None = None
        #: An input whose loop was left, by an exception, a `break` or an interruption.
        self._left: muster.Item | None = None
        self._inputs_reserved = self._outputs_created = 0
        self._folder = tempfile.TemporaryDirectory(prefix="muster-outputs-")
        if get_current_task():
            task_cache(self._until_the_task_ends)()  # type: ignore[no-untyped-call]
        else:
            atexit.register(self._finish_script)

    def reserve_input(self) -> str:
        self._fail_left_input(None)
        self._inputs_reserved += 1
        first = self._inputs_reserved == 1
        if first and not self._source:
            self._current, self._drafts[_START] = _START, _Draft(muster.inputs())
        elif self._source and (item := muster.queue(self._source).wait(timeout=0)):
            self._current, self._items[str(item.id)] = str(item.id), item
        elif first and get_current_task():
            # The library counts on a first input, and would fail the task for lack of one.
            print(f"No item is ready in {self._source}.")
            sys.exit(0)
        else:
            raise EmptyQueue("No more items are ready.")
        return self._current

    def release_input(
        self, item_id: str, state: State, exception: dict[str, Any] | None = None
    ) -> None:
        self._current = None
        item = self._items.get(item_id)
        if state == State.DONE:
            output = self._publish(item)
            if item:
                item.complete(output)
            return
        self._take_waiting()
        exception = exception or {}
        said = [str(exception[part]) for part in ("code", "message") if exception.get(part)]
        message = ": ".join(said) or "The robot gave no reason."
        cause = sys.exc_info()[1]
        if not item:
            print(message, file=sys.stderr)
        elif isinstance(cause, GeneratorExit):
            self._left = item
        # The library reports an interruption as a failure, although the outcome is unknown.
        elif not isinstance(cause, KeyboardInterrupt | SystemExit):
            item.fail(message, business=exception.get("type") == "BUSINESS")

    def create_output(self, parent_id: str, payload: Any = None) -> str:
        if not self._target and (parent_id == _START or parent_id != self._current):
            raise muster.Invalid(
                "This output has nowhere to go. Name a queue in the robot's input `output_queue`."
            )
        self._outputs_created += 1
        output_id = f"output-{self._outputs_created}"
        self._drafts[output_id] = _Draft(_snapshot(payload))
        self._waiting.append(output_id)
        return output_id

    def load_payload(self, item_id: str) -> Any:
        draft = self._drafts.get(item_id)
        return _snapshot(draft.payload if draft else self._item(item_id).data)

    def save_payload(self, item_id: str, payload: Any) -> None:
        if draft := self._drafts.get(item_id):
            draft.payload = _snapshot(payload)
        else:
            self._item(item_id).update(data=payload)

    def list_files(self, item_id: str) -> list[str]:
        draft = self._drafts.get(item_id)
        return list(draft.files) if draft else self._item(item_id).files()

    def get_file(self, item_id: str, name: str) -> bytes:
        draft = self._drafts.get(item_id)
        return draft.files[name].read_bytes() if draft else self._item(item_id).read_file(name)

    def add_file(self, item_id: str, name: str, content: bytes) -> None:
        if draft := self._drafts.get(item_id):
            with tempfile.NamedTemporaryFile(dir=self._folder.name, delete=False) as file:
                file.write(content)
            draft.files[name] = Path(file.name)
        else:
            self._item(item_id).attach(name, content)

    def remove_file(self, item_id: str, name: str) -> None:
        if draft := self._drafts.get(item_id):
            draft.files.pop(name).unlink()
        else:
            self._item(item_id).remove_file(name)

    def _item(self, item_id: str) -> muster.Item:
        if item_id not in self._items:
            raise muster.Conflict("An output cannot be changed once its input is released.")
        return self._items[item_id]

    def _fail_left_input(self, error: BaseException | None) -> None:
        """For when it has turned out that the robot was not interrupted."""
        item, self._left = self._left, None
        if item:
            message = f"{type(error).__name__}: {error}" if error else "The robot left its loop."
            item.fail(message, business=isinstance(error, BusinessException))

    def _take_waiting(self) -> list[_Draft]:
        waiting, self._waiting = self._waiting, []
        return [self._drafts.pop(output_id) for output_id in waiting]

    def _publish(self, parent: muster.Item | None) -> list[Any] | None:
        """Sends the waiting outputs, in order, and returns what is to be their input's output."""
        drafts = self._take_waiting()
        if parent and not self._target:
            for draft in drafts:
                for name, path in draft.files.items():
                    parent.attach(name, path.read_bytes())
            return [draft.payload for draft in drafts] or None
        for with_files, alike in groupby(drafts, lambda draft: bool(draft.files)):
            queue = muster.queue(self._target)
            if with_files:
                for draft in alike:
                    files = {name: path.read_bytes() for name, path in draft.files.items()}
                    queue.add(draft.payload, files=files)
            else:
                for added in queue.add_each(draft.payload for draft in alike):
                    if isinstance(added, muster.MusterError):
                        raise added
        return None

    def _until_the_task_ends(self) -> Iterator[None]:
        yield
        task = get_current_task()
        if task and task.status != "NOT_RUN":
            self._fail_left_input(task.exc_info[1] if task.exc_info else None)
        if task and task.status == "PASS":
            try:
                # The library leaves it to its host to release an input that a task leaves open.
                self.release_input(self._current or _START, State.DONE)
            except muster.MusterError as error:
                # It would only log any other exception here, and the run would succeed.
                sys.exit(str(error))

    def _finish_script(self) -> None:
        """Without a task nothing tells how an open input went, so only a producer is finished."""
        if self._current in (None, _START) and not hasattr(sys, "last_value"):
            self._publish(None)


def _snapshot(payload: Any) -> Any:
    """A copy that later changes do not reach. It also refuses now what cannot be sent later."""
    return _wire.decode(_wire.encode(payload))
