"""libstepc_runtime: runs an artifact on the caller's memory."""

import ctypes
import functools
import json
import weakref
from collections.abc import Callable
from ctypes import c_char_p, c_double, c_int32, c_int64, c_size_t, c_void_p
from typing import Any, Protocol

from stepc.errors import Error
from stepc.native.library import load

ALLREDUCE, BROADCAST = range(2)


class Collective(ctypes.Structure):
    """`type` counts through `stepc.ir.Element`, and `reduction` through sum, max, min, product."""

    _fields_ = (
        ("struct_size", c_size_t),
        ("kind", c_int32),
        ("type", c_int32),
        ("reduction", c_int32),
        ("axis", c_int32),
        ("ticket", c_int32),
        ("buffer", c_void_p),
        ("count", c_int64),
    )


_Start = ctypes.CFUNCTYPE(c_void_p, c_void_p, ctypes.POINTER(Collective))
_Wait = ctypes.CFUNCTYPE(c_void_p, c_void_p, c_int32, c_double)


class _HostCollectives(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("user", c_void_p),
        ("rank", c_int32),
        ("world_size", c_int32),
        ("start", _Start),
        ("wait", _Wait),
    )


class _ExecutorOptions(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("communicator", c_void_p),
        ("threads", c_int32),
        ("timeout_seconds", c_double),
    )


@functools.cache
def _library() -> ctypes.CDLL:
    error = handle = c_void_p
    buffers = [c_void_p, c_size_t]
    return load(
        "runtime",
        {
            "stepc_error_message": [c_char_p, error],
            "stepc_error_destroy": [None, error],
            "stepc_artifact_load": [error, c_char_p, c_size_t, c_void_p],
            "stepc_artifact_describe": [c_char_p, handle],
            "stepc_artifact_destroy": [None, handle],
            "stepc_communicator_create_host": [error, c_void_p, c_void_p],
            "stepc_communicator_destroy": [None, handle],
            "stepc_executor_create": [error, handle, c_void_p, c_void_p],
            "stepc_executor_destroy": [None, handle],
            "stepc_executor_bind_state": [error, handle, *buffers],
            "stepc_executor_broadcast_state": [error, handle],
            "stepc_executor_run": [error, handle, *buffers, *buffers],
        },
    )


class Host(Protocol):
    """A framework's own collectives, which fail by raising."""

    rank: int
    world_size: int
    timeout: float

    def start(self, collective: Collective) -> None: ...

    def wait(self, ticket: int, timeout: float) -> None: ...


class _Communicator:
    """Offers a `Host` to the runtime. An exception crosses the C interface as a message."""

    def __init__(self, host: Host) -> None:
        self.handle = c_void_p()
        self.interruption: BaseException | None = None
        self._table = _HostCollectives(
            ctypes.sizeof(_HostCollectives),
            None,
            host.rank,
            host.world_size,
            _Start(lambda user, collective: self._attempt(host.start, collective.contents)),
            _Wait(lambda user, ticket, timeout: self._attempt(host.wait, ticket, timeout)),
        )
        create = _library().stepc_communicator_create_host
        _check(create(ctypes.byref(self._table), ctypes.byref(self.handle)))

    def _attempt(self, function: Callable[..., None], *arguments: object) -> int | None:
        try:
            function(*arguments)
        except BaseException as error:
            if not isinstance(error, Exception):
                self.interruption = error
            text = str(error) or type(error).__name__
            self._message = ctypes.create_string_buffer(text.encode(errors="replace"))
            return ctypes.addressof(self._message)
        return None


def _check(error: int | None, communicator: _Communicator | None = None) -> None:
    if not error:
        return
    message = _library().stepc_error_message(error).decode(errors="replace")
    _library().stepc_error_destroy(error)
    if communicator and communicator.interruption:
        interruption, communicator.interruption = communicator.interruption, None
        raise interruption
    raise Error(message)


def _destroy(executor: c_void_p, communicator: _Communicator | None) -> None:
    if executor:
        _library().stepc_executor_destroy(executor)
    if communicator:
        _library().stepc_communicator_destroy(communicator.handle)


class Buffers:
    """An array of `stepc_buffer`s whose sizes are fixed."""

    def __init__(self, sizes: list[int]) -> None:
        self.count = len(sizes)
        self.words = (c_size_t * (2 * self.count))()
        self.words[1::2] = list(sizes)

    def point_at(self, addresses: list[int]) -> None:
        self.words[::2] = list(addresses)


class Executor:
    """With a `host`, creation is collective."""

    def __init__(self, artifact: bytes, threads: int, host: Host | None) -> None:
        library = _library()
        self._run = library.stepc_executor_run
        self._handle = c_void_p()
        self._communicator = _Communicator(host) if host else None
        weakref.finalize(self, _destroy, self._handle, self._communicator)

        options = _ExecutorOptions(ctypes.sizeof(_ExecutorOptions), threads=threads)
        if host and self._communicator:
            options.communicator, options.timeout_seconds = self._communicator.handle, host.timeout
        loaded = c_void_p()
        _check(library.stepc_artifact_load(artifact, len(artifact), ctypes.byref(loaded)))
        try:
            self.description: dict[str, Any] = json.loads(library.stepc_artifact_describe(loaded))
            create = library.stepc_executor_create
            error = create(loaded, ctypes.byref(options), ctypes.byref(self._handle))
            _check(error, self._communicator)
        finally:
            library.stepc_artifact_destroy(loaded)
        self._bound: Buffers | None = None

    def bind_state(self, states: Buffers) -> None:
        """Free if `states` is already bound, so new addresses need a new `Buffers`."""
        if states is not self._bound:
            self._bound = None
            _check(_library().stepc_executor_bind_state(self._handle, states.words, states.count))
            self._bound = states

    def broadcast_state(self) -> None:
        _check(_library().stepc_executor_broadcast_state(self._handle), self._communicator)

    def run(self, inputs: Buffers, results: Buffers) -> None:
        error = self._run(self._handle, inputs.words, inputs.count, results.words, results.count)
        _check(error, self._communicator)
