"""One function for each op of the dialect that an importer needs. Axes are never negative."""

from collections.abc import Sequence
from dataclasses import replace

from stepc.ir.builder import Builder, Operand, Value, names
from stepc.ir.types import Element, Shape, Type, broadcast_shapes, with_extent


def _op(text: str, operands: Sequence[Value | None], shape: Shape) -> Value:
    """An op whose result has its first operand's element type."""
    present = [operand for operand in operands if operand is not None]
    return present[0].builder.op(text, present, Type(shape, present[0].element))


def _same_type(text: str, x: Value) -> Value:
    return x.builder.op(text, [x], x.type, str(x.type))


def _clause(keyword: str, value: object) -> str:
    return "" if value is None else f" {keyword} {value}"


def _number(number: float) -> str:
    return Element.F64.literal(number)


def dense(builder: Builder, data: bytes, type: Type) -> Value:
    """A constant from its row-major bytes."""
    if type.element is Element.BOOL:  # MLIR would read packed bits.
        return cast(dense(builder, data, Type(type.shape, Element.I8)), Element.BOOL)
    return builder.op(f'constant dense<"0x{data.hex().upper()}">', [], type, str(type))


def iota(builder: Builder, shape: Shape) -> Value:
    type = Type(shape, Element.I64)
    return builder.op("iota", [], type, str(type))


def cast(x: Value, element: Element) -> Value:
    return x if x.element is element else x.builder.op(f"cast {x}", [x], Type(x.shape, element))


def keep_f32(x: Value, keep: bool) -> Value:
    """Tells mixed precision that f32 is asked for from here on, or no longer."""
    if x.element is not Element.F32:
        return x
    return x.builder.op(f"cast {x} {{keep_f32 = {str(keep).lower()}}}", [x], x.type)


def select(condition: Value, if_true: Operand, if_false: Operand) -> Value:
    """At least one of the choices is a value."""
    model = if_true if isinstance(if_true, Value) else if_false
    assert isinstance(model, Value)
    operands = [condition, model.like(if_true), model.like(if_false)]
    shape = broadcast_shapes(*(operand.shape for operand in operands))
    return model.builder.op(f"select {names(operands)}", operands, Type(shape, model.element))


def stop_gradient(x: Value) -> Value:
    if not x.has_gradient:
        return x
    return replace(_same_type(f"stop_gradient {x}", x), has_gradient=False)


def reshape(x: Value, shape: Sequence[int]) -> Value:
    return x if x.shape == tuple(shape) else _op(f"reshape {x}", [x], tuple(shape))


def broadcast(x: Value, shape: Sequence[int]) -> Value:
    return x if x.shape == tuple(shape) else _op(f"broadcast {x}", [x], tuple(shape))


def transpose(x: Value, order: Sequence[int]) -> Value:
    if list(order) == sorted(order):
        return x
    return _op(f"transpose {x} {list(order)}", [x], tuple(x.shape[axis] for axis in order))


def _positions(axis: int, start: int, step: int) -> str:
    return f"axis {axis} start {start}{_clause('step', step if step != 1 else None)}"


def slice_axis(x: Value, axis: int, start: int, count: int, step: int = 1) -> Value:
    if count == x.shape[axis]:
        return x
    positions = _positions(axis, start if count else 0, step if count > 1 else 1)
    return _op(f"slice {x} {positions}", [x], with_extent(x.shape, axis, count))


def pad(x: Value, padding: Operand, axis: int, start: int, extent: int) -> Value:
    if extent == x.shape[axis]:
        return x
    padding = x.like(padding)
    text = f"pad {x} with {padding} {_positions(axis, start, 1)}"
    return _op(text, [x, padding], with_extent(x.shape, axis, extent))


def concat(parts: Sequence[Value], axis: int) -> Value:
    if len(parts) == 1:
        return parts[0]
    shape = with_extent(parts[0].shape, axis, sum(part.shape[axis] for part in parts))
    return _op(f"concat {names(parts)} axis {axis}", parts, shape)


def split(x: Value, axis: int, extents: Sequence[int]) -> list[Value]:
    if len(extents) < 2:
        return [x] * len(extents)
    types = [Type(with_extent(x.shape, axis, extent), x.element) for extent in extents]
    return x.builder.ops(f"split {x} axis {axis}", [x], types)


def reverse(x: Value, axis: int) -> Value:
    return _op(f"reverse {x} axis {axis}", [x], x.shape)


def reduce(kind: str, x: Value, axes: Sequence[int] | None = None, keep: bool = False) -> Value:
    """The sum, mean, prod, max or min along the axes, or along all."""
    axes = sorted(range(x.rank) if axes is None else axes)
    if not axes:
        return x
    shape = [1 if i in axes else n for i, n in enumerate(x.shape) if keep or i not in axes]
    return _op(f"reduce_{kind} {x} {axes}", [x], tuple(shape))


def along(op: str, x: Value, axis: int) -> Value:
    """softmax, log_softmax or cumsum."""
    return _same_type(f"{op} {x} axis {axis}", x)


def topk(x: Value, axis: int, count: int, smallest: bool = False) -> list[Value]:
    shape = with_extent(x.shape, axis, count)
    text = f"topk {x} axis {axis}{' smallest' * smallest}"
    return x.builder.ops(text, [x], [Type(shape, x.element), Type(shape, Element.I64)])


def gather(x: Value, indices: Value, axis: int) -> Value:
    shape = broadcast_shapes(with_extent(x.shape, axis, 1), indices.shape)
    return _op(f"gather {x}[{indices}] axis {axis}", [x, indices], shape)


def scatter(mode: str, x: Value, indices: Value, updates: Value, axis: int) -> Value:
    text = f"scatter {mode} {x}[{indices}], {updates} axis {axis}"
    return _op(text, [x, indices, updates], x.shape)


def embedding(table: Value, tokens: Value, padding_index: int | None) -> Value:
    text = f"embedding {table}[{tokens}]{_clause('padding_index', padding_index)}"
    return _op(text, [table, tokens], tokens.shape + table.shape[1:])


def cross_entropy(logits: Value, labels: Value, ignore_index: int) -> Value:
    text = f"cross_entropy {logits}, {labels} ignore_index {ignore_index}"
    return _op(text, [logits, labels], labels.shape)


def matmul(lhs: Value, rhs: Value, addend: Value | None = None) -> Value:
    shape = (*broadcast_shapes(lhs.shape[:-2], rhs.shape[:-2]), lhs.shape[-2], rhs.shape[-1])
    return _op(f"matmul {lhs}, {rhs}{_clause('plus', addend)}", [lhs, rhs, addend], shape)


def linear(x: Value, weight: Value, bias: Value | None) -> Value:
    operands = [x, weight] if bias is None else [x, weight, bias]
    return _op(f"linear {names(operands)}", operands, (*x.shape[:-1], weight.shape[0]))


def normalize(op: str, x: Value, scale: Value | None, bias: Value | None, epsilon: float) -> Value:
    """layer_norm, batch_norm, or rms_norm, which has no bias."""
    text = f"{op} {x}{_clause('scale', scale)}{_clause('bias', bias)} epsilon {_number(epsilon)}"
    return _op(text, [x, scale, bias], x.shape)


def attention(
    query: Value,
    key: Value,
    value: Value,
    scale: float,
    causal: bool,
    mask: Value | None,
    dropout: float,
    random_key: Value | None,
) -> Value:
    text = f"attention {query}, {key}, {value} scale {_number(scale)}{' causal' * causal}"
    text += _clause("mask", mask)
    if random_key is not None:
        text += f" dropout {_number(dropout)} key {random_key}"
    return _op(text, [query, key, value, mask, random_key], (*query.shape[:-1], value.shape[-1]))


def random_key(seed: Value, id: int) -> Value:
    return _op(f"random_key {seed} id {id}", [seed], ())


def random_uniform(key: Value, shape: Shape) -> Value:
    return key.builder.op(f"random_uniform {key}", [key], Type(shape, Element.F32))


def dropout(x: Value, probability: float, key: Value) -> Value:
    return _op(f"dropout {x} probability {_number(probability)} key {key}", [x, key], x.shape)


def next_stage(x: Value) -> Value:
    return _same_type(f"next_stage {x}", x)


def batched(x: Value, axis: int, mixed: bool = False) -> Value:
    return _same_type(f"batched {x} axis {axis}{' mixed' if mixed else ''}", x)
