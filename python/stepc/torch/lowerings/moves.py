"""Ops that copy elements to places that are known in advance."""

from collections.abc import Sequence

from stepc.ir import Number, Value, ops
from stepc.torch.lowerings.registry import Op, axis_of, lowers


@lowers("clone", "_to_copy", "lift_fresh_copy")
def clone(op: Op, x: Value) -> Value:
    return x


@lowers("copy")
def copy(op: Op, target: Value, source: Value) -> Value:
    return source


@lowers("cat")
def cat(op: Op, parts: Sequence[Value], dim: int) -> Value:
    # An empty vector may stand beside tensors of any rank.
    parts = [op.convert(part) for part in parts if part.size]
    return ops.concat(parts, dim % len(op.shape)) if parts else op.convert(0)


@lowers("stack")
def stack(op: Op, parts: Sequence[Value], dim: int) -> Value:
    axis = dim % len(op.shape)
    shape = (*op.shape[:axis], 1, *op.shape[axis + 1 :])
    return ops.concat([ops.reshape(op.convert(part), shape) for part in parts], axis)


@lowers("constant_pad_nd")
def constant_pad(op: Op, x: Value, amounts: Sequence[int], value: Number) -> Value:
    """A negative amount trims."""
    for back, (before, after) in enumerate(zip(amounts[::2], amounts[1::2], strict=True)):
        axis = x.rank - 1 - back
        kept = x.shape[axis] + min(before, 0) + min(after, 0)
        x = ops.slice_axis(x, axis, max(-before, 0), kept)
        x = ops.pad(x, value, axis, max(before, 0), op.shape[axis])
    return x


@lowers("repeat")
def repeat(op: Op, x: Value, repeats: Sequence[int]) -> Value:
    shape = (1,) * (len(repeats) - x.rank) + x.shape
    spread = ops.reshape(x, [n for extent in shape for n in (1, extent)])
    pairs = zip(repeats, shape, strict=True)
    return ops.reshape(ops.broadcast(spread, [n for pair in pairs for n in pair]), op.shape)


@lowers("flip")
def flip(op: Op, x: Value, dims: Sequence[int]) -> Value:
    for dim in dims if x.rank else ():
        x = ops.reverse(x, axis_of(x, dim))
    return x


@lowers("roll")
def roll(op: Op, x: Value, shifts: Sequence[int], dims: Sequence[int]) -> Value:
    if not dims:
        x, dims = ops.reshape(x, [x.size]), [0]
    for shift, dim in zip(shifts, dims, strict=True):
        axis = axis_of(x, dim)
        if x.size and (moved := shift % x.shape[axis]):
            x = ops.concat(ops.split(x, axis, [x.shape[axis] - moved, moved])[::-1], axis)
    return ops.reshape(x, op.shape)
