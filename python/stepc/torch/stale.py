"""Speaks up when a user saves or uses what only other ranks have kept up to date.

What is out of date is a fact about the model and the optimizer, not about one step. So it is kept
in their hooks, where a later step finds it.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any, TypeVar

import torch
from torch import nn
from torch.optim import Optimizer

from stepc.errors import Error, warn

_GATHER = "step.state_dict(), called on every rank, gathers the whole"
_Owner = TypeVar("_Owner")


def _owner_among(hooks: Iterable[Any], kind: type[_Owner]) -> _Owner | None:
    owners = (getattr(hook, "__self__", None) for hook in hooks)
    return next((owner for owner in owners if isinstance(owner, kind)), None)


class StaleWeights:
    """The tensors of a model that other stages have moved on. Loading one makes it current."""

    def __init__(self) -> None:
        self.last_user: object = None
        """Stands for the step that last checked that its own tensors are current."""
        self._tensors: dict[int, torch.Tensor] = {}
        self._is_quiet = False

    @staticmethod
    def of(model: nn.Module) -> "StaleWeights | None":
        hooks = chain.from_iterable(m._state_dict_pre_hooks.values() for m in model.modules())
        return _owner_among(hooks, StaleWeights)

    def watch(self, model: nn.Module) -> None:
        for module in model.modules():
            if not _owner_among(module._state_dict_pre_hooks.values(), StaleWeights):
                before_saving = self._before_saving if module is model else self._before_saving_part
                module.register_state_dict_pre_hook(before_saving)  # type: ignore[no-untyped-call]
                module.register_forward_pre_hook(self._before_calling)
                module.register_load_state_dict_pre_hook(self._before_loading)  # type: ignore[no-untyped-call]

    def add(self, tensors: Iterable[torch.Tensor]) -> None:
        self._tensors.update((id(tensor), tensor) for tensor in tensors)
        self._is_quiet = False

    def discard(self, tensors: Iterable[torch.Tensor]) -> None:
        for tensor in tensors:
            self._tensors.pop(id(tensor), None)

    def __contains__(self, tensor: torch.Tensor) -> bool:
        return id(tensor) in self._tensors

    @contextmanager
    def quiet(self) -> Iterator[None]:
        was_quiet, self._is_quiet = self._is_quiet, True
        try:
            yield
        finally:
            self._is_quiet = was_quiet

    def _first_stale(self, module: nn.Module) -> str | None:
        tensors = chain(module.named_parameters(), module.named_buffers())
        return next((name for name, tensor in tensors if tensor in self), None)

    def _before_calling(self, module: nn.Module, args: object) -> None:
        """Warns once between two steps."""
        if self._tensors and not self._is_quiet and (name := self._first_stale(module)):
            warn(f"this {type(module).__name__} runs with {_out_of_date(name)}")
            self._is_quiet = True

    def _before_saving(self, module: nn.Module, prefix: str, keep_vars: bool) -> None:
        if name := self._first_stale(module):
            warn(f"this state dict has {_out_of_date(name)}")

    def _before_saving_part(self, module: nn.Module, prefix: str, keep_vars: bool) -> None:
        if not prefix:  # Or else a module around this one has spoken.
            self._before_saving(module, prefix, keep_vars)

    def _before_loading(
        self, module: nn.Module, given: Mapping[str, object], prefix: str, *others: object
    ) -> None:
        for name, tensor in chain(module._parameters.items(), module._buffers.items()):
            value = given.get(prefix + name)
            if tensor is None or not isinstance(value, torch.Tensor):
                continue
            if value.shape == tensor.shape and not (value.is_meta or tensor.is_meta):
                self.discard([tensor])

    def __reduce__(self) -> tuple[Any, ...]:
        """The hooks are part of the model, so this is called when that is pickled or copied."""
        if self._tensors:
            warn(f"this copy of the model has weights that other stages have changed; {_GATHER}")
        return StaleWeights, ()


def _out_of_date(name: str) -> str:
    return f"weights such as '{name}' that only another stage keeps up to date; {_GATHER}"


class PartialOptimizer:
    """Knows which parameters' optimizer state other stages have, and notices pieces of state."""

    def __init__(self) -> None:
        self._elsewhere: dict[int, torch.Tensor] = {}

    @staticmethod
    def of(optimizer: Optimizer) -> "PartialOptimizer | None":
        hooks = optimizer._optimizer_step_pre_hooks.values()
        return _owner_among(hooks, PartialOptimizer)

    @staticmethod
    def owns(hook: object) -> bool:
        return _owner_among([hook], PartialOptimizer) is not None

    def watch(self, optimizer: Optimizer) -> None:
        if PartialOptimizer.of(optimizer) is not self:
            optimizer.register_state_dict_pre_hook(self._before_saving)
            optimizer.register_step_pre_hook(self._before_stepping)

    def add(self, parameters: Sequence[torch.Tensor]) -> None:
        self._elsewhere.update(zip(map(id, parameters), parameters, strict=True))

    def discard(self, parameters: Iterable[torch.Tensor]) -> None:
        for parameter in parameters:
            self._elsewhere.pop(id(parameter), None)

    def lacks(self, optimizer: Optimizer, parameter: torch.Tensor) -> bool:
        return id(parameter) in self._elsewhere and not optimizer.state.get(parameter)

    def _is_partial(self, optimizer: Optimizer) -> bool:
        return any(self.lacks(optimizer, p) for p in self._elsewhere.values()) or any(
            isinstance(value, torch.Tensor) and value.dim() and value.shape != parameter.shape
            for parameter, entries in optimizer.state.items()
            for value in entries.values()
        )

    def _before_saving(self, optimizer: Optimizer) -> None:
        if self._is_partial(optimizer):
            warn(f"this state dict has only this rank's part of the optimizer's state; {_GATHER}")

    def _before_stepping(self, optimizer: Optimizer, args: object, kwargs: object) -> None:
        if self._is_partial(optimizer):
            raise Error(
                f"the optimizer cannot step with only this rank's part of its state; {_GATHER}"
            )
