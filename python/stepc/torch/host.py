"""Work on the CPU just before a step, done so that it does not slow the step down."""

import ctypes
import functools
import itertools
import math
import mmap
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ParamSpec, TypeVar

import torch

from stepc.errors import Error
from stepc.ir import Shape

_CACHE_LINE = 64
_CHUNK_BYTES = 16 << 20
_POPULATE_WRITE = 23  # For madvise, since Linux 5.14.

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


@functools.cache
def _openmp_setter() -> Any:
    """`torch.set_num_threads` would also rebuild thread pools and empty oneDNN's cache."""
    return getattr(ctypes.CDLL(torch._C.__file__), "omp_set_num_threads", lambda count: None)


def on_one_thread(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Leaves PyTorch's threads asleep. Once woken they spin, on the cores that the step needs."""

    @functools.wraps(function)
    def wrapper(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        threads, set_threads = torch.get_num_threads(), _openmp_setter()
        try:
            set_threads(1)
            result = function(*args, **kwargs)
            set_threads(threads)
        except BaseException:  # Ctrl-C could skip the first line of a `finally`.
            set_threads(threads)
            raise
        return result

    return wrapper


def _touched_pages(size: int) -> mmap.mmap:
    try:
        memory = mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE)
    except OSError as error:
        raise Error(f"cannot allocate {size} bytes: {error.strerror}") from None
    # Unlike `memory.madvise`, this lets other threads run. If it fails, the step touches the pages.
    advise = ctypes.CDLL(None).madvise
    advise.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int]
    start = ctypes.addressof(ctypes.c_char.from_buffer(memory))
    with ThreadPoolExecutor(torch.get_num_threads()) as threads:
        for offset in range(0, size, _CHUNK_BYTES):
            threads.submit(
                advise, start + offset, min(_CHUNK_BYTES, size - offset), _POPULATE_WRITE
            )
    # Fresh huge pages can take a virtual machine 8 times as long, so the kernel is left to join
    # these in the background.
    advise(start, size, mmap.MADV_HUGEPAGE)
    return memory


def zeros(types: Sequence[tuple[Shape, torch.dtype]], place: torch.device) -> list[torch.Tensor]:
    """On the CPU these are fresh pages, which need no filling by PyTorch's threads."""
    sizes = [math.prod(shape) * dtype.itemsize for shape, dtype in types]
    if place.type != "cpu" or not any(sizes):
        return [torch.zeros(shape, dtype=dtype, device=place) for shape, dtype in types]
    padded = (size + -size % _CACHE_LINE for size in sizes)
    *offsets, total = itertools.accumulate(padded, initial=0)
    memory = _touched_pages(total)

    def tensor(shape: Shape, dtype: torch.dtype, offset: int) -> torch.Tensor:
        if not (count := math.prod(shape)):
            return torch.zeros(shape, dtype=dtype, device=place)
        return torch.frombuffer(memory, dtype=dtype, count=count, offset=offset).view(shape).data

    return [tensor(*type, offset) for type, offset in zip(types, offsets, strict=True)]
