"""Learns how a program depends on the batch's size, by comparing it with the whole batch's.

One trace cannot tell `x.sum() / len(x)` from `x.sum() / 4`, nor that `ones(len(x)).sum()` grows.
"""

from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import fx

from stepc.errors import Error, warn
from stepc.ir import Shape
from stepc.torch.capture import Capture, Objective, capture
from stepc.torch.lowerings import Op
from stepc.torch.tracing import Trace

# The lowerings in which a Python number is a value, never a size, an index or an axis.
_ARITHMETIC = {
    *("add", "sub", "rsub", "mul", "div", "pow", "addcmul", "addcdiv"),
    *("full", "full_like", "new_full", "fill", "scalar_tensor", "masked_fill"),
    *("clamp", "clamp_min", "clamp_max"),
}
# PyTorch leaves these out where an axis of one row makes them needless.
_ELIDED = {torch.ops.aten.clone.default, torch.ops.aten.expand.default}


class WholeBatch(NamedTuple):
    trace: Trace
    nodes: dict[fx.Node, fx.Node]
    """Its node for each of the share's, but for some that it has no need of."""


def _pair(share: Trace, whole: Trace) -> dict[fx.Node, fx.Node] | fx.Node:
    """Pairs the nodes of two traces, or gives the share's node at which they part."""
    pairs = {}
    theirs = deque(whole.module.graph.nodes)
    for node in share.module.graph.nodes:
        while _kind(theirs[0]) != _kind(node) and theirs[0].target in _ELIDED:
            theirs.popleft()
        if _kind(theirs[0]) == _kind(node):
            pairs[node] = theirs.popleft()
        elif node.target not in _ELIDED:
            parting: fx.Node = node
            return parting
    return pairs


def _kind(node: fx.Node) -> object:
    if node.target is torch.ops.aten._unsafe_view.default:  # It follows an elided clone.
        return torch.ops.aten.view.default
    return node.target if node.op == "call_function" else node.op


def trace_whole_batch(
    objective: Objective, share: Capture, inputs: Sequence[tuple[Shape, torch.dtype]], parts: int
) -> WholeBatch | None:
    """None, with a warning, if the model does not do the same with the whole batch."""
    grown = [((shape[0] * parts, *shape[1:]) if shape else (), dtype) for shape, dtype in inputs]
    try:
        whole = capture(objective, grown, quiet=True).trace
        paired = _pair(share.trace, whole)
        if not isinstance(paired, fx.Node):
            return WholeBatch(whole, paired)
        context = paired.meta.get("context")
        reason = f"calls other ops from {context.location} on" if context else "calls other ops"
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
    return argument
