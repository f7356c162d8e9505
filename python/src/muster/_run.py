"""The run as which a client claims and locks: the one it was started in, or one that it opens."""

import os
import signal
import sys
import threading
import time
from _thread import interrupt_main
from types import FrameType

from . import _wire
from ._api import Api
from .errors import Busy, MusterError, RunEnded, Unavailable

#: The share of its lease after which a run gives itself up, safely before the server does.
_TRUSTED = 0.9

# A signal that nobody else wants, with which a lost run interrupts the main thread.
if sys.platform == "win32":
    _ALARM = signal.SIGBREAK
else:
    _ALARM = signal.SIGURG

#: The run behind each `with` block that the main thread is in.
_guarded: list["ExternalRun"] = []


class Run(Api):
    """A run that an agent or `muster exec` keeps alive."""

    def __init__(self, caller: Api, token: str, run_id: int) -> None:
        super().__init__(caller.connections, token, caller.patience)
        self.id = run_id
        #: The items that it has taken and not reported on.
        self.holding: set[int] = set()

    def is_stopping(self) -> bool:
        return bool(self.call("GET", "runs", self.id)["stopping"])

    def enter_block(self) -> None:
        """Work begins that must not go on without the run."""

    def leave_block(self) -> None:
        """That work is over."""

    def end(self, exit_code: int) -> None:
        """Whoever started it will end it."""


class ExternalRun(Run):
    """Renews its own lease, and raises `RunEnded` from the moment that it could not."""

    def __init__(self, opener: Api, name: str, lease: float | None) -> None:
        body = _wire.fields(name=name, lease_ms=_wire.milliseconds(lease))
        opened = opener.call("POST", "runs", "external", body=body)
        super().__init__(opener, opened["token"], opened["id"])
        self._lease: float = opened["lease_ms"] / 1000
        self._trusted_until = time.monotonic() + self._lease * _TRUSTED
        self._single_try = Api(self.connections, opened["token"], patience=0)
        self._lost: str | None = None
        self._ending = threading.Event()
        self._process = os.getpid()
        threading.Thread(target=self._renew, name="muster-lease", daemon=True).start()

    def check(self) -> None:
        # A process that was suspended wakes up here before its renewing thread has noticed.
        overdue = self._process == os.getpid() and time.monotonic() > self._trusted_until
        if overdue and not self._lost:
            self._lost = "could not renew its lease"
        if self._lost:
            raise RunEnded(f"Run {self.id} {self._lost}, so it holds nothing any more.")

    def enter_block(self) -> None:
        self.check()
        if threading.current_thread() is threading.main_thread():
            signal.signal(_ALARM, _raise_if_lost)
            _guarded.append(self)

    def leave_block(self) -> None:
        if threading.current_thread() is threading.main_thread() and self in _guarded:
            _guarded.remove(self)

    def end(self, exit_code: int) -> None:
        if self._process != os.getpid() or self._ending.is_set():
            return
        self._ending.set()
        # Once the lease has lapsed, the server ends the run itself.
        self._single_try.patience = max(0, self._trusted_until - time.monotonic())
        body = {"exit_code": exit_code or int(bool(self._lost))}
        self._lost = self._lost or "has ended"
        try:
            self._single_try.call("POST", "runs", self.id, "end", body=body)
        except (RunEnded, Unavailable):
            return

    def _renew(self) -> None:
        pause = usual_pause = min(self._lease / 4, 5)
        while not self._lost and not self._ending.wait(pause):
            sent_at = time.monotonic()
            left = self._trusted_until - sent_at
            try:
                self.check()
                path = ("runs", self.id, "heartbeat")
                run = _wire.decode(
                    self._single_try.send("POST", *path, timeout=max(left / 2, 0.01))
                )
            except (Busy, Unavailable):
                pause = min(self._lease / 20, 1)
            except MusterError:
                self._lost = self._lost or "has ended"
            else:
                self._trusted_until, pause = sent_at + self._lease * _TRUSTED, usual_pause
                if run["killing"]:
                    self._lost = "was told to stop at once"
        if self in _guarded and not self._ending.is_set():
            _interrupt_main_thread()


def _raise_if_lost(_signal: int, _frame: FrameType | None) -> None:
    for run in _guarded:
        run.check()


def _interrupt_main_thread() -> None:
    if sys.platform != "win32" and (main := threading.main_thread().ident):
        # Unlike a simulated signal, a real one also ends a sleep or a blocking read.
        signal.pthread_kill(main, _ALARM)
    else:
        interrupt_main(_ALARM)
