"""libstepc_compiler: from a program's text to an artifact."""

import ctypes
import functools
import json
import os
import threading
from collections.abc import Callable, Iterable, Sequence
from ctypes import POINTER, c_char_p, c_int32, c_size_t, c_uint64, c_void_p
from typing import Any, NamedTuple

from stepc.errors import Error
from stepc.native.library import load
from stepc.progress import ProgressLine

Options = Sequence[tuple[str, str]]
NamedBytes = Sequence[tuple[str, bytes]]


def as_options(disable: Iterable[str], **keywords: object) -> list[tuple[str, str]]:
    """Python's keywords under the compiler's names. `None` leaves the default."""
    if not isinstance(disable, Iterable):
        raise Error(f"disable must hold the names of passes, not {disable!r}")
    given = [(name.replace("_", "-"), value) for name, value in keywords.items()]
    given += [("disable", name) for name in ([disable] if isinstance(disable, str) else disable)]
    return [(name, str(value)) for name, value in given if value is not None]


_WARNING, _ERROR = 1, 2
_REDRAW_SECONDS = 0.1
_STACK_BYTES = 16 << 20  # Under `ulimit -s unlimited`, a thread would get only 2 MiB.
_Handler = ctypes.CFUNCTYPE(None, c_void_p, c_int32, c_char_p)
_ProgressHandler = ctypes.CFUNCTYPE(c_int32, c_void_p, c_char_p, c_int32, c_int32)


class _NamedTensor(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("data", c_char_p), ("size", c_size_t))


class _CheckData(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("seed", c_uint64),
        ("inputs", POINTER(_NamedTensor)),
        ("input_count", c_size_t),
        ("states", POINTER(_NamedTensor)),
        ("state_count", c_size_t),
    )


class Output(NamedTuple):
    data: bytes
    was_cached: bool
    warnings: list[str]
    miss_reason: str | None = None

    def cache_report(self) -> dict[str, str | None]:
        """The keys that `step.report()` adds to the artifact's own."""
        return {
            "cache": "hit" if self.was_cached else "miss",
            "cache_miss_reason": self.miss_reason,
        }


@functools.cache
def _library() -> ctypes.CDLL:
    source = [c_void_p, c_char_p, c_size_t, c_char_p]
    return load(
        "compiler",
        {
            "stepc_compiler_create": [c_void_p, _Handler, c_void_p],
            "stepc_compiler_destroy": [None, c_void_p],
            "stepc_compiler_set_option": [c_int32, c_void_p, c_char_p, c_char_p],
            "stepc_compiler_set_progress_handler": [None, c_void_p, _ProgressHandler, c_void_p],
            "stepc_compiler_compile": [c_int32, *source, c_void_p],
            "stepc_compiler_print_ir": [c_int32, *source, c_char_p, c_void_p],
            "stepc_compiler_check": [c_int32, *source, POINTER(_CheckData), c_void_p],
            "stepc_output_data": [c_void_p, c_void_p],
            "stepc_output_size": [c_size_t, c_void_p],
            "stepc_output_was_cached": [c_int32, c_void_p],
            "stepc_output_miss_reason": [c_char_p, c_void_p],
            "stepc_output_destroy": [None, c_void_p],
        },
    )


def compile_text(text: str, options: Options) -> Output:
    return _Job("stepc_compiler_compile", text, options).wait("compiling")


def print_ir(text: str, options: Options, after: str | None) -> str:
    name = None if after is None else after.encode()
    return _Job("stepc_compiler_print_ir", text, options, name).wait("compiling").data.decode()


def check_text(
    text: str, options: Options, inputs: NamedBytes, states: NamedBytes
) -> tuple[list[tuple[str, str]], list[str]]:
    """Gives each pass with its verdict, and the warnings."""

    def array(tensors: NamedBytes) -> tuple[Any, int]:
        entries = [_NamedTensor(name.encode(), data, len(data)) for name, data in tensors]
        return (_NamedTensor * len(entries))(*entries), len(entries)

    data = _CheckData(ctypes.sizeof(_CheckData), 0, *array(inputs), *array(states))
    output = _Job("stepc_compiler_check", text, options, data).wait("checking")
    passes = json.loads(output.data)["passes"]
    return [(each["name"], each["verdict"]) for each in passes], output.warnings


# The size of a new thread's stack is one setting for the whole process.
_stack_lock = threading.RLock()
os.register_at_fork(
    before=_stack_lock.acquire,
    after_in_parent=_stack_lock.release,
    after_in_child=_stack_lock.release,
)


def _start_thread(work: Callable[[], None]) -> None:
    try:
        with _stack_lock:
            usual = threading.stack_size(_STACK_BYTES)
            try:
                threading.Thread(target=work, name="stepc", daemon=False).start()
            finally:
                threading.stack_size(usual)
    except RuntimeError:  # There are no threads left, or Python is shutting down.
        work()


class _Job:
    """One call of the library. It has a thread to itself, since Python handles Ctrl-C only between
    the main thread's own instructions."""

    def __init__(self, function: str, text: str, options: Options, *arguments: object) -> None:
        self._library = _library()
        self._function, self._options = getattr(self._library, function), options
        source = text.encode()
        self._arguments = (source, len(source), b"<step>", *arguments)
        self._messages: dict[int, list[str]] = {_WARNING: [], _ERROR: []}
        self._progress = ("starting", 0, 0)
        self._is_abandoned = False
        self._is_over = threading.Event()

    def wait(self, activity: str) -> Output:
        """If it is interrupted, the work goes on by itself to the end of its phase, and stops."""
        try:
            _start_thread(self._work)
            with ProgressLine(activity) as line:
                while not self._is_over.wait(_REDRAW_SECONDS):
                    line.show(*self._progress)
        finally:
            self._is_abandoned = True
        if isinstance(self._outcome, BaseException):
            raise self._outcome
        return self._outcome

    def _work(self) -> None:
        try:
            self._outcome: Output | BaseException = self._run()
        except BaseException as error:
            self._outcome = error
        self._is_over.set()

    def _collect(self, user: int | None, severity: int, message: bytes) -> None:
        self._messages.get(severity, []).append(message.decode(errors="replace").rstrip())

    def _advance(self, user: int | None, phase: bytes, done: int, total: int) -> bool:
        self._progress = (phase.decode(), done, total)
        return self._is_abandoned

    def _check(self, status: int) -> None:
        if status != 0:
            raise Error("\n".join(self._messages[_ERROR]) or "the compiler has no memory")

    def _run(self) -> Output:
        library = self._library
        collect, advance = _Handler(self._collect), _ProgressHandler(self._advance)
        compiler, output = library.stepc_compiler_create(collect, None), c_void_p()
        try:
            library.stepc_compiler_set_progress_handler(compiler, advance, None)
            for name, value in self._options:
                option = name.encode(), os.fsencode(value)
                self._check(library.stepc_compiler_set_option(compiler, *option))
            self._check(self._function(compiler, *self._arguments, ctypes.byref(output)))
            size = library.stepc_output_size(output)
            reason = library.stepc_output_miss_reason(output)
            return Output(
                ctypes.string_at(library.stepc_output_data(output), size),
                bool(library.stepc_output_was_cached(output)),
                self._messages[_WARNING],
                reason and reason.decode(errors="replace"),
            )
        finally:
            library.stepc_output_destroy(output)
            library.stepc_compiler_destroy(compiler)
