"""Collectives through `torch.distributed`."""

import ctypes
import weakref
from contextlib import suppress
from datetime import timedelta
from typing import Any

import torch
import torch.distributed as dist

from stepc.errors import Error
from stepc.ir import Element
from stepc.native.runtime import BROADCAST, Collective
from stepc.torch.dtypes import DTYPES

_ELEMENTS = list(Element)
_REDUCTIONS = ("SUM", "MAX", "MIN", "PRODUCT")
_MESSAGE_BYTES = 2048


def world_size() -> int:
    return dist.get_world_size() if dist.is_available() and dist.is_initialized() else 1


def _close(group: Any) -> None:
    with suppress(ValueError, AssertionError, RuntimeError):  # The user may have closed them all.
        dist.destroy_process_group(group)


class Ranks:
    """Every rank, in a Gloo group that one program has to itself.

    So its collectives can meet neither the user's nor those of a program for other shapes.
    """

    def __init__(self, timeout: float) -> None:
        self.rank, self.world_size, self.timeout = dist.get_rank(), world_size(), timeout
        self._works: dict[int, Any] = {}
        self._views: dict[tuple[int, int, int, int], torch.Tensor] = {}
        try:
            self._group = dist.new_group(backend="gloo", timeout=timedelta(seconds=timeout))
        except RuntimeError as error:
            raise Error(f"not every rank came to compile this step: {error}") from None
        weakref.finalize(self, _close, self._group)

    def exchange(self, message: str) -> list[str]:
        """Every rank's message, cut to a fixed length."""
        data = message.encode(errors="replace")[:_MESSAGE_BYTES].ljust(_MESSAGE_BYTES, b"\0")
        mine = torch.frombuffer(bytearray(data), dtype=torch.uint8)
        everyone = [torch.empty_like(mine) for _ in range(self.world_size)]
        try:
            dist.all_gather(everyone, mine, group=self._group)
        except RuntimeError as error:
            raise Error(f"not every rank finished compiling this step: {error}") from None
        return [bytes(each.tolist()).rstrip(b"\0").decode(errors="replace") for each in everyone]

    def _view(self, collective: Collective) -> torch.Tensor:
        key = (collective.buffer, collective.count, collective.type, collective.kind)
        if key not in self._views:
            dtype = DTYPES[_ELEMENTS[collective.type]]
            size = collective.count * dtype.itemsize
            if collective.kind == BROADCAST or dtype is torch.bool:
                dtype = torch.uint8
            memory = (ctypes.c_char * size).from_address(collective.buffer or 0)
            self._views[key] = torch.frombuffer(memory, dtype=dtype) if size else torch.empty(0)
        return self._views[key]

    def start(self, collective: Collective) -> None:
        tensor = self._view(collective)
        if collective.kind == BROADCAST:
            work = dist.broadcast(tensor, 0, self._group, async_op=True)
        else:
            reduction = getattr(dist.ReduceOp, _REDUCTIONS[collective.reduction])
            work = dist.all_reduce(tensor, reduction, self._group, async_op=True)
        self._works[collective.ticket] = work

    def wait(self, ticket: int, timeout: float) -> None:
        try:
            self._works[ticket].wait(timedelta(seconds=timeout))
        except RuntimeError:
            # The group's own timeout ends the rest. Until then they use the runtime's memory.
            for work in self._works.values():
                with suppress(RuntimeError):
                    work.wait()
            raise
        del self._works[ticket]
