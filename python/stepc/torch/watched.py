"""What a program has taken for granted about Python's objects."""

from collections.abc import Container, Mapping, Sequence
from typing import Any, NamedTuple

from stepc.torch.attributes import Slot


class Outline(NamedTuple):
    """Which entries a container has, whatever their values."""

    name: str
    container: Any
    keys: Container[Any] | None = None
    """The only keys of a dict whose presence matters. None for all of them, and their order."""

    def read(self) -> object:
        if self.keys is not None:
            return {key for key in self.container if key in self.keys}
        if isinstance(self.container, Mapping):
            return list(self.container)
        return set(self.container) if isinstance(self.container, set) else len(self.container)


class Watched(NamedTuple):
    slots: Sequence[Slot] = ()
    outlines: Sequence[Outline] = ()
