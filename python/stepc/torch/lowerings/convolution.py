"""Convolutions, and the padding modes that come before them."""

from collections.abc import Callable, Sequence

from stepc.ir import Value, images, ops
from stepc.torch.lowerings.registry import Op, Unsupported, lowers


def per_axis(numbers: Sequence[int] | int, axes: int) -> list[int]:
    """PyTorch lets one number stand for those of all the spatial axes."""
    numbers = [numbers] if isinstance(numbers, int) else list(numbers)
    return numbers * axes if len(numbers) == 1 else numbers


def refuse_empty(*tensors: Value) -> None:
    if not all(tensor.size for tensor in tensors):
        raise Unsupported("of an empty tensor")


def refuse_integers(x: Value) -> None:
    if not x.element.is_float:
        raise Unsupported("of integers")


@lowers("convolution")
def convolution(
    op: Op,
    x: Value,
    weight: Value,
    bias: Value | None,
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    transposed: bool,
    output_padding: Sequence[int],
    groups: int,
) -> Value:
    refuse_integers(x)
    refuse_empty(x, weight)
    strides, before, dilations, extra = (
        per_axis(numbers, x.rank - 2) for numbers in (stride, padding, dilation, output_padding)
    )
    after = [amount - more for amount, more in zip(before, extra, strict=True)]
    placement = images.Placement(strides, before, after if transposed else before, dilations)
    name = "transposed_convolution" if transposed else "convolution"
    return images.convolve(name, x, weight, bias, placement, groups, op.shape)


def _pad_with_own(
    x: Value, amounts: Sequence[int], border: Callable[[Value, int, int, bool], Value]
) -> Value:
    """`border(x, axis, width, is_before)` gives a side's padding. A negative amount trims."""
    for back, (before, after) in enumerate(zip(amounts[::2], amounts[1::2], strict=True)):
        axis = x.rank - 1 - back
        extent = x.shape[axis] + before + after
        front = [border(x, axis, before, True)] if before > 0 else []
        rear = [border(x, axis, after, False)] if after > 0 else []
        x = ops.slice_axis(ops.concat([*front, x, *rear], axis), axis, max(-before, 0), extent)
    return x


@lowers("reflection_pad1d", "reflection_pad2d", "reflection_pad3d")
def reflection_pad(op: Op, x: Value, amounts: Sequence[int]) -> Value:
    def border(x: Value, axis: int, width: int, is_before: bool) -> Value:
        part = ops.slice_axis(x, axis, 1 if is_before else x.shape[axis] - 1 - width, width)
        return part if width == 1 else ops.reverse(part, axis)

    return _pad_with_own(x, amounts, border)


@lowers("replication_pad1d", "replication_pad2d", "replication_pad3d")
def replication_pad(op: Op, x: Value, amounts: Sequence[int]) -> Value:
    def border(x: Value, axis: int, width: int, is_before: bool) -> Value:
        edge = ops.slice_axis(x, axis, 0 if is_before else x.shape[axis] - 1, 1)
        return ops.broadcast(edge, (*x.shape[:axis], width, *x.shape[axis + 1 :]))

    return _pad_with_own(x, amounts, border)


@lowers("_pad_circular")
def circular_pad(op: Op, x: Value, amounts: Sequence[int]) -> Value:
    def border(x: Value, axis: int, width: int, is_before: bool) -> Value:
        return ops.slice_axis(x, axis, x.shape[axis] - width if is_before else 0, width)

    if min(amounts) < 0:
        raise Unsupported("in circular mode with a negative amount")
    return _pad_with_own(x, amounts, border)
