"""Notices changes to the model, its surroundings or the optimizer that call for another program.

`Surroundings` decides what is watched. This runs before every step, so its loops are left to C.
"""

import operator
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import torch

from stepc.torch import optimizers
from stepc.torch.attributes import BOOKKEEPING, Slot, is_same
from stepc.torch.watched import Outline, Watched

_REQUIRES_GRAD = operator.attrgetter("requires_grad")
_BACKWARD_HOOKS = operator.attrgetter("_backward_hooks")
_GRADIENT_HOOKS = operator.attrgetter("_post_accumulate_grad_hooks")


def _length_tells(outline: Outline, places: Container[tuple[int, object]]) -> bool:
    """A dict cannot swap one key for another unnoticed if each that it may lose is a slot."""
    table = outline.container
    if outline.keys is None:
        return isinstance(table, Sequence)
    return all(key in BOOKKEEPING or (id(table), key) in places for key in table)


def _distinct(outlines: Iterable[Outline]) -> list[Any]:
    return list({id(outline.container): outline.container for outline in outlines}.values())


class _Glance:
    """Tells quickly that no slot has another object, and no container another key or length."""

    def __init__(self, slots: Sequence[Slot], watched: Watched) -> None:
        self._containers = [slot.container for slot in slots]
        self._keys = [slot.key for slot in slots]
        self._values = [slot.get() for slot in slots]
        places = {slot.place for slot in slots}
        filled = [each for each in watched.outlines if each.container]
        self._empty = _distinct(each for each in watched.outlines if not each.container)
        self._counted = _distinct(each for each in filled if _length_tells(each, places))
        others = _distinct(each for each in filled if not _length_tells(each, places))
        self._tables = [each for each in others if isinstance(each, Mapping)]
        self._sets = [each for each in others if isinstance(each, set)]
        self._table_keys = list(chain.from_iterable(self._tables))
        self._members = list(map(set, self._sets))
        self._lengths = list(map(len, self._counted))

    def sees_no_change(self) -> bool:
        values = map(operator.getitem, self._containers, self._keys)
        try:
            return (
                not any(self._empty)
                and list(chain.from_iterable(self._tables)) == self._table_keys
                and list(map(len, self._counted)) == self._lengths
                and self._sets == self._members
                and all(map(operator.is_, self._values, values))
            )
        except LookupError:
            return False


class Guard:
    def __init__(
        self, optimizer: torch.optim.Optimizer, pinned: Sequence[Slot], watched: Watched
    ) -> None:
        self._optimizer, self._watched = optimizer, watched
        self._slots = list({slot.place: slot for slot in (*pinned, *watched.slots)}.values())
        self._values = [slot.get() for slot in self._slots]
        self._outlines = [outline.read() for outline in watched.outlines]
        self._glance = _Glance(self._slots, watched)
        self._tensors = [slot.get() for slot in pinned]
        self._expected = self._observe()

    def _observe(self) -> tuple[object, ...]:
        return (
            list(map(_REQUIRES_GRAD, self._tensors)),
            any(map(_BACKWARD_HOOKS, self._tensors)) or any(map(_GRADIENT_HOOKS, self._tensors)),
            optimizers.structure_of(self._optimizer),
            optimizers.step_hooks(self._optimizer),
            torch.get_num_threads(),
            torch.is_autocast_enabled("cpu") or torch.is_autocast_enabled("cuda"),
        )

    def _changed_names(self) -> Iterator[str]:
        for slot, value in zip(self._slots, self._values, strict=True):
            if not is_same(value, slot.get()):
                yield slot.name
        for outline, expected in zip(self._watched.outlines, self._outlines, strict=True):
            if outline.read() != expected:
                yield outline.name

    def changed_name(self) -> str | None:
        """The first attribute, variable or container that has another value now."""
        return next(self._changed_names(), None)

    def holds(self) -> bool:
        if not self._glance.sees_no_change():
            if self.changed_name() is not None:
                return False
            self._glance = _Glance(self._slots, self._watched)
        return self._observe() == self._expected
