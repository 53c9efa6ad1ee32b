"""Activation functions.

Where one is chosen piece by piece, each piece is given only inputs that keep it finite: a gradient
of 0 times infinity would be NaN.
"""

from stepc.ir import Number, Value, ops
from stepc.torch.lowerings.arithmetic import scaled
from stepc.torch.lowerings.registry import Op, as_vector, axis_of, lowers


@lowers("relu")
def relu(op: Op, x: Value) -> Value:
    return x.apply("relu") if x.element.is_float else x.apply("max", 0)


@lowers("sigmoid")
def sigmoid(op: Op, x: Value) -> Value:
    return op.convert(x).apply("sigmoid")


@lowers("silu")
def silu(op: Op, x: Value) -> Value:
    return x.apply("silu")


@lowers("gelu")
def gelu(op: Op, x: Value, approximate: str) -> Value:
    return x.apply("gelu tanh" if approximate == "tanh" else "gelu")


@lowers("softmax")
def softmax(op: Op, x: Value, dim: int) -> Value:
    return ops.reshape(ops.along("softmax", as_vector(op.convert(x)), axis_of(x, dim)), x.shape)


@lowers("log_softmax")
def log_softmax(op: Op, x: Value, dim: int) -> Value:
    return ops.reshape(ops.along("log_softmax", as_vector(op.convert(x)), axis_of(x, dim)), x.shape)


@lowers("leaky_relu", "_prelu_kernel")
def leaky_relu(op: Op, x: Value, slope: Value | Number) -> Value:
    return ops.select(x > 0, x, x * slope)


@lowers("elu")
def elu(op: Op, x: Value, alpha: Number, scale: Number, input_scale: Number) -> Value:
    x = op.promote(x)
    negative = scaled(ops.select(x > 0, 0, x), input_scale).apply("expm1")
    return ops.select(x > 0, scaled(x, scale), scaled(negative, alpha * scale))


@lowers("celu")
def celu(op: Op, x: Value, alpha: Number) -> Value:
    return elu(op, x, alpha, 1, 1 / alpha)


@lowers("softplus")
def softplus(op: Op, x: Value, beta: Number, threshold: Number) -> Value:
    x = op.promote(x)
    steep = scaled(x, beta)
    is_linear = steep > threshold
    curved = ops.select(is_linear, 0, steep).apply("exp").apply("log1p")
    return ops.select(is_linear, x, scaled(curved, 1 / beta))


@lowers("log_sigmoid")
def log_sigmoid(op: Op, x: Value) -> Value:
    """At 0, `min` passes half the gradient and `abs` none, which adds up to the right value."""
    x = op.promote(x)
    return x.apply("min", 0) - (-x.apply("abs")).apply("exp").apply("log1p")


@lowers("mish")
def mish(op: Op, x: Value) -> Value:
    return op.promote(x) * softplus(op, x, 1, 20).apply("tanh")


@lowers("hardtanh")
def hardtanh(op: Op, x: Value, low: Number, high: Number) -> Value:
    return ops.select(x <= low, low, ops.select(x >= high, high, x))


@lowers("hardsigmoid")
def hardsigmoid(op: Op, x: Value) -> Value:
    return hardtanh(op, op.promote(x) + 3, 0, 6) / 6


@lowers("hardswish")
def hardswish(op: Op, x: Value) -> Value:
    return op.promote(x) * hardsigmoid(op, x)


@lowers("threshold")
def threshold(op: Op, x: Value, limit: Number, value: Number) -> Value:
    return ops.select(x <= limit, value, x)


@lowers("hardshrink")
def hardshrink(op: Op, x: Value, limit: Number) -> Value:
    return ops.select(x.apply("abs") <= limit, 0, x)


@lowers("softshrink")
def softshrink(op: Op, x: Value, limit: Number) -> Value:
    return ops.select(x.apply("abs") <= limit, 0, ops.select(x > 0, x - limit, x + limit))


@lowers("glu")
def glu(op: Op, x: Value, dim: int) -> Value:
    value, gate = ops.split(x, axis_of(x, dim), [op.shape[dim]] * 2)
    return value * gate.apply("sigmoid")
