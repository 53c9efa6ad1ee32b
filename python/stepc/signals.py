"""Postpones Ctrl-C past work that must not be cut in two."""

import signal
import threading
from collections.abc import Callable
from types import FrameType
from typing import Any, Self

# Job schedulers send the others, whose handlers tend to save a checkpoint or to raise.
_POSTPONED = (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2)


class Held:
    """Inside it, Python's handlers of those signals wait for `deliver` or for the end.

    A signal that finds the interpreter in a frame that `lets_through` accepts does not wait.
    """

    def __init__(self, lets_through: Callable[[FrameType], bool] = lambda frame: False) -> None:
        self.pending: dict[int, FrameType | None] = {}
        self._lets_through = lets_through
        self._handlers: dict[int, Callable[[int, FrameType | None], Any]] = {}
        self._is_holding = False

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():  # Handlers run nowhere else.
            for number in _POSTPONED:
                if callable(handler := signal.getsignal(number)):
                    self._handlers[number] = handler
                    signal.signal(number, self._receive)
        self._is_holding = True
        return self

    def __exit__(self, *exception: object) -> None:
        self._is_holding = False
        self._restore()
        self.deliver()

    def _restore(self) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, handler)

    def _receive(self, number: int, frame: FrameType | None) -> None:
        if self._is_holding and not (frame and self._lets_through(frame)):
            self.pending[number] = frame
            return
        try:
            self._handlers[number](number, frame)
        except BaseException:
            if not self._is_holding:  # It has cut `__enter__` or `__exit__` short.
                self._restore()
            raise

    def deliver(self) -> None:
        """Runs the handlers of the signals so far, which may raise."""
        if self.pending:
            number, frame = self.pending.popitem()
            try:
                self._handlers[number](number, frame)
            finally:
                self.deliver()
