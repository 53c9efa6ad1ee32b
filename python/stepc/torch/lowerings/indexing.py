"""Ops that use values as indices. The compiler checks their range as the step runs."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from stepc.ir import Element, Operand, Shape, Value, ops
from stepc.ir.types import broadcast_shapes, with_extent
from stepc.torch.lowerings.arithmetic import scaled
from stepc.torch.lowerings.registry import Op, Unsupported, as_vector, axis_of, lowers


@lowers("embedding")
def embedding(
    op: Op, table: Value, tokens: Value, padding_index: int, by_frequency: bool, sparse: bool
) -> Value:
    if by_frequency or sparse:
        raise Unsupported("with scale_grad_by_freq or sparse gradients")
    return ops.embedding(table, tokens, padding_index if padding_index >= 0 else None)


def _corner(x: Value, shape: Shape) -> Value:
    for axis, extent in enumerate(shape):
        x = ops.slice_axis(x, axis, 0, extent)
    return x


@lowers("gather")
def gather(op: Op, x: Value, dim: int, indices: Value, sparse_grad: bool) -> Value:
    axis, x, indices = axis_of(x, dim), as_vector(x), as_vector(indices)
    x = _corner(x, with_extent(indices.shape, axis, x.shape[axis]))
    return ops.reshape(ops.gather(x, indices, axis), op.shape)


def _scatter(mode: str, op: Op, x: Value, dim: int, indices: Value, source: Operand) -> Value:
    """Along the other axes, the indices may cover only a corner of `x`."""
    axis, x, indices = axis_of(x, dim), as_vector(x), as_vector(indices)
    if isinstance(source, Value) and source.rank:
        updates = _corner(source, indices.shape)
    else:
        updates = ops.broadcast(op.convert(source), indices.shape)
    corner = _corner(x, with_extent(indices.shape, axis, x.shape[axis]))
    result = ops.scatter(mode, corner, indices, updates, axis)
    if corner is not x:
        inside = ops.broadcast(op.convert(True, Element.BOOL), corner.shape)
        for other, extent in enumerate(x.shape):
            inside, result = (ops.pad(part, 0, other, 0, extent) for part in (inside, result))
        result = ops.select(inside, result, x)
    return ops.reshape(result, op.shape)


@lowers("scatter.src", "scatter.value")
def scatter(op: Op, x: Value, dim: int, indices: Value, source: Operand) -> Value:
    return _scatter("set", op, x, dim, indices, source)


@lowers("scatter_add")
def scatter_add(op: Op, x: Value, dim: int, indices: Value, source: Value) -> Value:
    return _scatter("add", op, x, dim, indices, source)


def _laid_along(indices: Value, rank: int, axis: int) -> Value:
    return ops.reshape(indices, with_extent((1,) * rank, axis, indices.size))


def _wrapped(indices: Value, extent: int) -> Value:
    """A negative index counts from the end. One that is out of range stays as the user gave it."""
    return ops.select((indices < 0) & (indices >= -extent), indices + extent, indices)


@lowers("index_select")
def index_select(op: Op, x: Value, dim: int, indices: Value) -> Value:
    axis, x = axis_of(x, dim), as_vector(x)
    return ops.reshape(ops.gather(x, _laid_along(indices, x.rank, axis), axis), op.shape)


@lowers("index_add")
def index_add(op: Op, x: Value, dim: int, indices: Value, source: Value, alpha: float) -> Value:
    axis, x = axis_of(x, dim), as_vector(x)
    updates = ops.reshape(scaled(source, alpha), with_extent(x.shape, axis, indices.size))
    result = ops.scatter("add", x, _laid_along(indices, x.rank, axis), updates, axis)
    return ops.reshape(result, op.shape)


@lowers("index_copy")
def index_copy(op: Op, x: Value, dim: int, indices: Value, source: Value) -> Value:
    axis, x = axis_of(x, dim), as_vector(x)
    updates = ops.reshape(source, with_extent(x.shape, axis, indices.size))
    result = ops.scatter("set", x, _laid_along(indices, x.rank, axis), updates, axis)
    return ops.reshape(result, op.shape)


@lowers("index_fill")
def index_fill(op: Op, x: Value, dim: int, indices: Value, value: Operand) -> Value:
    axis, x, indices = axis_of(x, dim), as_vector(x), as_vector(indices)
    extent = x.shape[axis]
    no, yes = (
        ops.broadcast(indices.like(n), [size]) for n, size in ((0, extent), (1, indices.size))
    )
    chosen = ops.scatter("set", no, _wrapped(indices, extent), yes, 0).compare("ne", 0)
    return ops.reshape(
        ops.select(_laid_along(chosen, x.rank, axis), op.convert(value), x), op.shape
    )


def take(table: Value, indices: Value) -> Value:
    """The elements of a vector at indices of any shape."""
    return ops.reshape(ops.gather(table, ops.reshape(indices, [indices.size]), 0), indices.shape)


def _checked(indices: Value, extent: int) -> Value:
    """The same indices, once a lookup has made a fault of any that is out of range."""
    return take(ops.iota(indices.builder, (extent,)), indices)


@lowers("one_hot")
def one_hot(op: Op, labels: Value, classes: int) -> Value:
    column = ops.reshape(_checked(labels, op.shape[-1]), (*labels.shape, 1))
    return column.compare("eq", ops.iota(op.builder, op.shape[-1:]))


class _Selection(NamedTuple):
    """`x[indices]` as one index into the middle axis of `table`, which is `x` rearranged."""

    order: list[int]
    """The permutation of `x` that puts the indexed axes side by side."""
    table: Value
    positions: Value
    shape: Shape


def _select(x: Value, indices: Sequence[Value | None]) -> _Selection:
    given = {axis: index for axis, index in enumerate(indices) if index is not None}
    if any(index.element in (Element.BOOL, Element.I16) for index in given.values()):
        raise Unsupported("with a mask, which selects a number of elements that depends on data,")
    # As in NumPy, indexed axes that are apart move to the front.
    first = min(given) if max(given) - min(given) + 1 == len(given) else 0
    others = [axis for axis in range(x.rank) if axis not in given]
    order = others[:first] + list(given) + others[first:]
    extents = tuple(x.shape[axis] for axis in order)
    before, after = extents[:first], extents[first + len(given) :]

    positions = None
    for axis, index in given.items():
        index, extent = ops.cast(index, Element.I64), x.shape[axis]
        index = _wrapped(index, extent)
        index = _checked(index, extent) if len(given) > 1 else index
        positions = index if positions is None else positions * extent + index
    assert positions is not None

    middle = math.prod(x.shape[axis] for axis in given)
    table = ops.reshape(ops.transpose(x, order), (math.prod(before), middle, math.prod(after)))
    return _Selection(order, table, _laid_along(positions, 3, 1), before + positions.shape + after)


@lowers("index.Tensor")
def index(op: Op, x: Value, indices: Sequence[Value | None]) -> Value:
    selection = _select(x, indices)
    return ops.reshape(ops.gather(selection.table, selection.positions, 1), op.shape)


def _put_where(x: Value, axis: int, mask: Value, values: Value, accumulate: bool) -> Value:
    """`x[:, mask] = values`, where every chosen place gets the same values."""
    trailing = x.rank - axis - mask.rank
    if values.rank > trailing and math.prod(values.shape[: values.rank - trailing]) != 1:
        raise Unsupported("with a mask and a value for each chosen place")
    values = ops.reshape(values, values.shape[max(values.rank - trailing, 0) :])
    mask = ops.reshape(mask, mask.shape + (1,) * trailing)
    return ops.select(mask, x + values if accumulate else values, x)


@lowers("index_put")
def index_put(
    op: Op, x: Value, indices: Sequence[Value | None], values: Value, accumulate: bool
) -> Value:
    values = op.convert(values)
    given = [(axis, index) for axis, index in enumerate(indices) if index is not None]
    if len(given) == 1 and given[0][1].element is Element.BOOL:
        return _put_where(x, *given[0], values, accumulate)

    order, table, positions, shape = _select(x, indices)
    updates = ops.broadcast(values, broadcast_shapes(values.shape, shape))
    updates = ops.reshape(updates, with_extent(table.shape, 1, positions.size))
    table = ops.scatter("add" if accumulate else "set", table, positions, updates, 1)
    rearranged = ops.reshape(table, [x.shape[axis] for axis in order])
    return ops.transpose(rearranged, [order.index(axis) for axis in range(x.rank)])
