"""Ops that combine or order the elements along axes."""

import math
from collections.abc import Callable, Sequence

from stepc.ir import Element, Number, Value, ops
from stepc.ir.types import broadcast_shapes
from stepc.torch.lowerings.registry import Op, as_vector, axis_of, lowers

Dims = int | Sequence[int] | None


def _axes(x: Value, dims: Dims) -> list[int]:
    """An empty list means every axis."""
    dims = [dims] if isinstance(dims, int) else dims
    return [axis_of(x, dim) for dim in dims] if dims and x.rank else list(range(x.rank))


def _reduction(kind: str) -> Callable[..., Value]:
    def lower(op: Op, x: Value, dims: Dims = None, keep: bool = False) -> Value:
        return ops.reduce(kind, op.promote(x), _axes(x, dims), keep)

    return lower


def _quantifier(kind: str, if_empty: bool) -> Callable[..., Value]:
    def lower(op: Op, x: Value, dims: Dims = None, keep: bool = False) -> Value:
        if not x.size:
            return op.convert(if_empty)
        axes = [] if dims == [] else _axes(x, dims)
        return ops.reduce(kind, ops.cast(x, Element.BOOL), axes, keep)

    return lower


lowers("sum")(_reduction("sum"))
lowers("mean")(_reduction("mean"))
lowers("prod")(_reduction("prod"))
lowers("amax", "max.default")(_reduction("max"))
lowers("amin", "min.default")(_reduction("min"))
lowers("any")(_quantifier("max", False))
lowers("all")(_quantifier("min", True))


@lowers("nansum")
def nansum(op: Op, x: Value, dims: Dims, keep: bool) -> Value:
    return ops.reduce("sum", op.promote(ops.select(x.compare("ne", x), 0, x)), _axes(x, dims), keep)


def _root(x: Value, degree: Number) -> Value:
    """As in PyTorch's norms, the gradient at 0 is 0."""
    is_zero = x.compare("eq", 0)
    safe = ops.select(is_zero, 1, x)
    root = safe.apply("sqrt") if degree == 2 else safe.apply("pow", 1 / degree)
    return ops.select(is_zero, 0, root)


@lowers("var.correction")
def variance(op: Op, x: Value, dims: Dims, correction: Number | None, keepdim: bool) -> Value:
    x, axes = op.promote(x), _axes(x, dims)
    count = math.prod(op.arguments[0].shape[axis] for axis in axes)
    centred = x - ops.reduce("mean", x, axes, keep=True)
    freedom: Number = max(count - (1 if correction is None else correction), 0)
    return ops.reduce("sum", centred * centred, axes, keepdim) / freedom


@lowers("std.correction")
def deviation(op: Op, x: Value, dims: Dims, correction: Number | None, keepdim: bool) -> Value:
    return _root(variance(op, x, dims, correction, keepdim), 2)


def _with_mean(spread: Callable[..., Value]) -> Callable[..., list[Value]]:
    def lower(
        op: Op, x: Value, dims: Dims, correction: Number | None, keepdim: bool
    ) -> list[Value]:
        mean = ops.reduce("mean", op.promote(x), _axes(x, dims), keepdim)
        return [spread(op, x, dims, correction, keepdim), mean]

    return lower


lowers("var_mean.correction")(_with_mean(variance))
lowers("std_mean.correction")(_with_mean(deviation))


@lowers("linalg_vector_norm", "norm.Scalar", "norm.ScalarOpt_dim")
def norm(op: Op, x: Value, order: Number | None, dims: Dims = None, keep: bool = False) -> Value:
    x, axes = op.promote(x), _axes(x, dims)
    if order is None or order == 2:
        return _root(ops.reduce("sum", x * x, axes, keep), 2)
    if order == 0:
        return ops.reduce("sum", op.promote(x.compare("ne", 0)), axes, keep)
    if math.isinf(order):
        return ops.reduce("max" if order > 0 else "min", x.apply("abs"), axes, keep)
    if order == 1:
        return ops.reduce("sum", x.apply("abs"), axes, keep)
    is_zero = x.compare("eq", 0)
    powers = ops.select(is_zero, 1, x).apply("abs").apply("pow", order)
    powers = ops.select(is_zero, 0 if order > 0 else math.inf, powers)
    return _root(ops.reduce("sum", powers, axes, keep), order)


@lowers("cosine_similarity")
def cosine_similarity(op: Op, x: Value, y: Value, dim: int, eps: float) -> Value:
    """PyTorch raises a length to `eps` without changing its gradient."""
    shape = broadcast_shapes(x.shape, y.shape)

    def direction(vectors: Value) -> Value:
        vectors = ops.broadcast(op.promote(vectors), shape)
        length = norm(op, vectors, 2, dim, keep=True)
        return vectors / (length + ops.stop_gradient(length.apply("max", eps) - length))

    products = direction(x) * direction(y)
    return ops.reduce("sum", products, _axes(products, dim))


@lowers("logsumexp")
def logsumexp(op: Op, x: Value, dims: Dims, keep: bool) -> Value:
    x, axes = op.promote(x), _axes(x, dims)
    peak = ops.reduce("max", ops.stop_gradient(x), axes, keep=True)
    peak = ops.select(peak.apply("abs").compare("eq", math.inf), 0, peak)
    total = ops.reduce("sum", (x - peak).apply("exp"), axes, keep=True)
    return ops.reshape(total.apply("log") + peak, op.shape)


@lowers("cumsum")
def cumsum(op: Op, x: Value, dim: int) -> Value:
    return ops.along("cumsum", op.promote(x), axis_of(x, dim)) if x.rank else x


@lowers("topk")
def topk(op: Op, x: Value, count: int, dim: int, largest: bool, *_: bool) -> list[Value]:
    numbers = as_vector(ops.cast(x, Element.I8) if x.element is Element.BOOL else x)
    results = ops.topk(numbers, axis_of(x, dim), count, smallest=not largest)
    return [ops.reshape(result, op.shape) for result in results]


@lowers("sort.default", "sort.stable")
def sort(op: Op, x: Value, dim: int, descending: bool, stable: bool | None = None) -> list[Value]:
    return topk(op, x, as_vector(x).shape[dim], dim, descending)


@lowers("max.dim")
def max_along(op: Op, x: Value, dim: int, keep: bool) -> list[Value]:
    return topk(op, x, 1, dim, True)


@lowers("min.dim")
def min_along(op: Op, x: Value, dim: int, keep: bool) -> list[Value]:
    if not x.element.is_float:
        return topk(op, x, 1, dim, False)
    values, indices = topk(op, -x, 1, dim, True)  # So that NaN wins.
    return [-values, indices]


def _position(extreme: Callable[..., list[Value]]) -> Callable[..., Value]:
    def lower(op: Op, x: Value, dim: int | None, keep: bool) -> Value:
        x = ops.stop_gradient(x)
        return extreme(op, ops.reshape(x, [x.size]) if dim is None else x, dim or 0, keep)[1]

    return lower


lowers("argmax")(_position(max_along))
lowers("argmin")(_position(min_along))
