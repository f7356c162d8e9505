"""Keeps an encrypted item's content out of the traceback, which goes to the run's log."""

from __future__ import annotations

import functools
import logging
import sys
import threading
import traceback
from collections.abc import Callable
from multiprocessing.process import BaseProcess
from types import TracebackType
from typing import Any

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
    usual_unraisable = sys.unraisablehook

    def hook(kind: type[BaseException], error: BaseException, place: TracebackType | None) -> None:
        if not _print_if_withheld(error):
            usual(kind, error, place)

    def hook_in_thread(uncaught: threading.ExceptHookArgs) -> None:
        if not _print_if_withheld(uncaught.exc_value):
            usual_in_thread(uncaught)

    def hook_unraisable(uncaught: sys.UnraisableHookArgs) -> None:
        if not _print_if_withheld(uncaught.exc_value):
            usual_unraisable(uncaught)

    sys.excepthook, threading.excepthook = hook, hook_in_thread
    sys.unraisablehook = hook_unraisable
    # These two log what a task or a callback raises, and call no hook.
    for name in ("asyncio", "concurrent.futures"):
        logging.getLogger(name).addFilter(_withhold_in_record)
    _cover_processes()


def _withhold_in_record(record: logging.LogRecord) -> bool:
    """The message goes too, since it quotes the task's exception or the callback's arguments."""
    report = _withheld_report(record.exc_info[1]) if record.exc_info else None
    if report is not None:
        record.msg, record.args = f"Uncaught exception in {record.name}\n{report}", ()
        record.exc_info = record.exc_text = None
    return True


def _cover_processes() -> None:
    """`multiprocessing` has no hook. A child reports its exception with `traceback.print_exc`."""
    usual_print, usual_start = traceback.print_exc, BaseProcess.start

    @functools.wraps(usual_print)
    def print_exc(*args: Any, **options: Any) -> None:
        # What the robot prints itself stays as it is.
        package = sys._getframe(1).f_globals.get("__name__", "").partition(".")[0]
        if package != "multiprocessing" or not _print_if_withheld(sys.exc_info()[1]):
            usual_print(*args, **options)

    @functools.wraps(usual_start)
    def start(process: BaseProcess) -> None:
        if _source is not None:
            vars(process)["_muster_source"] = _SourceForChild(_source)
        usual_start(process)

    traceback.print_exc = print_exc
    BaseProcess.start = start  # type: ignore[method-assign, assignment]


class _SourceForChild:
    """A child that is spawned inherits nothing, but notes the source as it unpickles this."""

    def __init__(self, queue: str) -> None:
        self._queue = queue

    def __reduce__(self) -> tuple[Callable[[str], None], tuple[str]]:
        return note_source, (self._queue,)


def _print_if_withheld(error: BaseException | None) -> bool:
    report = _withheld_report(error)
    if report is not None:
        print(report, file=sys.stderr)
    return report is not None


def _withheld_report(error: BaseException | None) -> str | None:
    """An error that wraps a withheld one may quote it, so the whole chain's texts are withheld."""
    chain: list[BaseException] = []
    while error is not None and error not in chain:
        chain.append(error)
        error = error.__cause__ or error.__context__
    notice = _notice(chain)
    if notice is None:
        return None
    reports = []
    for link in reversed(chain):
        places = "".join(traceback.format_tb(link.__traceback__))
        # These two quote no data, and they tell why a sound robot had to end.
        text = link if isinstance(link, RunEnded | Unavailable) else notice
        reports.append(f"Traceback (most recent call last):\n{places}{type(link).__name__}: {text}")
    return "\n".join(reports)


def _notice(chain: list[BaseException]) -> str | None:
    """What to print in place of the errors' texts, or None if they may show."""
    for link in chain:
        if _MARK in vars(link):
            return f"see the encrypted error of item {vars(link)[_MARK]}"
    return _source and f"text withheld, as it may quote an encrypted item of the queue {_source!r}"
