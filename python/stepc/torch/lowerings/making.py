"""Ops that make a tensor from nothing but numbers."""

from stepc.ir import Element, Number, Operand, Value, ops
from stepc.torch.lowerings.registry import Op, lowers


@lowers("zeros", "zeros_like", "new_zeros", "zero", "empty", "empty_like", "new_empty")
def zeros(op: Op, *_: object) -> Value:
    return op.convert(0)


@lowers("ones", "ones_like", "new_ones")
def ones(op: Op, *_: object) -> Value:
    return op.convert(1)


@lowers("full", "full_like", "new_full", "fill", "scalar_tensor")
def full(op: Op, *arguments: Operand) -> Value:
    return op.convert(arguments[-1])


def _progression(op: Op, start: Number, step: Number) -> Value:
    exact = isinstance(start, int) and isinstance(step, int)
    values = ops.cast(ops.iota(op.builder, op.shape), Element.I64 if exact else Element.F64)
    values = values if step == 1 else values * step
    return values if start == 0 else values + start


@lowers("arange.default")
def arange_to(op: Op, end: Number) -> Value:
    return _progression(op, 0, 1)


@lowers("arange.start", "arange.start_step")
def arange(op: Op, start: Number, end: Number, step: Number = 1) -> Value:
    return _progression(op, start, step)


@lowers("linspace.default")
def linspace(op: Op, start: Number, end: Number, steps: int) -> Value:
    return _progression(op, start, (end - start) / max(steps - 1, 1))


@lowers("eye")
def eye(op: Op, *_: int) -> Value:
    rows, columns = op.shape
    return ops.iota(op.builder, (rows, 1)).compare("eq", ops.iota(op.builder, (columns,)))
