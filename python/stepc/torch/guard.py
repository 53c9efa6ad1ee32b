"""Notices changes to the model, its surroundings or the optimizer that call for another program.

This runs before every step, so its loops are left to C.
"""

import operator
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain

import torch
from torch import nn
from torch.nn.modules import module as hooks

from stepc.torch import optimizers
from stepc.torch.attributes import PLAIN, Slot, is_same
from stepc.torch.gradients import GLOBAL_BACKWARD_HOOKS
from stepc.torch.surroundings import Watched

_TABLES = ("_forward_hooks", "_forward_pre_hooks", "_backward_hooks", "_backward_pre_hooks")
_REQUIRES_GRAD = operator.attrgetter("requires_grad")
_TENSOR_HOOKS = operator.attrgetter("_backward_hooks", "_post_accumulate_grad_hooks")


def _watched_slots(module: nn.Module) -> list[Slot]:
    """Submodules, and plain values such as `training` and a dropout's `p`."""
    slots = [Slot(key, module._modules, key) for key in module._modules]
    for table in (vars(module), module._parameters, module._buffers):
        public = (key for key in table if key != "_is_full_backward_hook")
        slots += [Slot(key, table, key) for key in public if isinstance(table[key], PLAIN)]
    return slots


class Guard:
    def __init__(
        self,
        model: nn.Module,
        optimizer: torch.optim.Optimizer,
        pinned: Sequence[Slot],
        watched: Watched,
    ) -> None:
        modules = list(model.modules())
        listed = chain(pinned, *map(_watched_slots, modules), watched.slots)
        self._slots = slots = list({slot.place: slot for slot in listed}.values())
        self._containers = [slot.container for slot in slots]
        self._keys = [slot.key for slot in slots]
        self._values = [slot.get() for slot in slots]
        self._tensors = [slot.get() for slot in pinned]
        self._hooks = [getattr(module, name) for module in modules for name in _TABLES]
        self._hooks += [hooks._global_forward_hooks, hooks._global_forward_pre_hooks]
        self._hooks += GLOBAL_BACKWARD_HOOKS
        self._lists = [*watched.containers, *filter(None, (module._modules for module in modules))]
        self._optimizer = optimizer
        self._expected = self._observe()

    def _read(self) -> Iterator[object]:
        return map(operator.getitem, self._containers, self._keys)

    def _observe(self) -> tuple[object, ...]:
        return (
            list(chain.from_iterable(filter(None, self._hooks))),
            sum(map(len, self._lists)),
            list(map(_REQUIRES_GRAD, self._tensors)),
            any(chain.from_iterable(map(_TENSOR_HOOKS, self._tensors))),
            optimizers.structure_of(self._optimizer),
            optimizers.step_hooks(self._optimizer),
            torch.get_num_threads(),
            torch.is_autocast_enabled("cpu") or torch.is_autocast_enabled("cuda"),
        )

    def changed_name(self) -> str | None:
        """The first attribute or variable that has another value now."""
        for slot, value in zip(self._slots, self._values, strict=True):
            with suppress(LookupError):
                if is_same(value, slot.get()):
                    continue
            return slot.name
        return None

    def holds(self) -> bool:
        try:
            if not all(map(operator.is_, self._values, self._read())):
                if not all(map(is_same, self._values, self._read())):
                    return False
                self._values = list(self._read())
        except LookupError:
            return False
        return self._observe() == self._expected
