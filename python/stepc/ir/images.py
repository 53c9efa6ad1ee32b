"""The ops of convolutional networks. An image is `[batch, channels, spatial...]`."""

from collections.abc import Sequence
from typing import NamedTuple

from stepc.ir.builder import Value, names
from stepc.ir.types import Element, Shape, Type


class Placement(NamedTuple):
    """Where windows lie. Each field has a number for each spatial axis."""

    strides: Sequence[int]
    before: Sequence[int]
    after: Sequence[int]
    dilations: Sequence[int]

    def __str__(self) -> str:
        padding = [amount for pair in zip(self.before, self.after, strict=True) for amount in pair]
        clauses = [
            ("strides", self.strides, 1),
            ("padding", padding, 0),
            ("dilations", self.dilations, 1),
        ]
        return "".join(
            f" {keyword} [{names(numbers)}]"
            for keyword, numbers, default in clauses
            if set(numbers) != {default}
        )


def convolve(
    op: str,
    x: Value,
    weight: Value,
    bias: Value | None,
    placement: Placement,
    groups: int,
    shape: Shape,
) -> Value:
    """convolution or transposed_convolution, with a result of that shape."""
    operands = [x, weight] if bias is None else [x, weight, bias]
    text = f"{op} {names(operands)}{placement}{f' groups {groups}' * (groups != 1)}"
    return x.builder.op(text, operands, Type(shape, x.element))


def max_pool(x: Value, window: Sequence[int], placement: Placement, shape: Shape) -> list[Value]:
    """The maxima and their positions."""
    text = f"max_pool {x} window [{names(window)}]{placement}"
    return x.builder.ops(text, [x], [Type(shape, x.element), Type(shape, Element.I64)])


def mean_pool(
    x: Value, window: Sequence[int], placement: Placement, count_padding: bool, shape: Shape
) -> Value:
    text = f"mean_pool {x} window [{names(window)}]{placement}{' count_padding' * count_padding}"
    return x.builder.op(text, [x], Type(shape, x.element))
