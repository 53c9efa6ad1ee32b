"""The dialect's types, and how its literals are spelled."""

import enum
import math
import re
from typing import NamedTuple

Number = bool | int | float
Shape = tuple[int, ...]


class Element(enum.StrEnum):
    F32 = "f32"
    F64 = "f64"
    F16 = "f16"
    BF16 = "bf16"
    BOOL = "i1"
    I8 = "i8"
    I16 = "i16"
    I32 = "i32"
    I64 = "i64"

    @property
    def is_float(self) -> bool:
        return self in _FRACTION_BITS

    @property
    def bits(self) -> int:
        return int(self.lstrip("bfi"))

    def literal(self, number: Number) -> str:
        if self is Element.BOOL:
            return "true" if number else "false"
        if not self.is_float:
            half = 1 << (self.bits - 1)
            return str((int(number) + half) % (2 * half) - half)
        if math.isfinite(number):
            return re.sub(r"^(-?\d+)e", r"\1.0e", repr(float(number)))
        # Infinities and NaN can only be written as bits.
        sign, fraction = 1 << (self.bits - 1), 1 << _FRACTION_BITS[self]
        bits = sign - fraction
        if math.isnan(number):
            bits |= fraction >> 1
        elif number < 0:
            bits |= sign
        return f"0x{bits:X}"


_FRACTION_BITS = {Element.F32: 23, Element.F64: 52, Element.F16: 10, Element.BF16: 7}


class Type(NamedTuple):
    shape: Shape
    element: Element

    def __str__(self) -> str:
        return f"tensor<{''.join(f'{extent}x' for extent in self.shape)}{self.element}>"


def broadcast_shapes(*shapes: Shape) -> Shape:
    rank = max(map(len, shapes))
    columns = zip(*((1,) * (rank - len(shape)) + shape for shape in shapes), strict=True)
    return tuple(0 if 0 in column else max(column) for column in columns)


def with_extent(shape: Shape, axis: int, extent: int) -> Shape:
    return (*shape[:axis], extent, *shape[axis + 1 :])


def string_literal(text: str) -> str:
    encoded = text.encode(errors="replace")
    escaped = re.sub(rb'[^ -~]|["\\]', lambda match: b"\\%02X" % match[0][0], encoded)
    return f'"{escaped.decode()}"'
