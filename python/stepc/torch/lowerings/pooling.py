"""Pools. Those of one axis that are not here PyTorch defines by those of two."""

import math
from array import array
from collections.abc import Sequence
from functools import partial

from stepc.ir import Element, Shape, Type, Value, images, ops
from stepc.torch.lowerings.convolution import per_axis, refuse_empty, refuse_integers
from stepc.torch.lowerings.registry import Op, Unsupported, lowers


def _with_batch(op: Op, x: Value, axes: int) -> tuple[Value, Shape]:
    """The input and the result's shape, with the batch axis that PyTorch lets them lack."""
    refuse_integers(x)
    refuse_empty(x)
    added = (1,) * (axes + 2 - x.rank)
    return ops.reshape(x, added + x.shape), added + op.shape


def _placement(
    window: Sequence[int], stride: Sequence[int], padding: Sequence[int], dilation: Sequence[int]
) -> images.Placement:
    strides, amounts, dilations = (
        per_axis(numbers, len(window)) for numbers in (stride or window, padding, dilation)
    )
    return images.Placement(strides, amounts, amounts, dilations)


def _max_pool(
    axes: int,
    op: Op,
    x: Value,
    kernel_size: Sequence[int],
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    ceil_mode: bool,
) -> list[Value]:
    x, shape = _with_batch(op, x, axes)
    window = per_axis(kernel_size, axes)
    placement = _placement(window, stride, padding, dilation)
    for size, gap, extent in zip(window, placement.dilations, x.shape[2:], strict=True):
        if size > 1 and gap > extent:
            raise Unsupported("with a dilation that is larger than the image")
    return images.max_pool(x, window, placement, shape)[: len(op.results)]


def _avg_pool(
    axes: int,
    op: Op,
    x: Value,
    kernel_size: Sequence[int],
    stride: Sequence[int],
    padding: Sequence[int],
    ceil_mode: bool,
    count_include_pad: bool,
    divisor: int | None,
) -> Value:
    x, shape = _with_batch(op, x, axes)
    window = per_axis(kernel_size, axes)
    placement = _placement(window, stride, padding, [1])
    if divisor is None:
        return images.mean_pool(x, window, placement, count_include_pad, shape)
    # With padding that takes in the last window, every mean is of the same number of terms.
    sides = zip(shape[2:], placement.strides, window, placement.before, x.shape[2:], strict=True)
    after = [
        max((n - 1) * step + size - before - extent, 0) for n, step, size, before, extent in sides
    ]
    means = images.mean_pool(x, window, placement._replace(after=after), True, shape)
    return means * (math.prod(window) / divisor)


class _Bins:
    """An adaptive pool's windows along one axis, each filled up with its last element."""

    def __init__(self, axis: int, extent: int, count: int) -> None:
        self.axis = axis
        self.ranges = [
            range(i * extent // count, -(-(i + 1) * extent // count)) for i in range(count)
        ]
        self.size = max(map(len, self.ranges))
        self.are_even = extent % count == 0

    def along(self, x: Value, numbers: Sequence[int]) -> Value:
        shape = tuple(len(numbers) if axis == self.axis else 1 for axis in range(x.rank))
        return ops.dense(x.builder, array("q", numbers).tobytes(), Type(shape, Element.I64))

    def side_by_side(self, x: Value) -> Value:
        if self.are_even:
            return x
        positions = [each[min(i, len(each) - 1)] for each in self.ranges for i in range(self.size)]
        return ops.gather(x, self.along(x, positions), self.axis)

    def weigh(self, x: Value) -> Value:
        """Makes the mean of each filled-up window that of its own elements."""
        if all(len(each) == self.size for each in self.ranges):
            return x
        lengths = [len(each) * (i < len(each)) for each in self.ranges for i in range(self.size)]
        counts = ops.cast(self.along(x, lengths), x.element)
        return ops.select(counts > 0, x, 0) * (self.size / counts.apply("max", 1))


def _bins(x: Value, shape: Shape) -> list[_Bins]:
    if not math.prod(shape):
        raise Unsupported("to an empty tensor")
    return [_Bins(axis, x.shape[axis], shape[axis]) for axis in range(2, x.rank)]


def _tiling(all_bins: Sequence[_Bins]) -> tuple[list[int], images.Placement]:
    window = [bins.size for bins in all_bins]
    return window, _placement(window, window, [0], [1])


def _adaptive_avg_pool(axes: int, op: Op, x: Value, output_size: Sequence[int]) -> Value:
    x, shape = _with_batch(op, x, axes)
    if math.prod(shape[2:]) == 1:
        return ops.reduce("mean", x, range(2, x.rank), keep=True)
    all_bins = _bins(x, shape)
    x = op.promote(x)
    for bins in all_bins:
        x = bins.weigh(bins.side_by_side(x))
    return images.mean_pool(x, *_tiling(all_bins), False, shape)


def _adaptive_max_pool(axes: int, op: Op, x: Value, output_size: Sequence[int]) -> list[Value]:
    x, shape = _with_batch(op, x, axes)
    all_bins = _bins(x, shape)
    origins = ops.iota(x.builder, (1, 1, *x.shape[2:]))
    for bins in all_bins:
        x, origins = bins.side_by_side(x), bins.side_by_side(origins)
    maxima, positions = images.max_pool(x, *_tiling(all_bins), shape)
    if all(bins.are_even for bins in all_bins):
        return [maxima, positions]
    origins = ops.reshape(origins, (origins.size, *[1] * (x.rank - 1)))
    return [maxima, ops.gather(origins, positions, 0)]


for _axes in (2, 3):
    lowers(f"max_pool{_axes}d", f"max_pool{_axes}d_with_indices")(partial(_max_pool, _axes))
    lowers(f"avg_pool{_axes}d")(partial(_avg_pool, _axes))
    lowers(f"adaptive_avg_pool{_axes}d")(partial(_adaptive_avg_pool, _axes))
    lowers(f"adaptive_max_pool{_axes}d")(partial(_adaptive_max_pool, _axes))
lowers("max_pool1d")(partial(_max_pool, 1))
