"""Keeps the programs that one step was compiled to, for the shapes and settings that it met."""

from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

from stepc.errors import warn

_BEFORE_WARNING = 8
_KEPT = 32

Variant = TypeVar("Variant")


class Recent(Generic[Variant]):
    """The most recently used comes first, and the least is dropped."""

    def __init__(self) -> None:
        self._variants: list[Variant] = []

    def __len__(self) -> int:
        return len(self._variants)

    def __iter__(self) -> Iterator[Variant]:
        return iter(self._variants)

    @property
    def latest(self) -> Variant:
        return self._variants[0]

    def find(self, fits: Callable[[Variant], bool]) -> Variant | None:
        """What it finds becomes the latest."""
        for index, variant in enumerate(self._variants):
            if fits(variant):
                if index:
                    self._variants.insert(0, self._variants.pop(index))
                return variant
        return None

    def add(self, variant: Variant, cause: str) -> Variant:
        self._variants = [variant, *self._variants[: _KEPT - 1]]
        if len(self) == _BEFORE_WARNING:
            warn(
                f"the step has been compiled {len(self)} times, this time for {cause}. "
                "Each program has memory of its own. Pad batches to a few sizes, and keep a number "
                "that changes in a tensor"
            )
        return variant
