"""Collectives and messages through `torch.distributed`."""

import ctypes
import functools
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any

import torch
import torch.distributed as dist

from stepc.errors import Error
from stepc.ir import Element
from stepc.native.runtime import ALLREDUCE, BROADCAST, SEND, Collective
from stepc.torch.dtypes import DTYPES
from stepc.torch.mesh import position

# By the runtime's numbers. Its last two are the FP8 types, which are only ever moved.
_DTYPES = [*(DTYPES[element] for element in Element), torch.uint8, torch.uint8]
_REDUCTIONS = ("SUM", "MAX", "MIN", "PRODUCT")
_MESSAGE_BYTES = 2048


def _announce(failure: str = "") -> str:
    """Says how this rank's compilation ended. Gives the start of every rank's key for that."""
    store, rank = dist.distributed_c10d._get_default_store(), dist.get_rank()
    prefix = f"stepc/outcome/{store.add(f'stepc/compilations/{rank}', 1)}"
    store.set(f"{prefix}/{rank}", f":{failure[:_MESSAGE_BYTES]}")  # A value may not be empty.
    return prefix


@contextmanager
def announcing_failure() -> Iterator[None]:
    """Leaves an error where the other ranks will find it, and waits for none of them."""
    try:
        yield
    except Error as error:
        if position().ranks > 1:
            with suppress(RuntimeError):  # The store's host may have failed first.
                _announce(str(error))
        raise


def await_compilations(timeout: float) -> None:
    """Returns when every rank has compiled the step, as this one has."""
    try:
        prefix, store = _announce(), dist.distributed_c10d._get_default_store()
        keys = [f"{prefix}/{rank}" for rank in range(dist.get_world_size())]
        store.wait(keys, timedelta(seconds=timeout))
        outcomes = store.multi_get(keys)
    except RuntimeError as error:
        raise Error(f"not every rank came to compile this step: {error}") from None
    for rank, outcome in enumerate(outcomes):
        if failure := outcome[1:].decode(errors="replace"):
            raise Error(f"rank {rank} could not compile the step: {failure}")


def _close(groups: Sequence[Any]) -> None:
    for group in groups:
        with suppress(ValueError, AssertionError, RuntimeError):  # The user may have closed all.
            dist.destroy_process_group(group)


@functools.lru_cache(maxsize=1 << 16)
def _view(address: int | None, count: int, type: int, is_reduced: bool) -> list[torch.Tensor]:
    """The runtime's memory, as a group takes it. The same messages recur at every step."""
    dtype = _DTYPES[type]
    if not count:
        return [torch.empty(0, device="cpu")]
    memory = (ctypes.c_char * (count * dtype.itemsize)).from_address(address or 0)
    is_typed = is_reduced and dtype is not torch.bool
    return [torch.frombuffer(memory, dtype=dtype if is_typed else torch.uint8)]


class Ranks:
    """Every rank, in Gloo groups that one program has to itself.

    So its messages can meet neither the user's nor those of a program for other shapes.
    """

    def __init__(self, timeout: float) -> None:
        self.rank, self.world_size, self.timeout = dist.get_rank(), dist.get_world_size(), timeout
        self._works: dict[int, Any] = {}
        self._made: list[Any] = []
        weakref.finalize(self, _close, self._made)
        self._world = self._own_group([range(self.world_size)])
        self._groups = {-1: self._world}
        self._reductions = [getattr(dist.ReduceOp, name) for name in _REDUCTIONS]

    def _own_group(self, partition: Sequence[range]) -> Any:
        timeout = timedelta(seconds=self.timeout)
        try:
            for ranks in partition:  # PyTorch has every rank ask for every group.
                group = dist.new_group(list(ranks), backend="gloo", timeout=timeout)
                if self.rank in ranks:
                    self._made.append(group)
        except RuntimeError as error:
            raise Error(f"the ranks could not connect: {error}") from None
        return self._made[-1]

    def connect(self, mesh: Sequence[Mapping[str, Any]]) -> None:
        """Makes a group for each axis. Collective, once the ranks agree on the mesh."""
        span = self.world_size
        for index, axis in enumerate(mesh):
            stride = span // axis["size"]
            firsts = [rank for rank in range(self.world_size) if rank % span < stride]
            lines = [range(first, first + span - stride + 1, stride) for first in firsts]
            self._groups[index] = self._own_group(lines) if len(lines) > 1 else self._world
            span = stride

    def all_gather(self, mine: torch.Tensor, occasion: str) -> list[torch.Tensor]:
        """Every rank's tensor, which must be contiguous, on the CPU, and of one size."""
        everyone = [torch.empty_like(mine) for _ in range(self.world_size)]
        theirs = [each.view(-1).view(torch.uint8) for each in everyone]
        try:
            dist.all_gather(theirs, mine.view(-1).view(torch.uint8), group=self._world)
        except RuntimeError as error:
            raise Error(f"not every rank came to {occasion}: {error}") from None
        return everyone

    def exchange(self, message: str, occasion: str) -> list[str]:
        """Every rank's message, cut to a fixed length."""
        data = message.encode(errors="replace")[:_MESSAGE_BYTES].ljust(_MESSAGE_BYTES, b"\0")
        everyone = self.all_gather(torch.frombuffer(bytearray(data), dtype=torch.uint8), occasion)
        return [bytes(each.tolist()).rstrip(b"\0").decode(errors="replace") for each in everyone]

    def start(self, collective: Collective) -> None:
        kind = collective.kind
        tensors = _view(collective.buffer, collective.count, collective.type, kind == ALLREDUCE)
        try:
            if kind == ALLREDUCE:
                reduction = self._reductions[collective.reduction]
                work = self._groups[collective.axis].allreduce(tensors, reduction)
            elif kind == BROADCAST:
                work = self._groups[collective.axis].broadcast(tensors[0], 0)
            else:
                transfer = self._world.send if kind == SEND else self._world.recv
                work = transfer(tensors, collective.peer, collective.tag)
        except RuntimeError:
            self._give_up()
            raise
        self._works[collective.ticket] = work

    def wait(self, ticket: int, timeout: float) -> None:
        try:
            self._works[ticket].wait(timedelta(seconds=timeout))
        except RuntimeError:
            self._give_up()
            raise
        del self._works[ticket]

    def _give_up(self) -> None:
        """What is in flight uses the runtime's memory, until its group's own timeout ends it."""
        for work in self._works.values():
            with suppress(RuntimeError):
                work.wait()
        self._works.clear()
