"""Stand-ins for functions of PyTorch's that would not be traced faithfully."""

import functools
import math
from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch.fx.experimental.proxy_tensor import get_proxy_mode, get_proxy_slot


def _gaussian_nll_loss(
    mean: torch.Tensor,
    target: torch.Tensor,
    variance: torch.Tensor | float,
    full: bool,
    eps: float,
    reduction: str,
) -> torch.Tensor:
    """PyTorch's checks the variance's values in Python."""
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


def _format(tensor: torch.Tensor, specification: str) -> str:
    """PyTorch reads the value only of its own class, so a fake tensor would fail obscurely."""
    if specification and not tensor.dim():
        return format(tensor.item(), specification)
    return object.__format__(tensor, specification)


def _truth(tensor: torch.Tensor) -> bool:
    """`torch.rand([]) < 0` never holds. Models with LayerDrop ask even when it is off."""
    mode: Any = get_proxy_mode()
    slot: Any = get_proxy_slot(tensor, mode.tracer, None)
    if slot and (test := slot.proxy.node).target is torch.ops.aten.lt.Scalar:
        draw, bound = test.args
        is_untouched = len(draw.users) == 1 and not test.users  # Not even through a view.
        is_uniform = draw.target is torch.ops.aten.rand.default and tensor.numel() == 1
        if is_uniform and is_untouched and bound <= 0:
            return False
    return bool(tensor)


def _layer_by_layer(recurrence: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """PyTorch's decomposition of a recurrent network loses the dropout between its layers."""
    if kwargs or not isinstance(args[3], bool):  # As for a packed sequence, which is refused.
        return recurrence(*args, **kwargs)
    x, hidden, weights, has_biases, layers, dropout, train, *layout = args
    if not (train and dropout):
        return recurrence(*args)
    count, finals = len(weights) // layers, []
    for i in range(layers):
        if isinstance(hidden, torch.Tensor):
            start: object = hidden.chunk(layers)[i]
        else:
            start = [each.chunk(layers)[i] for each in hidden]
        own = weights[i * count : (i + 1) * count]
        x = torch.dropout(x, dropout, train) if i else x
        x, *final = recurrence(x, start, own, has_biases, 1, 0.0, train, *layout)
        finals.append(final)
    return x, *map(torch.cat, zip(*finals, strict=True))


RECURRENCES = (torch.lstm, torch.gru, torch.rnn_tanh, torch.rnn_relu)
SUBSTITUTES: dict[object, Callable[..., Any]] = {
    F.gaussian_nll_loss: _gaussian_nll_loss,
    torch.Tensor.__format__: _format,
    torch.Tensor.__bool__: _truth,
    **{each: functools.partial(_layer_by_layer, each) for each in RECURRENCES},
}
