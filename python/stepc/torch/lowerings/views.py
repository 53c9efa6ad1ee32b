"""Ops whose results may share their input's memory.

The importer replays these after a write, and on a tensor of positions to find where a write goes.
So each takes one tensor, of any element type.
"""

from collections.abc import Sequence

from stepc.ir import Value, ops
from stepc.torch.lowerings.registry import Op, axis_of, lowers


@lowers("view.default", "_unsafe_view", "reshape", "squeeze", "unsqueeze", "alias")
def reshape(op: Op, x: Value, *_: object) -> Value:
    return ops.reshape(x, op.shape)


@lowers("detach")
def detach(op: Op, x: Value) -> Value:
    return ops.stop_gradient(x)


@lowers("expand")
def expand(op: Op, x: Value, size: Sequence[int], implicit: bool) -> Value:
    return ops.broadcast(x, op.shape)


@lowers("permute")
def permute(op: Op, x: Value, dims: Sequence[int]) -> Value:
    return ops.transpose(x, [axis_of(x, dim) for dim in dims])


@lowers("transpose", "t")
def transpose(op: Op, x: Value, first: int = 0, second: int = -1) -> Value:
    first, second = axis_of(x, first), axis_of(x, second)
    swap = {first: second, second: first}
    return ops.transpose(x, [swap.get(axis, axis) for axis in range(x.rank)])


@lowers("slice.Tensor")
def slice_(op: Op, x: Value, dim: int, start: int | None, end: int | None, step: int) -> Value:
    positions = range(x.shape[dim])[start:end:step]
    return ops.slice_axis(x, axis_of(x, dim), positions.start, len(positions), step)


@lowers("select")
def select(op: Op, x: Value, dim: int, index: int) -> Value:
    return ops.reshape(ops.slice_axis(x, axis_of(x, dim), index % x.shape[dim], 1), op.shape)


@lowers("split.Tensor", "split_with_sizes", "unsafe_split")
def split(op: Op, x: Value, sizes: object, dim: int) -> list[Value]:
    return ops.split(x, axis_of(x, dim), [part.shape[dim] for part in op.results])


@lowers("unbind")
def unbind(op: Op, x: Value, dim: int) -> list[Value]:
    parts = ops.split(x, axis_of(x, dim), [1] * x.shape[dim])
    return [ops.reshape(part, op.shape) for part in parts]


@lowers("diagonal", "diagonal_copy")
def diagonal(op: Op, x: Value, offset: int, first: int, second: int) -> Value:
    pair = [axis_of(x, first), axis_of(x, second)]
    rows, columns = (x.shape[axis] for axis in pair)
    x = ops.transpose(x, [axis for axis in range(x.rank) if axis not in pair] + pair)
    x = ops.reshape(x, (*op.shape[:-1], rows * columns))
    start = offset if offset >= 0 else -offset * columns
    return ops.slice_axis(x, x.rank - 1, start, op.shape[-1], columns + 1)
