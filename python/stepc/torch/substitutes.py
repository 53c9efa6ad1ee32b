"""Stand-ins for functions of PyTorch's that check a tensor's values in Python."""

import math
from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F


def _gaussian_nll_loss(
    mean: torch.Tensor,
    target: torch.Tensor,
    variance: torch.Tensor | float,
    full: bool,
    eps: float,
    reduction: str,
) -> torch.Tensor:
    if not isinstance(variance, torch.Tensor):
        if variance < 0:
            raise ValueError(f"the variance {variance} is negative")
        variance = torch.full_like(mean, variance)
    if variance.shape == mean.shape[:-1]:
        variance = variance.unsqueeze(-1)
    # A negative variance is an index out of range, so it stops the step as it would stop PyTorch.
    variance = variance * variance.new_ones(1)[(variance < 0).long()]
    # The floor changes the value, and not the gradient.
    variance = torch.where(variance < eps, variance - variance.detach() + eps, variance)
    losses = 0.5 * (variance.log() + (mean - target).square() / variance)
    losses = losses + 0.5 * math.log(math.tau) if full else losses
    if reduction not in ("none", "mean", "sum"):
        raise ValueError(f"{reduction!r} is not a reduction")
    if reduction == "none":
        return losses
    return losses.mean() if reduction == "mean" else losses.sum()


SUBSTITUTES: dict[object, Callable[..., Any]] = {F.gaussian_nll_loss: _gaussian_nll_loss}
