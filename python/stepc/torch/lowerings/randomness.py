"""Random ops. They follow PyTorch's distributions, not its streams of numbers."""

import math

from stepc.ir import Element, Operand, Value, ops
from stepc.torch.lowerings.registry import Op, Unsupported, lowers


def _uniform(op: Op) -> Value:
    return ops.random_uniform(op.new_random_key(), op.shape)


@lowers("dropout")
def dropout(op: Op, x: Value, probability: float, train: bool) -> Value:
    if not (train and probability):
        return x
    return x * 0 if probability == 1 else ops.dropout(x, probability, op.new_random_key())


@lowers("feature_dropout")
def feature_dropout(op: Op, x: Value, probability: float, train: bool) -> Value:
    channels = x.shape[:2] + (1,) * (x.rank - 2)
    return x * dropout(op, ops.broadcast(x.like(1), channels), probability, train)


@lowers("rand", "rand_like")
def rand(op: Op, model: object) -> Value:
    values = _uniform(op)
    if op.element in (Element.F16, Element.BF16):  # Rounding to nearest could give 1.
        steps = 2048 if op.element is Element.F16 else 256
        values = (values * steps).apply("floor") / steps
    return values


@lowers("uniform")
def uniform(op: Op, x: Value, low: float, high: float) -> Value:
    return op.promote(_uniform(op)) * (high - low) + low


@lowers("randn", "randn_like")
def randn(op: Op, model: object) -> Value:
    """The Box-Muller transform."""
    radius = ((1 - _uniform(op)).apply("log") * -2).apply("sqrt")
    return radius * (_uniform(op) * math.tau).apply("cos")


@lowers("normal.default")
def normal(op: Op, x: Value, mean: float, deviation: float) -> Value:
    return op.promote(randn(op, x)) * deviation + mean


@lowers("exponential")
def exponential(op: Op, x: Value, rate: float) -> Value:
    """Never 0, since Gumbel noise is its logarithm."""
    return (-_uniform(op).apply("max", 2.0**-25)).apply("log1p") / -rate


def _integers(op: Op, low: int, high: int) -> Value:
    """Two draws make 48 bits, so that the remainder is as good as uniform."""
    if high - low > 1 << 32:
        raise Unsupported("with more than 2^32 values")
    upper, lower = (ops.cast(_uniform(op) * (1 << 24), Element.I64) for _ in range(2))
    return (upper * (1 << 24) + lower).apply("rem", high - low) + low


@lowers("randint.default")
def randint(op: Op, high: int, shape: object) -> Value:
    return _integers(op, 0, high)


@lowers("randint.low")
def randint_from(op: Op, low: int, high: int, shape: object) -> Value:
    return _integers(op, low, high)


@lowers("randint_like.default", "randint_like.low_dtype")
def randint_like(op: Op, x: Value, *bounds: int) -> Value:
    return _integers(op, *(0, *bounds)[-2:])


@lowers("rrelu")
def rrelu(op: Op, x: Value, low: float, high: float, train: bool) -> Value:
    slope = op.convert(uniform(op, x, low, high) if train else (low + high) / 2)
    return ops.select(x > 0, x, x * slope)


@lowers("bernoulli")
def bernoulli(op: Op, x: Value, p: Operand | None = None) -> Value:
    return _uniform(op) < op.convert(x if p is None else p, Element.F32)
