"""Elementwise arithmetic."""

import functools
import math
from collections.abc import Callable

import torch

from stepc.ir import Element, Number, Operand, Value, ops
from stepc.torch.lowerings.registry import Op, Unsupported, lowers


def _primitive(name: str, boolean_name: str | None = None) -> Callable[..., Value]:
    def lower(op: Op, first: Operand, *rest: Operand) -> Value:
        chosen = boolean_name if boolean_name and op.element is Element.BOOL else name
        return op.promote(first).apply(chosen, *map(op.promote, rest))

    return lower


for _name in "neg abs sqrt rsqrt exp expm1 log log1p tanh erf sin cos".split():  # noqa: SIM905
    lowers(_name)(_primitive(_name))
lowers("mul")(_primitive("mul", "and"))
lowers("maximum")(_primitive("max", "or"))
lowers("minimum")(_primitive("min", "and"))
lowers("fmod")(_primitive("rem"))


def scaled(x: Value, factor: Number) -> Value:
    return x if factor == 1 else x * factor


@lowers("add")
def add(op: Op, x: Operand, y: Operand, alpha: Number = 1) -> Value:
    if op.element is Element.BOOL:
        return op.promote(x) | (op.promote(y) if alpha else False)
    return op.promote(x) + scaled(op.promote(y), alpha)


@lowers("sub")
def sub(op: Op, x: Operand, y: Operand, alpha: Number = 1) -> Value:
    return op.promote(x) - scaled(op.promote(y), alpha)


@lowers("rsub")
def rsub(op: Op, x: Operand, y: Operand, alpha: Number = 1) -> Value:
    return sub(op, y, x, alpha)


def _signs_differ(rest: Value, divisor: Value) -> Value:
    return rest.compare("ne", 0) & (rest < 0).compare("ne", divisor < 0)


@lowers("remainder")
def remainder(op: Op, x: Operand, y: Operand) -> Value:
    x, y = op.promote(x), op.promote(y)
    rest = x.apply("rem", y)
    return ops.select(_signs_differ(rest, y), rest + y, rest)


@lowers("floor_divide")
def floor_divide(op: Op, x: Operand, y: Operand) -> Value:
    x, y = op.promote(x), op.promote(y)
    rest = x.apply("rem", y)
    quotient = x / y
    if x.element.is_float:  # Flooring the rounded quotient can be off by one.
        quotient = ops.select(y.compare("eq", 0), quotient, ((x - rest) / y).apply("round"))
    lower = _signs_differ(rest, y) & y.compare("ne", 0)
    return ops.stop_gradient(ops.select(lower, quotient - 1, quotient))


@lowers("div")
def div(op: Op, x: Operand, y: Operand, rounding_mode: str | None = None) -> Value:
    if rounding_mode == "floor":
        return floor_divide(op, x, y)
    quotient = op.promote(x) / op.promote(y)
    return trunc(op, quotient) if rounding_mode else quotient


@lowers("reciprocal")
def reciprocal(op: Op, x: Value) -> Value:
    return 1 / op.promote(x)


@lowers("pow")
def power(op: Op, base: Operand, exponent: Operand) -> Value:
    base = op.promote(base)
    if op.element.is_float:
        return base.apply("pow", op.promote(exponent))
    if isinstance(exponent, Value):
        raise Unsupported("of integers with a tensor exponent")
    result = base.like(1)
    for bit in f"{int(exponent):b}":
        result = result * result * base if bit == "1" else result * result
    return result


@lowers("floor")
def floor(op: Op, x: Value) -> Value:
    return x.apply("floor") if x.element.is_float else x


@lowers("ceil")
def ceil(op: Op, x: Value) -> Value:
    return -floor(op, -x)


@lowers("trunc")
def trunc(op: Op, x: Value) -> Value:
    return ops.select(x < 0, ceil(op, x), floor(op, x)) if x.element.is_float else x


@lowers("round.default")
def round_to_even(op: Op, x: Value) -> Value:
    return x.apply("round") if x.element.is_float else x


@lowers("sign")
def sign(op: Op, x: Value) -> Value:
    return x if x.element is Element.BOOL else op.convert(x > 0) - op.convert(x < 0)


@lowers("log2")
def log2(op: Op, x: Value) -> Value:
    return op.promote(x).apply("log") / math.log(2)


@lowers("log10")
def log10(op: Op, x: Value) -> Value:
    return op.promote(x).apply("log") / math.log(10)


@lowers("xlogy")
def xlogy(op: Op, x: Operand, y: Operand) -> Value:
    x, y = op.promote(x), op.promote(y)
    vanishes = x.compare("eq", 0) & ((y <= 0) | y.compare("eq", math.inf))
    return x * ops.select(vanishes, 1, y).apply("log")


def clamp(op: Op, x: Value, low: Operand | None, high: Operand | None) -> Value:
    """At a bound the whole gradient goes to `x`, where `max` and `min` would halve it."""
    x = op.promote(x)
    if low is not None:
        low = op.promote(low)
        x = ops.select(x >= low, x, x.apply("max", low))
    if high is not None:
        high = op.promote(high)
        x = ops.select(x <= high, x, x.apply("min", high))
    return x


@functools.cache
def _bounds_pass_gradients() -> bool:
    """They do in PyTorch 2.13, and not in 2.16."""
    with torch.inference_mode(False), torch.enable_grad():
        x = torch.zeros((), device="cpu", requires_grad=True)
        return bool(torch.autograd.grad(x.clamp(min=0), x)[0])


@lowers("clamp")
def clamp_as_installed(op: Op, x: Value, low: Operand | None, high: Operand | None) -> Value:
    """In newer PyTorch a tie with a number gives no gradient, and one with a tensor halves it."""
    if _bounds_pass_gradients():
        result = clamp(op, x, low, high)
        if isinstance(low, Value) and low.has_gradient and high is not None:
            # Below two equal bounds, PyTorch gives the gradient to neither.
            low, high = op.promote(low), op.promote(high)
            is_lost = (op.promote(x) < low) & low.compare("eq", high)
            return ops.select(is_lost, ops.stop_gradient(result), result)
        return result
    result = op.promote(x)
    for name, given in (("max", low), ("min", high)):
        if given is not None:
            bound = op.promote(given)
            result = result.apply(name, bound)
            if not isinstance(given, Value):
                result = ops.select(result.compare("eq", bound), bound, result)
    if isinstance(low, Value) and isinstance(high, Value):
        are_equal = op.promote(low).compare("eq", op.promote(high))
        return ops.select(are_equal, clamp(op, x, low, high), result)
    return result


@lowers("clamp_min")
def clamp_min(op: Op, x: Value, low: Operand) -> Value:
    return clamp_as_installed(op, x, low, None)


@lowers("clamp_max")
def clamp_max(op: Op, x: Value, high: Operand) -> Value:
    return clamp_as_installed(op, x, None, high)


@lowers("lerp")
def lerp(op: Op, start: Value, end: Value, weight: Operand) -> Value:
    start, end, weight = op.promote(start), op.promote(end), op.promote(weight)
    span = end - start
    return ops.select(weight.apply("abs") < 0.5, start + weight * span, end - span * (1 - weight))


@lowers("addcmul")
def addcmul(op: Op, x: Value, first: Value, second: Value, value: Number) -> Value:
    return op.promote(x) + scaled(op.promote(first), value) * op.promote(second)


@lowers("addcdiv")
def addcdiv(op: Op, x: Value, first: Value, second: Value, value: Number) -> Value:
    return op.promote(x) + scaled(op.promote(first), value) / op.promote(second)
