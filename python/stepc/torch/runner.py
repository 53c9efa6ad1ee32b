"""Runs an artifact on PyTorch's tensors."""

import math
import weakref
from collections.abc import Sequence
from typing import Any

import torch

from stepc.errors import Error, warn
from stepc.ir import Element
from stepc.native.runtime import Artifact, Buffers, Executor, Host, Receipt
from stepc.torch.devices import Device
from stepc.torch.dtypes import DTYPES


def _types(tensors: Sequence[dict[str, Any]]) -> list[tuple[list[int], torch.dtype]]:
    return [(tensor["shape"], DTYPES[Element(tensor["type"])]) for tensor in tensors]


def _buffers(tensors: Sequence[dict[str, Any]]) -> Buffers:
    return Buffers([math.prod(shape) * dtype.itemsize for shape, dtype in _types(tensors)])


def _report_last_steps(executor: Executor) -> None:
    try:
        executor.synchronize()
    except Error as error:
        warn(f"one of the last steps failed: {error}")


class Runner:
    """With several `ranks`, creation is collective."""

    def __init__(self, artifact: Artifact, device: Device, ranks: Host | None = None) -> None:
        self._device = device
        device.make_room()
        with device.ordered():
            self.executor = Executor(artifact, torch.get_num_threads(), ranks, device.context)
        if device.is_asynchronous:
            weakref.finalize(self, _report_last_steps, self.executor)
        self._result_types = _types(artifact.description["results"])
        self._inputs = _buffers(artifact.description["inputs"])
        self._results = _buffers(artifact.description["results"])

    def broadcast(self, states: Buffers) -> None:
        with self._device.ordered():
            self.executor.bind_state(states)
            self.executor.broadcast_state()

    def gather(self, states: Buffers, index: int, whole: torch.Tensor) -> None:
        """Fills a tensor on the CPU with one state, from the ranks that hold it. Collective."""
        with self._device.ordered():
            self.executor.bind_state(states)
            self.executor.gather_state(index, whole.data_ptr(), whole.nbytes)

    def run(
        self, states: Buffers, inputs: Sequence[torch.Tensor], receipt: Receipt | None = None
    ) -> list[torch.Tensor]:
        device = self._device
        inputs = list(map(device.usable, inputs))
        results = [torch.empty(s, dtype=t, device=device.place) for s, t in self._result_types]
        self._inputs.point_at(list(map(device.address, inputs)))
        self._results.point_at(list(map(device.address, results)))
        with device.ordered():
            self.executor.bind_state(states)
            self.executor.run(self._inputs, self._results, receipt)
        return results
