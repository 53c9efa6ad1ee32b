"""The step that `stepc.jax.compile` returns."""

import os
import threading
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import jax

from stepc.checking import Check
from stepc.errors import warn
from stepc.jax.check import check_step
from stepc.jax.failures import located
from stepc.jax.function import Function
from stepc.jax.variant import Variant
from stepc.native import compiler
from stepc.profile import Profile

_VARIANTS_BEFORE_WARNING = 8
_VARIANTS_KEPT = 32


def _type_of(leaf: Any) -> Any:
    """Asking an array is 25 times as fast as `jax.typeof`."""
    return getattr(leaf, "aval", None) or jax.typeof(leaf)


class Step:
    """Called as the function is. `ir`, `report` and `save` speak of the program last used."""

    def __init__(
        self, function: Function, options: compiler.Options, examples: Sequence[Any]
    ) -> None:
        self._function, self._options = function, options
        self._variants: dict[Hashable, Variant] = {}  # The most recently used is last.
        self._last_seen: object = None
        self._lock = threading.RLock()
        self._choose(tuple(examples), {})

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        with self._lock, located():
            leaves = self._choose(args, kwargs)
            return self._latest.run(leaves)

    def _choose(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[Any]:
        """Makes the program for these arguments the latest, and gives their leaves."""
        traced, static = self._function.split(args, kwargs)
        leaves, tree = jax.tree_util.tree_flatten(traced)
        types = list(map(_type_of, leaves))
        if (tree, static, types) != self._last_seen:
            key = (tree, static, *((each.shape, each.dtype, each.weak_type) for each in types))
            variant = self._variants.pop(key, None) or self._compile(args, kwargs)
            self._latest: Variant = variant
            self._variants[key] = variant
            self._last_seen = (tree, static, types)
        return leaves  # type: ignore[no-any-return]

    def _compile(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Variant:
        variant = Variant(self._function.trace(args, kwargs), self._options)
        if len(self._variants) + 1 == _VARIANTS_BEFORE_WARNING:
            warn(
                f"the step has been compiled {_VARIANTS_BEFORE_WARNING} times, for different "
                "shapes or static arguments. Pad batches to a few sizes"
            )
        if len(self._variants) == _VARIANTS_KEPT:
            del self._variants[next(iter(self._variants))]
        return variant

    def profile(self, /, *args: Any, **kwargs: Any) -> tuple[Any, Profile]:
        """Gives what a call does, and the time of each of its commands on all ranks."""
        results = []
        with self._lock, located():
            leaves = self._choose(args, kwargs)
            profile = self._latest.program.profile(lambda: results.append(self._latest.run(leaves)))
        return results[0], profile

    def check(self, /, *args: Any, **kwargs: Any) -> Check:
        """Checks each pass, and then the generated code beside `jax.jit`. Nothing is donated."""
        with self._lock, located():
            leaves = self._choose(args, kwargs)
            return check_step(self._latest, leaves)

    def ir(self, after: str | None = None) -> str:
        """The program as it was imported, or as it is after the pass of that name."""
        with located():
            return self._latest.program.ir(after)

    def report(self) -> dict[str, Any]:
        """What the compiler knows about the step, and whether it came from the cache."""
        return self._latest.program.report()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the artifact, which `stepc-run` can run."""
        with located():
            self._latest.program.save(path)
