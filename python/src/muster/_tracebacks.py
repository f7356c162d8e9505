"""Keeps an encrypted item's content out of the traceback, which goes to the run's log."""

from __future__ import annotations

import functools
import sys
import threading
import traceback
from types import TracebackType

from .errors import RunEnded, Unavailable

_MARK = "_muster_encrypted_item"

#: The queue of the latest encrypted item whose content this process was given.
_source: str | None = None


def note_source(queue: str) -> None:
    """From now on any error may quote an encrypted item, inside `with item:` or not."""
    global _source
    _source = queue
    _install_hooks()


def withhold_message(error: BaseException, item_id: int) -> None:
    """If nobody catches the error, Python prints its place and type, but not its text."""
    vars(error)[_MARK] = item_id
    _install_hooks()


@functools.cache
def _install_hooks() -> None:
    usual, usual_in_thread = sys.excepthook, threading.excepthook

    def hook(kind: type[BaseException], error: BaseException, place: TracebackType | None) -> None:
        if not _print_if_withheld(error):
            usual(kind, error, place)

    def hook_in_thread(uncaught: threading.ExceptHookArgs) -> None:
        if not _print_if_withheld(uncaught.exc_value):
            usual_in_thread(uncaught)

    sys.excepthook, threading.excepthook = hook, hook_in_thread


def _print_if_withheld(error: BaseException | None) -> bool:
    """An error that wraps a withheld one may quote it, so the whole chain's texts are withheld."""
    chain: list[BaseException] = []
    while error is not None and error not in chain:
        chain.append(error)
        error = error.__cause__ or error.__context__
    notice = _notice(chain)
    if notice is None:
        return False
    for link in reversed(chain):
        print("Traceback (most recent call last):", file=sys.stderr)
        traceback.print_tb(link.__traceback__)
        # These two quote no data, and they tell why a sound robot had to end.
        text = link if isinstance(link, RunEnded | Unavailable) else notice
        print(f"{type(link).__name__}: {text}", file=sys.stderr)
    return True


def _notice(chain: list[BaseException]) -> str | None:
    """What to print in place of the errors' texts, or None if they may show."""
    for link in chain:
        if _MARK in vars(link):
            return f"see the encrypted error of item {vars(link)[_MARK]}"
    return _source and f"text withheld, as it may quote an encrypted item of the queue {_source!r}"
