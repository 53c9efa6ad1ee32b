"""PyTorch's optimizers as `train` ops."""

import inspect
from collections.abc import Sequence
from typing import Any

import torch
from torch.optim import SGD, Adam, AdamW, Optimizer
from torch.optim.optimizer import _global_optimizer_post_hooks, _global_optimizer_pre_hooks

from stepc.errors import Error
from stepc.ir import Value, ops, training
from stepc.source import definition
from stepc.torch.partial_optimizer import before_stepping
from stepc.torch.states import Hyperparameter, OptimizerEntry, Presence, State, StateTable

_SWITCHES = ("maximize", "amsgrad", "decoupled_weight_decay", "nesterov", "momentum", "dampening")


def step_hooks(optimizer: Optimizer) -> list[Any]:
    return [
        *optimizer._optimizer_step_pre_hooks.values(),
        *optimizer._optimizer_step_post_hooks.values(),
        *_global_optimizer_pre_hooks.values(),
        *_global_optimizer_post_hooks.values(),
    ]


def structure_of(optimizer: Optimizer) -> list[object]:
    """All of an optimizer's options that shape the program. The rest are settings."""
    return [
        ([not group.get(switch) for switch in _SWITCHES], list(map(id, group["params"])))
        for group in optimizer.param_groups
    ]


def check(optimizer: object) -> None:
    if not isinstance(optimizer, Optimizer) or type(optimizer) not in (AdamW, Adam, SGD):
        kind = type(optimizer)
        refusal = f"the optimizer must be torch.optim.AdamW, Adam or SGD, not {kind.__name__}"
        if issubclass(kind, Adam | SGD):
            raise Error(f"{refusal}; the step would run none of a subclass's own code")
        raise Error(refusal)
    step = inspect.unwrap(optimizer.step)
    if getattr(step, "__func__", step) is not inspect.unwrap(type(optimizer).step):
        raise Error(f"{definition(step)}: an optimizer with a step of its own is not supported")
    for hook in (hook for hook in step_hooks(optimizer) if hook is not before_stepping):
        raise Error(f"{definition(hook)}: an optimizer's step hook is not supported")
    if any(group.get("differentiable") for group in optimizer.param_groups):
        raise Error("an optimizer with differentiable=True is not supported")
    parameters = list(map(id, parameters_of(optimizer)))
    if len(set(parameters)) != len(parameters):
        raise Error("the optimizer lists a parameter twice")


def parameters_of(optimizer: Optimizer) -> list[torch.Tensor]:
    return [parameter for group in optimizer.param_groups for parameter in group["params"]]


class _Group:
    """Writes the updates of one parameter group."""

    def __init__(self, optimizer: Optimizer, index: int, states: StateTable) -> None:
        self._optimizer, self._index, self._states = optimizer, index, states
        self._options = optimizer.param_groups[index]
        self._settings: dict[tuple[str, int | None], State] = {}

    def update(self, parameter: State, gradient: Value) -> None:
        gradient = -gradient if self._options["maximize"] else gradient
        rule = self._adam if isinstance(self._optimizer, Adam) else self._sgd
        for state, value in rule(parameter, gradient):
            self._states.commit(state, value)

    def _setting(self, key: str, index: int | None = None) -> Value:
        if (key, index) not in self._settings:
            self._settings[key, index] = Hyperparameter(self._optimizer, self._index, key, index)
            self._states.declare(self._settings[key, index])
        return self._states.read(self._settings[key, index])

    def _entry(
        self, parameter: State, key: str, like: torch.Tensor | None = None
    ) -> OptimizerEntry:
        example = parameter.find() if like is None else like
        entry = OptimizerEntry(parameter, key, self._optimizer, example)
        self._states.declare(entry)
        return entry

    def _count(self, parameter: State) -> OptimizerEntry:
        count = self._optimizer.state.get(parameter.find(), {}).get("step")
        if not (isinstance(count, torch.Tensor) and count.is_floating_point()):
            wide = torch.get_default_dtype() is torch.float64 and not self._options["fused"]
            count = torch.zeros((), dtype=torch.float64 if wide else torch.float32)
        return self._entry(parameter, "step", count)

    def _adam(self, parameter: State, gradient: Value) -> list[tuple[State, Value]]:
        read, weight = self._states.read, self._states.read(parameter)
        count = self._count(parameter)
        entries = [self._entry(parameter, "exp_avg"), self._entry(parameter, "exp_avg_sq"), count]
        lr, beta1, beta2 = self._setting("lr"), self._setting("betas", 0), self._setting("betas", 1)
        eps, decay = self._setting("eps"), self._setting("weight_decay")
        if not self._options["decoupled_weight_decay"]:
            gradient = gradient + ops.cast(decay, weight.element) * weight
            decay = decay.like(0)
        settings = [lr, beta1, beta2, eps, decay]
        new_weight, *new = training.adamw(weight, gradient, list(map(read, entries)), settings)
        if self._options["amsgrad"]:
            entries.append(self._entry(parameter, "max_exp_avg_sq"))
            new.append(read(entries[-1]).apply("max", new[1]))
            new_weight = _amsgrad(weight, new[0], new[3], new[2], settings)
        return [(parameter, new_weight), *zip(entries, new, strict=True)]

    def _sgd(self, parameter: State, gradient: Value) -> list[tuple[State, Value]]:
        read = self._states.read
        operands = (read(parameter), gradient, self._setting("lr"), self._setting("weight_decay"))
        if not self._options["momentum"]:
            return [(parameter, training.sgd(*operands)[0])]
        velocity = self._entry(parameter, "momentum_buffer")
        updates: list[tuple[State, Value]] = []
        dampening = None
        if self._options["dampening"]:  # The first step is not dampened.
            is_set = Presence(velocity)
            self._states.declare(is_set)
            dampening = ops.select(read(is_set), self._setting("dampening"), 0)
            updates.append((is_set, read(is_set).like(True)))
        nesterov = bool(self._options["nesterov"])
        new = training.sgd(
            *operands, read(velocity), self._setting("momentum"), dampening, nesterov
        )
        return [*updates, *zip((parameter, velocity), new, strict=True)]


def _amsgrad(
    weight: Value, average: Value, peak: Value, count: Value, settings: Sequence[Value]
) -> Value:
    """Adam's new weight, with the largest second moment so far in place of the current one."""
    lr, beta1, beta2, eps, decay = settings
    count = ops.cast(count, lr.element)
    scalars = (
        1 - lr * decay,
        lr / (1 - beta1.apply("pow", count)),
        (1 - beta2.apply("pow", count)).apply("sqrt"),
        eps,
    )
    kept, rate, correction, eps = (ops.cast(scalar, weight.element) for scalar in scalars)
    return weight * kept - rate * (average / (peak.apply("sqrt") / correction + eps))


def minimize(
    loss: Value,
    optimizer: Optimizer,
    differentiated: Sequence[torch.Tensor],
    states: StateTable,
    clip_grad_norm: float | None,
) -> Value | None:
    """Updates each parameter that has a gradient. Gives the gradients' norm if it clips them."""
    reached = set(map(id, differentiated))
    trained: list[tuple[_Group, State]] = []
    for index, options in enumerate(optimizer.param_groups):
        group = _Group(optimizer, index, states)
        trained += [(group, states.holding(p)) for p in options["params"] if id(p) in reached]
    if not trained:
        raise Error("the loss has no gradient for any of the optimizer's parameters")
    gradients = training.grad(loss, [states.read(state) for _, state in trained])
    norm = None
    if clip_grad_norm is not None:
        gradients, norm = training.clip_by_global_norm(gradients, clip_grad_norm)
    for (group, state), gradient in zip(trained, gradients, strict=True):
        group.update(state, gradient)
    return norm
