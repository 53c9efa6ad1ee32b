"""Finds the line of the user's code that is responsible for what is happening."""

import functools
import itertools
import sys
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from types import CodeType, FrameType
from typing import Any, NamedTuple

_FRAMEWORKS = frozenset({"stepc", "torch", "jax", "jaxlib", "paddle", *sys.stdlib_module_names})


class Location(NamedTuple):
    file: str
    line: int
    column: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


_UNKNOWN = Location("<unknown>", 0)


def is_framework(module_globals: Mapping[str, Any]) -> bool:
    module = module_globals.get("__name__") or ""
    return module.partition(".")[0] in _FRAMEWORKS or module.startswith("namedtuple_")


def is_installed(module_globals: Mapping[str, Any]) -> bool:
    """Whether a module is a framework's or any other library's."""
    file = module_globals.get("__file__") or ""
    return is_framework(module_globals) or "/site-packages/" in file or "/dist-packages/" in file


def is_users(frame: FrameType) -> bool:
    return not is_framework(frame.f_globals)


@functools.lru_cache(maxsize=4096)
def _position(file: str, code: CodeType, instruction: int) -> Location:
    """Code objects from different files can be equal, so the file is part of the key."""
    line, _, column, _ = next(itertools.islice(code.co_positions(), instruction // 2, None))
    return Location(file, line or code.co_firstlineno, (column or 0) + 1)


def user_location(frame: FrameType | None = None) -> Location:
    """The innermost call that the user wrote, starting from `frame` or from here."""
    frame = frame or sys._getframe(1)
    while frame and not is_users(frame):
        frame = frame.f_back
    return _position(frame.f_code.co_filename, frame.f_code, frame.f_lasti) if frame else _UNKNOWN


def origin(error: BaseException) -> Location:
    """The user's line that led to an exception."""
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        if is_users(frame):
            return Location(frame.f_code.co_filename, line)
    return user_location()


def definition(function: object) -> Location:
    """Where a function was written."""
    code = getattr(function, "__code__", None)
    return Location(code.co_filename, code.co_firstlineno) if code else user_location()


def first_line_that(has_happened: Callable[[], bool], run: Callable[[], object]) -> Location | None:
    """Steps through the user's lines in `run` until `has_happened`. Slow: meant for errors."""
    last = user_location()
    found: Location | None = None

    def watch(frame: FrameType, event: str, argument: object) -> Any:
        nonlocal last, found
        if found or not is_users(frame):
            return None
        if has_happened():
            found = last
        here = Location(frame.f_code.co_filename, frame.f_lineno)
        last = user_location(frame.f_back) if event == "return" else here
        return watch

    previous = sys.gettrace()
    sys.settrace(watch)
    try:
        with suppress(Exception):
            run()
    finally:
        sys.settrace(previous)
    return found
