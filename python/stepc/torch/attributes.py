"""The Python attributes of a model's modules: where its tensors are, and what a call changed."""

import copy
from collections.abc import Iterator
from typing import Any, NamedTuple

import torch
from torch import nn

ABSENT: Any = object()
PLAIN = (bool, int, float, str, type(None))


class Slot(NamedTuple):
    """An attribute, or an entry of a list or a dict that is one."""

    name: str
    container: Any
    key: Any
    is_registered: bool = False

    def get(self) -> Any:
        try:
            return self.container[self.key]
        except LookupError:
            return ABSENT


class Change(NamedTuple):
    slot: Slot
    old: Any
    new: Any


class _Table(NamedTuple):
    prefix: str
    container: dict[Any, Any] | list[Any]
    saved: dict[Any, Any] | list[Any]
    is_registered: bool

    def slot(self, key: Any) -> Slot:
        return Slot(f"{self.prefix}{key}", self.container, key, self.is_registered)


def _items(container: dict[Any, Any] | list[Any]) -> dict[Any, Any]:
    return container if isinstance(container, dict) else dict(enumerate(container))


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
    """Every module's attributes as they are now."""

    def __init__(self, model: nn.Module) -> None:
        self._tables: list[_Table] = []
        for path, module in model.named_modules():
            prefix = f"{path}." if path else ""
            for key, value in vars(module).items():
                if key in ("_parameters", "_buffers", "_modules"):
                    self._add(prefix, value, is_registered=True)
                elif isinstance(value, dict | list):
                    self._add(f"{prefix}{key}.", value)
            self._add(prefix, vars(module))

    def _add(self, prefix: str, container: Any, is_registered: bool = False) -> None:
        saved = dict(container) if isinstance(container, dict) else copy.copy(container)
        self._tables.append(_Table(prefix, container, saved, is_registered))

    def tensors(self) -> Iterator[tuple[Slot, torch.Tensor]]:
        """Parameters and buffers come first, so that they keep PyTorch's names."""
        for table in sorted(self._tables, key=lambda table: not table.is_registered):
            for key, value in _items(table.saved).items():
                if isinstance(value, torch.Tensor):
                    yield table.slot(key), value

    def changes(self) -> list[Change]:
        changes = []
        for table in self._tables:
            if table.saved or table.container:
                before, after = _items(table.saved), _items(table.container)
                for key in before | after:
                    old, new = before.get(key, ABSENT), after.get(key, ABSENT)
                    if not is_same(old, new):
                        changes.append(Change(table.slot(key), old, new))
        return changes

    def restore(self) -> None:
        for _, container, saved, _ in self._tables:
            if isinstance(container, list):
                container[:] = saved
            elif saved or container:
                container.clear()
                container.update(saved)
