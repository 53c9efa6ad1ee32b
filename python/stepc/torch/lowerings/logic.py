"""Comparisons, boolean and bitwise ops, and choices."""

import math
from collections.abc import Callable

import torch

from stepc.ir import Element, Operand, Value, ops
from stepc.torch.dtypes import element_of
from stepc.torch.lowerings.registry import Op, lowers


def _comparison(name: str) -> Callable[..., Value]:
    def lower(op: Op, x: Value, y: Operand) -> Value:
        common = element_of(torch.result_type(*op.arguments))
        return op.convert(x, common).compare(name, op.convert(y, common))

    return lower


def _bitwise(name: str, element: Element | None) -> Callable[..., Value]:
    def lower(op: Op, *operands: Operand) -> Value:
        first, *rest = (op.convert(operand, element) for operand in operands)
        return first.apply(name, *rest)

    return lower


for _name in ("eq", "ne", "lt", "le", "gt", "ge"):
    lowers(_name)(_comparison(_name))
for _name in ("and", "or", "xor", "not"):
    lowers(f"bitwise_{_name}")(_bitwise(_name, None))
    lowers(f"logical_{_name}")(_bitwise(_name, Element.BOOL))


@lowers("isnan")
def isnan(op: Op, x: Value) -> Value:
    return x.compare("ne", x)


@lowers("isinf")
def isinf(op: Op, x: Value) -> Value:
    return x.apply("abs").compare("eq", math.inf) if x.element.is_float else op.convert(False)


@lowers("where.self")
def where(op: Op, condition: Value, if_true: Value, if_false: Value) -> Value:
    return ops.select(ops.cast(condition, Element.BOOL), op.convert(if_true), op.convert(if_false))


@lowers("masked_fill")
def masked_fill(op: Op, x: Value, mask: Value, value: Operand) -> Value:
    return ops.select(mask, op.convert(value), x)


@lowers("nan_to_num")
def nan_to_num(
    op: Op, x: Value, nan: float | None, highest: float | None, lowest: float | None
) -> Value:
    if not x.element.is_float:
        return x
    limit = torch.finfo(op.results[0].dtype).max
    x = ops.select(x.compare("eq", math.inf), limit if highest is None else highest, x)
    x = ops.select(x.compare("eq", -math.inf), -limit if lowest is None else lowest, x)
    return ops.select(isnan(op, x), nan or 0, x)


def _diagonals(op: Op) -> Value:
    """The number of each element's diagonal."""
    rows, columns = op.shape[-2:]
    return ops.iota(op.builder, (columns,)) - ops.iota(op.builder, (rows, 1))


@lowers("triu")
def triu(op: Op, x: Value, diagonal: int) -> Value:
    return ops.select(_diagonals(op) >= diagonal, x, 0)


@lowers("tril")
def tril(op: Op, x: Value, diagonal: int) -> Value:
    return ops.select(_diagonals(op) <= diagonal, x, 0)
