"""Learns how a program depends on the batch's size, by comparing it with the whole batch's.

One trace cannot tell `x.sum() / len(x)` from `x.sum() / 4`, nor that `ones(len(x)).sum()` grows.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import torch
from torch import fx

from stepc.errors import Error, warn
from stepc.ir import Shape
from stepc.torch.capture import Capture, Objective, capture
from stepc.torch.lowerings import Op
from stepc.torch.squeezes import squeezing_like
from stepc.torch.tracing import Trace
from stepc.torch.trees import TensorLeaf, Tree

# The lowerings in which a Python number is a value, never a size, an index or an axis.
_ARITHMETIC = {
    *("add", "sub", "rsub", "mul", "div", "pow", "addcmul", "addcdiv"),
    *("full", "full_like", "new_full", "fill", "scalar_tensor", "masked_fill"),
    *("clamp", "clamp_min", "clamp_max"),
}
# PyTorch leaves these out where an axis of one row makes them needless.
_ELIDED = {torch.ops.aten.clone.default, torch.ops.aten.expand.default}
_WAYS_OUT = 'make that independent of the number of rows, or pass combine="average"'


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
    if getattr(node.target, "overloadpacket", None) is torch.ops.aten.squeeze:
        return torch.ops.aten.squeeze
    return node.target if node.op == "call_function" else node.op


def capture_share(
    objective: Objective, inputs: Sequence[tuple[Shape, torch.dtype]], parts: int
) -> tuple[Capture, WholeBatch | None]:
    """Captures one of several parts of a batch, with the whole batch's plain extras.

    The second result is None, with a warning, if the model does not do the same with the whole.
    """
    grown = [((shape[0] * parts, *shape[1:]) if shape else (), dtype) for shape, dtype in inputs]
    try:
        whole = capture(objective, grown, quiet=True)
    except Error as error:
        share = capture(objective, inputs)
        _warn_of_difference(f"fails ({error})")
        return share, None
    with squeezing_like(whole.trace):
        share = capture(objective, inputs)
    paired = _pair(share.trace, whole.trace)
    if isinstance(paired, fx.Node):
        context = paired.meta.get("context")
        _warn_of_difference("calls other ops" + (f" from {context.location} on" if context else ""))
        return share, None
    _require_same_ranks(paired)
    if _tensor_names(share.extras) != _tensor_names(whole.extras):
        raise Error(f"the extras hold other tensors for a part of the batch; {_WAYS_OUT}")
    return replace(share, extras=whole.extras), WholeBatch(whole.trace, paired)


def _warn_of_difference(reason: str) -> None:
    warn(
        f"on the whole batch the model {reason}, so any number that it computes from the batch's "
        "size is taken from one part of the batch"
    )


def _require_same_ranks(pairs: dict[fx.Node, fx.Node]) -> None:
    """Or the axes that later ops name would be other axes."""
    for node, whole in pairs.items():
        mine, theirs = node.meta.get("val"), whole.meta.get("val")
        if node.target not in _ELIDED and getattr(mine, "ndim", 0) != getattr(theirs, "ndim", 0):
            raise Error(
                f"{node.meta['context'].location}: a tensor here has other axes for a part of the "
                f"batch than for the whole, which would change the result; {_WAYS_OUT}"
            )


def _tensor_names(extras: Tree | None) -> list[str]:
    return [x.name for x in extras.leaves() if isinstance(x, TensorLeaf)] if extras else []


def takes_whole_numbers(result: torch.Tensor) -> bool:
    """An array of integers may hold positions, which must stay those of this part."""
    return result.is_floating_point() or result.dim() == 0


def as_part_of_whole(lowering: str, op: Op, argument: Any, whole: Any) -> Any:
    """A lowering's argument, given the same node's argument in the whole batch's trace."""
    if lowering in _ARITHMETIC and isinstance(argument, int | float):
        return whole if takes_whole_numbers(op.results[0]) else argument
    return argument
