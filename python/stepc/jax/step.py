"""The step that `stepc.jax.compile` returns."""

import operator
import os
import threading
from collections.abc import Mapping, Sequence
from typing import Any

import jax

from stepc.checking import Check
from stepc.jax.check import check_step
from stepc.jax.failures import located
from stepc.jax.function import Function
from stepc.jax.variant import Variant
from stepc.native import compiler
from stepc.profile import Profile
from stepc.recent import Recent

# The settings that change what a function traces to.
_read_settings = operator.attrgetter(
    "jax_default_prng_impl",
    "jax_enable_x64",
    "jax_random_seed_offset",
    "jax_threefry_partitionable",
)


def _type_of(leaf: Any) -> Any:
    """Asking an array is 25 times as fast as `jax.typeof`."""
    return getattr(leaf, "aval", None) or jax.typeof(leaf)


class Step:
    """Called as the function is. `ir`, `report` and `save` speak of the program last used."""

    def __init__(
        self, function: Function, options: compiler.Options, examples: Sequence[Any]
    ) -> None:
        self._function, self._options = function, options
        self._variants = Recent[tuple[object, Variant]]()
        self._last_seen: object = None
        self._lock = threading.RLock()
        self._choose(tuple(examples), {})

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        with self._lock, located():
            leaves = self._choose(args, kwargs)
            return self._latest.run(leaves)

    def _choose(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[Any]:
        """Makes the program for these arguments the latest, and gives their leaves."""
        traced, static_arguments = self._function.split(args, kwargs)
        static = (static_arguments, _read_settings(jax.config))
        leaves, tree = jax.tree_util.tree_flatten(traced)
        types = list(map(_type_of, leaves))
        if (tree, static, types) != self._last_seen:
            self._last_seen = None
            key = (tree, static, *((each.shape, each.dtype, each.weak_type) for each in types))
            if not self._variants.find(lambda known: known[0] == key):
                variant = Variant(self._function.trace(args, kwargs), self._options)
                self._variants.add((key, variant), "other shapes or static arguments")
            self._last_seen = (tree, static, types)
        return leaves  # type: ignore[no-any-return]

    @property
    def _latest(self) -> Variant:
        return self._variants.latest[1]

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
