"""Learns how a program depends on the batch's size, by comparing it with the whole batch's.

One trace cannot tell `x.sum() / len(x)` from `x.sum() / 4`, nor that `ones(len(x)).sum()` grows.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import fx

from stepc.errors import Error, warn
from stepc.ir import Shape, Value, ops
from stepc.torch.capture import Capture, Objective, capture
from stepc.torch.lowerings import Op
from stepc.torch.tracing import Trace

# The lowerings in which a Python number is a value, never a size, an index or an axis.
_ARITHMETIC = {
    *("add", "sub", "rsub", "mul", "div", "pow", "addcmul", "addcdiv"),
    *("full", "full_like", "new_full", "fill", "scalar_tensor", "masked_fill"),
    *("clamp", "clamp_min", "clamp_max"),
}
_REDUCING = {
    *("sum", "mean", "prod", "amax", "amin", "max.default", "min.default", "any", "all"),
    *("var.correction", "std.correction", "linalg_vector_norm", "logsumexp"),
    *("cross_entropy_loss", "nll_loss_nd", "mse_loss", "huber_loss", "smooth_l1_loss"),
    *("binary_cross_entropy", "binary_cross_entropy_with_logits"),
}


def _outline(trace: Trace) -> list[object]:
    return [n.target if n.op == "call_function" else n.op for n in trace.module.graph.nodes]


def trace_whole_batch(
    objective: Objective, share: Capture, inputs: Sequence[tuple[Shape, torch.dtype]], parts: int
) -> Trace | None:
    """A trace whose nodes correspond to the share's, or None, with a warning."""
    grown = [((shape[0] * parts, *shape[1:]) if shape else (), dtype) for shape, dtype in inputs]
    try:
        whole = capture(objective, grown, quiet=True).trace
        if _outline(whole) == _outline(share.trace):
            return whole
        reason = "calls other ops"
    except Error as error:
        reason = f"fails ({error})"
    warn(
        f"on the whole batch the model {reason}, so any number that it computes from the batch's "
        "size is taken from one part of the batch"
    )
    return None


def takes_whole_numbers(result: torch.Tensor) -> bool:
    """An array of integers may hold positions, which must stay those of this part."""
    return result.is_floating_point() or result.dim() == 0


def as_part_of_whole(lowering: str, op: Op, argument: Any, whole: Any) -> Any:
    """A lowering's argument, given the same node's argument in the whole batch's trace."""
    if lowering in _ARITHMETIC and isinstance(argument, int | float):
        return whole if takes_whole_numbers(op.results[0]) else argument
    if lowering in _REDUCING and isinstance(argument, Value) and isinstance(whole, fx.Node):
        grown = whole.meta["val"].shape
        for axis, extent in enumerate(argument.shape if len(grown) == argument.rank else ()):
            if grown[axis] != extent:
                argument = ops.batched(argument, axis)
    return argument
