"""The Python attributes of a model's modules: where its tensors are, and what a call changed."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import torch
from torch import nn

ABSENT: Any = object()
PLAIN = (bool, int, float, str, type(None))
BOOKKEEPING = frozenset(vars(nn.Module())) - {"training"}
"""The attributes that PyTorch gives every module for its own use."""


class Slot(NamedTuple):
    """An attribute or a variable, or an entry of a list or a dict that is one."""

    name: str
    container: Any
    key: Any
    is_registered: bool = False
    is_outside: bool = False
    """Whether it is beyond the attributes of the model's modules, and their lists and dicts."""

    @property
    def place(self) -> tuple[int, Any]:
        return id(self.container), self.key

    def get(self) -> Any:
        if isinstance(self.container, set):
            return self.key in self.container or ABSENT
        try:
            return self.container[self.key]
        except LookupError:
            return ABSENT


class Change(NamedTuple):
    slot: Slot
    old: Any
    new: Any


def items_of(container: Iterable[Any]) -> dict[Any, Any]:
    if isinstance(container, set | frozenset):
        return dict.fromkeys(container, True)
    return container if isinstance(container, dict) else dict(enumerate(container))


class _Table(NamedTuple):
    prefix: str
    container: dict[Any, Any] | list[Any] | deque[Any] | set[Any]
    saved: dict[Any, Any]
    is_registered: bool
    is_outside: bool

    def slot(self, key: Any) -> Slot:
        return Slot(f"{self.prefix}{key}", self.container, key, self.is_registered, self.is_outside)

    def changes(self) -> Iterator[Change]:
        now = items_of(self.container)
        for key in self.saved | now:
            old, new = self.saved.get(key, ABSENT), now.get(key, ABSENT)
            if not is_same(old, new):
                yield Change(self.slot(key), old, new)

    def restore(self) -> None:
        self.container.clear()
        if isinstance(self.container, list | deque):
            self.container.extend(self.saved.values())
        else:
            self.container.update(self.saved)


def is_same(old: object, new: object) -> bool:
    """Whether an attribute still has its value. Only plain values are compared by equality."""
    if old is new:
        return True
    if type(old) is not type(new):
        return False
    if isinstance(old, tuple) and isinstance(new, tuple):
        return len(old) == len(new) and all(map(is_same, old, new))
    return isinstance(old, (*PLAIN, torch.dtype, torch.device)) and old == new


class Snapshot:
    """Every module's attributes as they are now, and any other slots and named containers."""

    def __init__(
        self,
        model: nn.Module,
        slots: Iterable[Slot] = (),
        containers: Iterable[tuple[str, Any]] = (),
    ) -> None:
        self._tables: dict[int, _Table] = {}
        for path, module in model.named_modules():
            prefix = f"{path}." if path else ""
            for key, value in vars(module).items():
                if key in ("_parameters", "_buffers", "_modules"):
                    self._add(prefix, value, is_registered=True)
                elif isinstance(value, dict | list):
                    self._add(f"{prefix}{key}.", value)
            self._add(prefix, vars(module))
        for name, container in containers:
            self._add(f"{name}.", container, is_outside=True)
        self._slots = [(s, s.get()) for s in slots if id(s.container) not in self._tables]

    def _add(
        self, prefix: str, container: Any, is_registered: bool = False, is_outside: bool = False
    ) -> None:
        table = _Table(prefix, container, dict(items_of(container)), is_registered, is_outside)
        self._tables.setdefault(id(container), table)

    def tensors(self) -> Iterator[tuple[Slot, torch.Tensor]]:
        """Parameters and buffers come first, so that they keep PyTorch's names."""
        for table in sorted(self._tables.values(), key=lambda table: not table.is_registered):
            for key, value in table.saved.items():
                if isinstance(value, torch.Tensor):
                    yield table.slot(key), value
        yield from (pair for pair in self._slots if isinstance(pair[1], torch.Tensor))

    def _filled_tables(self) -> Iterator[_Table]:
        return (table for table in self._tables.values() if table.saved or table.container)

    def _slot_changes(self) -> list[Change]:
        changes = (Change(slot, old, slot.get()) for slot, old in self._slots)
        return [change for change in changes if not is_same(change.old, change.new)]

    def changes(self) -> list[Change]:
        in_tables = [change for table in self._filled_tables() for change in table.changes()]
        return in_tables + self._slot_changes()

    def restore(self) -> None:
        for table in self._filled_tables():
            if any(table.changes()):
                table.restore()
        for slot, old, _ in self._slot_changes():
            if old is ABSENT:
                del slot.container[slot.key]
            else:
                slot.container[slot.key] = old
