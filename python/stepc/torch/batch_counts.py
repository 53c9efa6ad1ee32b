"""Lets a trace follow a batch norm's `num_batches_tracked`, and the average that it weighs."""

from collections.abc import Callable, Container, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest import mock

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.modules.batchnorm import _BatchNorm

from stepc.errors import Error
from stepc.source import user_location

_Forward = Callable[[Any, torch.Tensor], torch.Tensor]


def _counts_batches(module: nn.Module) -> bool:
    if not isinstance(module, _BatchNorm):
        return False
    buffers = (module.running_mean, module.running_var, module.num_batches_tracked)
    return module.track_running_stats and all(buffer is not None for buffer in buffers)


def _averaging(forward: _Forward, modules: Container[nn.Module]) -> _Forward:
    """With no momentum PyTorch's `forward` would read the count in Python.

    With one of 1 it leaves the batch's own statistics, which are averaged here. Only PyTorch's
    `forward` sees that momentum: a subclass's may call it any number of times, or never.
    """

    def averaging(self: Any, input: torch.Tensor) -> torch.Tensor:
        if self not in modules or self.momentum is not None or not self.training:
            return forward(self, input)
        statistics = (self.running_mean, self.running_var)
        earlier = [statistic.clone() for statistic in statistics]
        self.momentum = 1.0
        try:
            result = forward(self, input)
        finally:
            self.momentum = None
        for statistic, old in zip(statistics, earlier, strict=True):
            statistic.copy_(old + (statistic - old) / self.num_batches_tracked)
        return result

    return averaging


def _count_each_micro_batch(module: Any, *_: object) -> None:
    """This adds 0. But only what depends on the batch is repeated for each micro-batch."""
    if module.training:
        witness = module.running_mean[0]
        module.num_batches_tracked.add_(witness < witness)


def _refuse_synchronising(module: nn.SyncBatchNorm, _: object) -> None:
    """PyTorch's own complaint would be that the trace is not on a GPU."""
    if module.training and dist.is_initialized() and dist.get_world_size(module.process_group) > 1:
        raise Error(
            f"{user_location()}: SyncBatchNorm on several ranks is not supported; "
            "BatchNorm takes each rank's own statistics"
        )


@contextmanager
def counting_batches(model: nn.Module) -> Iterator[None]:
    """While it lasts, the model's batch norms can be traced whatever their momentum."""
    counting = set(filter(_counts_batches, model.modules()))
    with ExitStack() as undo:
        for module in model.modules():
            if isinstance(module, nn.SyncBatchNorm):
                undo.enter_context(module.register_forward_pre_hook(_refuse_synchronising))
        for module in counting:
            undo.enter_context(module.register_forward_hook(_count_each_micro_batch, prepend=True))
        for kind in (_BatchNorm, nn.SyncBatchNorm) if counting else ():
            forward = _averaging(kind.forward, counting)
            undo.enter_context(mock.patch.object(kind, "forward", forward))
        yield
