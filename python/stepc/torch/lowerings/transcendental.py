"""Functions that the dialect lacks, by way of those that it has."""

import math

from stepc.ir import Operand, Value, ops
from stepc.torch.lowerings.registry import Op, lowers


@lowers("tan")
def tan(op: Op, x: Value) -> Value:
    x = op.promote(x)
    return x.apply("sin") / x.apply("cos")


@lowers("atan2")
def atan2(op: Op, y: Operand, x: Operand) -> Value:
    """As in PyTorch, the gradient at the origin is 0."""
    y, x = op.promote(y), op.promote(x)
    is_origin = y.compare("eq", 0) & x.compare("eq", 0)
    y, x = (ops.select(is_origin, ops.stop_gradient(each), each) for each in (y, x))
    return y.apply("atan2", x)


@lowers("atan")
def atan(op: Op, x: Value) -> Value:
    return op.promote(x).apply("atan2", 1)


def _other_leg(op: Op, x: Value) -> Value:
    return ((1 - op.promote(x)) * (op.promote(x) + 1)).apply("sqrt")


@lowers("asin")
def asin(op: Op, x: Value) -> Value:
    return atan2(op, x, _other_leg(op, x))


@lowers("acos")
def acos(op: Op, x: Value) -> Value:
    return atan2(op, _other_leg(op, x), x)


@lowers("sinh")
def sinh(op: Op, x: Value) -> Value:
    x = op.promote(x)
    return (x.apply("expm1") - (-x).apply("expm1")) * 0.5


@lowers("cosh")
def cosh(op: Op, x: Value) -> Value:
    x = op.promote(x)
    return (x.apply("exp") + (-x).apply("exp")) * 0.5


@lowers("atanh")
def atanh(op: Op, x: Value) -> Value:
    x = op.promote(x)
    return (x.apply("log1p") - (-x).apply("log1p")) * 0.5


@lowers("exp2")
def exp2(op: Op, x: Value) -> Value:
    return op.promote(2).apply("pow", op.promote(x))


@lowers("logit")
def logit(op: Op, x: Value, eps: float | None) -> Value:
    x = op.promote(x)
    if eps is not None:
        x = ops.select(x < eps, eps, ops.select(x > 1 - eps, 1 - eps, x))
    return (x / (1 - x)).apply("log")


@lowers("logaddexp")
def logaddexp(op: Op, x: Value, y: Value) -> Value:
    """At a tie, `max` gives each half the gradient and `abs` none, which is right."""
    x, y = op.promote(x), op.promote(y)
    same_infinity = x.compare("eq", y) & x.apply("abs").compare("eq", math.inf)
    gap = ops.select(same_infinity, 0, x - y).apply("abs")
    return x.apply("max", y) + (-gap).apply("exp").apply("log1p")
