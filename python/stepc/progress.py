"""Shows how far long work has come."""

import os
import sys
import time
from contextlib import suppress
from typing import Self

_DELAY = 0.5
_ERASE = "\r\033[K"


def _usable_columns() -> int:
    """Of standard error, which has none unless it is a terminal. Under torchrun, one rank draws."""
    if os.environ.get("TERM") == "dumb" or os.environ.get("LOCAL_RANK", "0") != "0":
        return 0
    try:
        return (os.get_terminal_size(sys.stderr.fileno()).columns or 80) - 1
    except (AttributeError, OSError, ValueError):
        return 0


class ProgressLine:
    """One line of a terminal, which is erased at the end. Work that is soon over shows none."""

    def __init__(self, activity: str) -> None:
        self._activity = activity
        self._start = time.monotonic()
        self._is_drawn = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._is_drawn:
            self._draw("")

    def show(self, phase: str, done: int, total: int) -> None:
        seconds = time.monotonic() - self._start
        if seconds >= _DELAY and (columns := _usable_columns()):
            count = f" ({done + 1}/{total})" if total else ""
            self._is_drawn = True
            self._draw(f"stepc: {self._activity}, {int(seconds)} s: {phase}{count}"[:columns])

    def _draw(self, text: str) -> None:
        with suppress(OSError, ValueError):
            sys.stderr.write(_ERASE + text)
            sys.stderr.flush()
