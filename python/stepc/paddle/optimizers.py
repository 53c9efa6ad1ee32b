"""Reads what Paddle's optimizer would do to each parameter, and finds its state."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import paddle
from paddle.nn import ClipGradByGlobalNorm, ClipGradByNorm, ClipGradByValue
from paddle.optimizer import SGD, Adam, AdamW, Momentum
from paddle.regularizer import L1Decay, L2Decay

from stepc.errors import Error
from stepc.paddle.tensors import Tensor
from stepc.source import definition

# A subclass must leave these alone.
_METHODS = ("step", "_apply_optimize", "_append_optimize_op", "_create_optimization_pass")


class Clip(NamedTuple):
    kind: str
    """By "global_norm", by "norm" or by "value"."""
    high: float
    low: float = 0
    group: int = 0
    """Paddle takes a global norm over each parameter group."""


class MomentumRule(NamedTuple):
    momentum: float
    nesterov: bool


class AdamRule(NamedTuple):
    beta1: float
    beta2: float
    epsilon: float
    decoupled_decay: float
    amsgrad: bool


class Recipe(NamedTuple):
    """The gradient is clipped, then the penalties' gradients are added, then the rule applies."""

    clip: Clip | None
    l1: float
    l2: float
    lr_scale: float
    rule: MomentumRule | AdamRule | None


def _check(optimizer: Any) -> None:
    kind = next(
        (kind for kind in (AdamW, Adam, Momentum, SGD) if isinstance(optimizer, kind)), None
    )
    if kind is None:
        name = type(optimizer).__name__
        raise Error(
            f"the optimizer must be paddle.optimizer.AdamW, Adam, Momentum or SGD, not {name}"
        )
    for name in _METHODS:
        method = getattr(optimizer, name)
        if getattr(method, "__func__", None) is not getattr(kind, name):
            raise Error(f"{definition(method)}: an optimizer with its own {name} is not supported")
    if getattr(optimizer, "_lr_ratio", None):
        raise Error("AdamW's lr_ratio is not supported; give a parameter group a learning_rate")


def _clip(clip: Any, group: int) -> Clip | None:
    if clip is None:
        return None
    if type(clip) is ClipGradByGlobalNorm:
        return Clip("global_norm", float(clip.clip_norm), group=group)
    if type(clip) is ClipGradByNorm:
        return Clip("norm", float(clip.clip_norm))
    if type(clip) is ClipGradByValue:
        return Clip("value", clip.max, clip.min)
    raise Error(f"the gradient clip {type(clip).__name__} is not supported")


def _penalties(optimizer: Any, group: Mapping[str, Any], parameter: Tensor) -> tuple[float, float]:
    own = getattr(parameter, "regularizer", None)
    penalty = optimizer.regularization if own is None else own
    if penalty is not None and type(penalty) not in (L1Decay, L2Decay):
        raise Error(f"the weight decay must be a float, L1Decay or L2Decay, not {penalty!r}")
    l1, l2 = (
        float(penalty._coeff) if type(penalty) is kind else 0.0 for kind in (L1Decay, L2Decay)
    )
    if isinstance(optimizer, Momentum) and own is None:  # It keeps its own L2 decay apart.
        l2 += _option(optimizer, group, "regularization_coeff")
    return l1, l2


def _option(optimizer: Any, group: Mapping[str, Any], name: str) -> Any:
    """With groups, the optimizer's attribute is only that of the group that it updated last."""
    value = (
        group.get(name, optimizer._default_dict[name]) if group else getattr(optimizer, f"_{name}")
    )
    if not isinstance(value, int | float):
        raise Error(f"the optimizer's {name} must be a number, not {type(value).__name__}")
    return value


def _rule(
    optimizer: Any, group: Mapping[str, Any], parameter: Tensor
) -> MomentumRule | AdamRule | None:
    def option(name: str) -> Any:
        return _option(optimizer, group, name)

    if isinstance(optimizer, SGD):
        return None
    if isinstance(optimizer, Momentum):
        if option("rescale_grad") != 1:
            raise Error("Momentum's rescale_grad is not supported; scale the loss instead")
        return MomentumRule(option("momentum"), bool(option("use_nesterov")))
    if option("lazy_mode"):
        raise Error("Adam's lazy_mode is not supported")
    decay = 0.0
    if isinstance(optimizer, AdamW):
        decays = optimizer._apply_decay_param_fun
        decay = option("weight_decay") if decays is None or decays(parameter.name) else 0.0
    return AdamRule(option("beta1"), option("beta2"), option("epsilon"), decay, optimizer._amsgrad)


def _groups(optimizer: Any) -> list[tuple[Mapping[str, Any], list[Tensor]]]:
    listed = optimizer._param_groups
    if listed and isinstance(listed[0], dict):
        return [(group, group["params"]) for group in listed]
    return [({}, listed)]


def recipes_of(optimizer: Any) -> dict[int, Recipe]:
    """By each parameter's id. All but the learning rate is compiled in."""
    _check(optimizer)
    recipes: dict[int, Recipe] = {}
    for index, (group, parameters) in enumerate(_groups(optimizer)):
        clip = _clip(group["grad_clip"] if group else optimizer._grad_clip, index)
        for parameter in parameters:
            if id(parameter) in recipes:
                raise Error(f"the optimizer lists the parameter '{parameter.name}' twice")
            recipes[id(parameter)] = Recipe(
                clip if getattr(parameter, "need_clip", True) else None,
                *_penalties(optimizer, group, parameter),
                float((getattr(parameter, "optimize_attr", None) or {}).get("learning_rate", 1)),
                _rule(optimizer, group, parameter),
            )
    return recipes


def create_accumulators(optimizer: Any, parameters: list[Tensor]) -> None:
    """As the optimizer's own first step would, with whatever `set_state_dict` has left for it."""
    wanted = set(map(id, parameters))
    block = paddle.base.framework.default_main_program().global_block()
    optimizer.helper = paddle.base.layer_helper.LayerHelper(type(optimizer).__name__)
    for group, listed in _groups(optimizer):
        chosen = [parameter for parameter in listed if id(parameter) in wanted]
        try:
            optimizer._create_accumulators(block, {**group, "params": chosen} if group else chosen)
        except (AssertionError, ValueError) as mismatch:
            raise Error(f"the optimizer's loaded state does not fit: {mismatch}") from mismatch
