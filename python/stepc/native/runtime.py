"""libstepc_runtime: runs an artifact on the caller's memory."""

import ctypes
import functools
import itertools
import json
import weakref
from collections.abc import Callable
from contextlib import nullcontext, suppress
from ctypes import c_char_p, c_double, c_int32, c_int64, c_size_t, c_uint64, c_void_p
from typing import Any, NamedTuple, Protocol

from stepc.errors import Error
from stepc.native.library import load
from stepc.profile import Profile
from stepc.signals import Held

ALLREDUCE, BROADCAST, SEND, RECEIVE = range(4)
STATE, INPUT, RESULT = range(3)

Receipt = list[int | None]
"""Receives what the runtime returned for a step."""
STEP_TAKEN: Receipt = [None]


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
        ("peer", c_int32),
        ("tag", c_int32),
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
        ("context", c_void_p),
        ("disable_graphs", c_int32),
    )


class _Buffer(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("bytes", c_size_t))


class _TensorInfo(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("name", c_char_p),
        ("type", c_int32),
        ("is_unsigned", c_int32),
        ("shape", c_void_p),
        ("dimensions", c_size_t),
        ("bytes", c_size_t),
    )


class Holdings(NamedTuple):
    """What a context and its executors hold; see `stepc_holdings` in runtime.h."""

    arena_bytes: int
    workspace_bytes: int
    step_bytes: int
    buffer_bytes: int
    pinned_bytes: int
    library_handles: int
    communicators: int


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
            "stepc_artifact_tensor_info": [error, handle, c_int32, c_size_t, c_void_p],
            "stepc_artifact_initialize_state": [error, handle, c_size_t, c_uint64, _Buffer],
            "stepc_artifact_destroy": [None, handle],
            "stepc_communicator_create_host": [error, c_void_p, c_void_p],
            "stepc_communicator_create_mpi": [error, c_void_p],
            "stepc_communicator_rank": [c_int32, handle],
            "stepc_communicator_destroy": [None, handle],
            "stepc_context_create": [error, c_char_p, c_void_p],
            "stepc_context_destroy": [None, handle],
            "stepc_context_set_stream": [error, handle, c_void_p],
            "stepc_context_allocate": [error, handle, c_size_t, c_void_p],
            "stepc_context_free": [error, handle, c_void_p],
            "stepc_context_upload": [error, handle, c_void_p, c_void_p, c_size_t],
            "stepc_context_download": [error, handle, c_void_p, c_void_p, c_size_t],
            "stepc_context_holdings": [error, handle, c_void_p],
            "stepc_executor_create": [error, handle, c_void_p, c_void_p],
            "stepc_executor_destroy": [None, handle],
            "stepc_executor_bind_state": [error, handle, *buffers],
            "stepc_executor_broadcast_state": [error, handle],
            "stepc_executor_gather_state": [error, handle, c_size_t, _Buffer],
            "stepc_executor_run": [error, handle, *buffers, *buffers],
            "stepc_executor_synchronize": [error, handle],
            "stepc_executor_poll": [error, handle],
            "stepc_executor_start_profile": [error, handle],
            "stepc_executor_finish_profile": [error, handle, c_void_p],
            "stepc_profile_destroy": [None, handle],
            "stepc_profile_table": [c_char_p, handle],
            "stepc_profile_trace": [c_char_p, handle],
            "stepc_executor_input": [_Buffer, handle, c_size_t],
            "stepc_executor_result": [_Buffer, handle, c_size_t],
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
        executor.value = None
    if communicator:
        _library().stepc_communicator_destroy(communicator.handle)


class MpiCommunicator:
    """Creation is collective. See `stepc.native.mpi.world`."""

    def __init__(self) -> None:
        self.handle = c_void_p()
        self.executors = weakref.WeakSet["Executor"]()
        _check(_library().stepc_communicator_create_mpi(ctypes.byref(self.handle)))
        self.rank: int = _library().stepc_communicator_rank(self.handle)

    def close(self) -> None:
        for executor in self.executors:
            executor.close()
        _library().stepc_communicator_destroy(self.handle)


class Buffers:
    """An array of `stepc_buffer`s whose sizes are fixed."""

    def __init__(self, sizes: list[int]) -> None:
        self.count = len(sizes)
        self.words = (c_size_t * (2 * self.count))()
        self.words[1::2] = list(sizes)

    def point_at(self, addresses: list[int]) -> None:
        self.words[::2] = list(addresses)


class Artifact:
    """A compiled step. runtime.h says what `description` holds."""

    def __init__(self, data: bytes) -> None:
        library = _library()
        self.handle = c_void_p()
        _check(library.stepc_artifact_load(data, len(data), ctypes.byref(self.handle)))
        weakref.finalize(self, library.stepc_artifact_destroy, self.handle)
        self.description: dict[str, Any] = json.loads(library.stepc_artifact_describe(self.handle))

    def tensor_bytes(self, role: int, index: int) -> int:
        """The size of the whole of a `STATE`, an `INPUT` or a `RESULT`."""
        info = _TensorInfo(ctypes.sizeof(_TensorInfo))
        _check(_library().stepc_artifact_tensor_info(self.handle, role, index, ctypes.byref(info)))
        return int(info.bytes)

    def initialize_state(self, index: int, address: int, nbytes: int, seed: int = 0) -> None:
        """Writes a state's first value to host memory."""
        initialize = _library().stepc_artifact_initialize_state
        _check(initialize(self.handle, index, seed, _Buffer(address, nbytes)))


class Context:
    """One sequence of work on "cpu", "cuda" or "cuda:N". It holds nothing until it is used."""

    def __init__(self, device: str) -> None:
        self.handle = c_void_p()
        _check(_library().stepc_context_create(device.encode(), ctypes.byref(self.handle)))
        weakref.finalize(self, _library().stepc_context_destroy, self.handle)
        self._stream = 0

    def set_stream(self, stream: int) -> None:
        """Puts later work on a stream such as `torch.cuda.current_stream().cuda_stream`."""
        if stream != self._stream:
            _check(_library().stepc_context_set_stream(self.handle, stream))
            self._stream = stream

    def allocate(self, size: int) -> int:
        address = c_void_p()
        _check(_library().stepc_context_allocate(self.handle, size, ctypes.byref(address)))
        return address.value or 0

    def free(self, address: int) -> None:
        _check(_library().stepc_context_free(self.handle, address))

    def upload(self, address: int, data: bytes) -> None:
        _check(_library().stepc_context_upload(self.handle, address, data, len(data)))

    def download(self, address: int, size: int) -> bytes:
        data = ctypes.create_string_buffer(size)
        _check(_library().stepc_context_download(self.handle, data, address, size))
        return data.raw

    def holdings(self) -> Holdings:
        words = (c_int64 * (1 + len(Holdings._fields)))()
        words[0] = ctypes.sizeof(words)
        _check(_library().stepc_context_holdings(self.handle, words))
        return Holdings(*words[1:])


class Executor:
    """With a `host` or `mpi`, creation is collective. runtime.h has each method's contract."""

    def __init__(
        self,
        artifact: Artifact,
        threads: int = 0,
        host: Host | None = None,
        context: Context | None = None,
        graphs: bool = True,
        mpi: MpiCommunicator | None = None,
    ) -> None:
        library = _library()
        self._run = library.stepc_executor_run
        self._handle = c_void_p()
        self._communicator = _Communicator(host) if host else None
        # A signal's handler would run in the host's callback, and could fail half of a step.
        self._undisturbed = Held if host else nullcontext
        self.close = weakref.finalize(self, _destroy, self._handle, self._communicator)

        options = _ExecutorOptions(ctypes.sizeof(_ExecutorOptions), threads=threads)
        options.context = context.handle if context else None
        options.disable_graphs = not graphs
        if host and self._communicator:
            options.communicator, options.timeout_seconds = self._communicator.handle, host.timeout
        if mpi:
            options.communicator = mpi.handle
            mpi.executors.add(self)
        create = library.stepc_executor_create
        self._together(create, artifact.handle, ctypes.byref(options), ctypes.byref(self._handle))
        self.description = artifact.description
        self._bound: Buffers | None = None

    def _together(self, function: Callable[..., int | None], *arguments: object) -> None:
        """Makes a call in which every rank takes part."""
        with self._undisturbed():
            _check(function(*arguments), self._communicator)

    def bind_state(self, states: Buffers) -> None:
        """Free if `states` is already bound, so new addresses need a new `Buffers`."""
        if states is not self._bound:
            self._bound = None
            _check(_library().stepc_executor_bind_state(self._handle, states.words, states.count))
            self._bound = states

    def broadcast_state(self) -> None:
        self._together(_library().stepc_executor_broadcast_state, self._handle)

    def gather_state(self, index: int, address: int, nbytes: int) -> None:
        gather = _library().stepc_executor_gather_state
        self._together(gather, self._handle, index, _Buffer(address, nbytes))

    def run(self, inputs: Buffers, results: Buffers, receipt: Receipt | None = None) -> None:
        """Whatever is raised, an empty `receipt` becomes `STEP_TAKEN` just if the step was."""
        receipt = [] if receipt is None else receipt
        arguments = (self._handle, inputs.words, inputs.count, results.words, results.count)
        with self._undisturbed():
            # An assignment would not do: Python raises a pending Ctrl-C as soon as a call returns.
            receipt.extend(itertools.starmap(self._run, [arguments]))
            _check(receipt[0], self._communicator)

    def synchronize(self) -> None:
        """Waits for a GPU's steps, and raises the first fault or failure among them."""
        _check(_library().stepc_executor_synchronize(self._handle))

    def poll(self) -> None:
        """Raises the same for the steps that have finished, without waiting."""
        _check(_library().stepc_executor_poll(self._handle))

    def start_profile(self) -> None:
        self._together(_library().stepc_executor_start_profile, self._handle)

    def finish_profile(self) -> Profile:
        library, handle = _library(), c_void_p()
        self._together(library.stepc_executor_finish_profile, self._handle, ctypes.byref(handle))
        try:
            table = library.stepc_profile_table(handle).decode(errors="replace")
            return Profile(table, library.stepc_profile_trace(handle))
        finally:
            library.stepc_profile_destroy(handle)

    def profile(self, steps: Callable[[], object]) -> Profile:
        """Times each command of the runs that `steps` makes."""
        self.start_profile()
        try:
            steps()
        except BaseException:
            with suppress(Error):
                self.finish_profile()
            raise
        return self.finish_profile()

    def input_address(self, index: int) -> int:
        """Where a GPU's step reads an input. Passing this to `run` saves a copy."""
        return _library().stepc_executor_input(self._handle, index).data or 0

    def result_address(self, index: int) -> int:
        """Where a GPU's step writes a result. Passing this to `run` saves a copy."""
        return _library().stepc_executor_result(self._handle, index).data or 0
