"""The ops that turn a loss into updates."""

from collections.abc import Sequence

from stepc.ir import ops
from stepc.ir.builder import Value, names
from stepc.ir.types import Element, Type


def grad(loss: Value, variables: Sequence[Value]) -> list[Value]:
    types = [variable.type for variable in variables]
    text = f"grad {loss} wrt {names(variables)}"
    return loss.builder.ops(text, [], types, names([loss.type, *types]))


def global_norm(gradients: Sequence[Value]) -> Value:
    wide = any(gradient.element is Element.F64 for gradient in gradients)
    type = Type((), Element.F64 if wide else Element.F32)
    return gradients[0].builder.op(f"global_norm {names(gradients)}", gradients, type)


def clip_by_global_norm(gradients: Sequence[Value], limit: float) -> tuple[list[Value], Value]:
    """The clipped gradients and their norm before clipping, as `clip_grad_norm_` gives them."""
    norm = global_norm(gradients)
    factor = (limit / (norm + 1e-6)).apply("min", 1)
    return [gradient * ops.cast(factor, gradient.element) for gradient in gradients], norm


def adamw(
    parameter: Value, gradient: Value, state: Sequence[Value], settings: Sequence[Value]
) -> list[Value]:
    """The new parameter, followed by the new `state`."""
    average, square_average, count = state
    lr, beta1, beta2, eps, weight_decay = settings
    text = (
        f"adamw {parameter}, {gradient} moments {average}, {square_average} count {count} "
        f"lr {lr} betas {beta1}, {beta2} eps {eps} weight_decay {weight_decay}"
    )
    results = [parameter.type, *(value.type for value in state)]
    return parameter.builder.ops(text, [], results, names([parameter.type, count.type, lr.type]))


def sgd(
    parameter: Value,
    gradient: Value,
    lr: Value,
    weight_decay: Value,
    velocity: Value | None = None,
    momentum: Value | None = None,
    dampening: Value | None = None,
    nesterov: bool = False,
) -> list[Value]:
    """The new parameter and, if there is one, the new velocity."""
    clauses = {
        "lr": lr,
        "weight_decay": weight_decay,
        "velocity": velocity,
        "momentum": momentum,
        "dampening": dampening,
    }
    given = {keyword: value for keyword, value in clauses.items() if value is not None}
    text = " ".join(f"{keyword} {value}" for keyword, value in given.items())
    return parameter.builder.ops(
        f"sgd {parameter}, {gradient} {text}{' nesterov' * nesterov}",
        [parameter, gradient, *given.values()],
        [parameter.type] * (1 if velocity is None else 2),
    )
