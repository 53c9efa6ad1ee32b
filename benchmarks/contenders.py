"""The ways to train a workload. Each gets a model of its own, and AdamW at 1e-3."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

import models
from timing import TrainStep

if TYPE_CHECKING:
    import stepc


def adamw(model: nn.Module) -> torch.optim.Optimizer:
    return torch.optim.AdamW(model.parameters(), lr=1e-3, fused=True)


def torch_step(forward: Callable[..., Tensor], optimizer: torch.optim.Optimizer) -> TrainStep:
    def step(tokens: Tensor, labels: Tensor) -> Tensor:
        optimizer.zero_grad()
        loss = forward(tokens, labels)
        loss.backward()  # type: ignore[no-untyped-call]
        optimizer.step()
        return loss.detach()

    return step


def eager(workload: str, *, ddp: bool = False, autocast: bool = False) -> TrainStep:
    model, _ = models.build(workload)
    forward: Callable[..., Tensor] = DistributedDataParallel(model) if ddp else model
    if autocast:
        forward = torch.autocast("cpu", torch.bfloat16)(forward)
    return torch_step(forward, adamw(model))


def compiled(workload: str, **options: Any) -> "stepc.Step":
    import stepc  # A peer's process does without it.

    model, batch = models.build(workload)
    return stepc.compile(model, adamw(model), batch(0), **options)
