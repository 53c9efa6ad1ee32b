"""Matrix products, normalisation and attention."""

import math
from collections.abc import Sequence

import torch

from stepc.ir import Element, Number, Shape, Value, ops
from stepc.ir.types import broadcast_shapes
from stepc.torch.lowerings.arithmetic import scaled
from stepc.torch.lowerings.registry import Op, axis_of, lowers


@lowers("matmul", "mm", "bmm", "mv", "dot")
def matmul(op: Op, lhs: Value, rhs: Value) -> Value:
    lhs = ops.reshape(lhs, (1, lhs.size)) if lhs.rank == 1 else lhs
    rhs = ops.reshape(rhs, (rhs.size, 1)) if rhs.rank == 1 else rhs
    return ops.reshape(ops.matmul(op.convert(lhs), op.convert(rhs)), op.shape)


@lowers("addmm", "baddbmm")
def addmm(op: Op, addend: Value, lhs: Value, rhs: Value, beta: Number, alpha: Number) -> Value:
    """With a `beta` of 0 the addend is not read, even if it is NaN."""
    addend, lhs, rhs = map(op.convert, (addend, lhs, rhs))
    if alpha == 1:
        return ops.matmul(lhs, rhs, scaled(addend, beta) if beta else None)
    product = ops.matmul(lhs, rhs) * alpha
    return product + scaled(addend, beta) if beta else product


@lowers("linear")
def linear(op: Op, x: Value, weight: Value, bias: Value | None) -> Value:
    if weight.rank == 2 and x.element.is_float and (bias is None or bias.shape == op.shape[-1:]):
        return ops.linear(x, weight, bias)
    product = matmul(op, x, ops.transpose(weight, range(weight.rank)[::-1]))
    return product if bias is None else product + bias


def _normalize(
    name: str, x: Value, shape: Sequence[int], scale: Value | None, bias: Value | None, eps: float
) -> Value:
    """The dialect normalises one axis, in one element type."""
    width = math.prod(shape)
    element = x.element if scale is None or scale.element is x.element else Element.F32
    element = Element.F64 if x.element is Element.F64 else element
    rows = ops.reshape(ops.cast(x, element), (*x.shape[: x.rank - len(shape)], width))
    scale, bias = (v and ops.reshape(ops.cast(v, element), [width]) for v in (scale, bias))
    return ops.reshape(ops.normalize(name, rows, scale, bias, eps), x.shape)


@lowers("layer_norm")
def layer_norm(
    op: Op,
    x: Value,
    shape: Sequence[int],
    scale: Value | None,
    bias: Value | None,
    eps: float,
    cudnn_enable: bool,
) -> Value:
    return _normalize("layer_norm", x, shape, scale, bias, eps)


@lowers("rms_norm")
def rms_norm(
    op: Op, x: Value, shape: Sequence[int], scale: Value | None, eps: float | None
) -> Value:
    if eps is None:
        eps = torch.finfo(torch.float64 if x.element is Element.F64 else torch.float32).eps
    return _normalize("rms_norm", x, shape, scale, None, eps)


@lowers("group_norm")
def group_norm(
    op: Op,
    x: Value,
    groups: int,
    scale: Value | None,
    bias: Value | None,
    eps: float,
    cudnn_enable: bool,
) -> Value:
    rows = ops.reshape(op.promote(x), (x.shape[0], groups, math.prod(x.shape[1:]) // groups))
    y = ops.reshape(ops.normalize("layer_norm", rows, None, None, eps), x.shape)
    channels = (x.shape[1],) + (1,) * (x.rank - 2)
    y = y if scale is None else y * ops.reshape(op.promote(scale), channels)
    return y if bias is None else y + ops.reshape(op.promote(bias), channels)


@lowers("_weight_norm")
def weight_norm(op: Op, direction: Value, length: Value, dim: int) -> Value:
    """A `dim` of -1 stands for the whole tensor."""
    direction = op.promote(direction)
    axes = [axis for axis in range(direction.rank) if dim == -1 or axis != axis_of(direction, dim)]
    norm = ops.reduce("sum", direction * direction, axes, keep=True).apply("sqrt")
    return direction * (op.promote(length) / norm)


def _repeat_heads(x: Value, heads: int) -> Value:
    *batch, groups, length, width = x.shape
    if groups == heads:
        return x
    x = ops.reshape(x, (*batch, groups, 1, length, width))
    x = ops.broadcast(x, (*batch, groups, heads // groups, length, width))
    return ops.reshape(x, (*batch, heads, length, width))


@lowers("scaled_dot_product_attention")
def attention(
    op: Op,
    query: Value,
    key: Value,
    value: Value,
    mask: Value | None,
    dropout: float,
    causal: bool,
    scale: float | None,
    enable_gqa: bool,
) -> Value:
    if enable_gqa:
        key, value = (_repeat_heads(x, query.shape[-3]) for x in (key, value))
    batch: Shape = broadcast_shapes(*(x.shape[:-2] for x in (query, key, value)))
    query, key, value = (ops.broadcast(x, batch + x.shape[-2:]) for x in (query, key, value))
    if mask is not None and mask.element.is_float:
        mask = op.convert(mask)
    if scale is None:
        scale = 1 / math.sqrt(query.shape[-1])
    random_key = op.new_random_key() if dropout else None
    return ops.attention(query, key, value, scale, causal, mask, dropout, random_key)
