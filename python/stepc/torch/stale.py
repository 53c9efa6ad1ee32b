"""Speaks up when a user saves or uses weights that only other ranks have kept up to date.

What is out of date is a fact about the model, not about one step. So it is kept in the model's
hooks, where a later step finds it.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any

import torch
from torch import nn

from stepc.errors import warn

HOW_TO_GATHER = "step.state_dict(), called on every rank, gathers the whole"


def _record_of(module: nn.Module) -> "StaleWeights | None":
    owners = (getattr(hook, "__self__", None) for hook in module._state_dict_pre_hooks.values())
    return next((owner for owner in owners if isinstance(owner, StaleWeights)), None)


class StaleWeights:
    """The tensors of a model that other stages have moved on. Loading one makes it current."""

    def __init__(self) -> None:
        self.last_user: object = None
        """Stands for the step that last checked that its own tensors are current."""
        self._tensors: dict[int, torch.Tensor] = {}
        self._last_added: Sequence[torch.Tensor] = ()
        self._is_quiet = False

    @staticmethod
    def of(model: nn.Module) -> "StaleWeights | None":
        return next(filter(None, map(_record_of, model.modules())), None)

    def watch(self, model: nn.Module) -> None:
        for module in model.modules():
            if not _record_of(module):
                before_saving = self._before_saving if module is model else self._before_saving_part
                module.register_state_dict_pre_hook(before_saving)  # type: ignore[no-untyped-call]
                module.register_forward_pre_hook(self._before_calling)
                module.register_load_state_dict_pre_hook(self._before_loading)  # type: ignore[no-untyped-call]

    def add(self, tensors: Sequence[torch.Tensor]) -> None:
        """Free if given the same list as last time, as after each step."""
        if tensors is not self._last_added:
            self._tensors.update((id(tensor), tensor) for tensor in tensors)
            self._last_added = tensors
        self._is_quiet = False

    def discard(self, tensors: Iterable[torch.Tensor]) -> None:
        self._last_added = ()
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
            warn(f"this copy has weights that other stages have changed; {HOW_TO_GATHER}")
        return StaleWeights, ()


def _out_of_date(name: str) -> str:
    return f"weights such as '{name}' that only another stage keeps up to date; {HOW_TO_GATHER}"
