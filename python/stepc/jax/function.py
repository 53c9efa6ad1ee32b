"""The user's function, with which of its arguments are static and which are donated."""

import functools
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import jax

from stepc.errors import Error


def _positions(numbers: int | Sequence[int]) -> tuple[int, ...]:
    return (numbers,) if isinstance(numbers, int) else tuple(numbers)


class Selection(NamedTuple):
    """Some of a function's arguments, as `jax.jit` takes them. None is inferred from the other."""

    numbers: tuple[int, ...] | None = None
    names: tuple[str, ...] | None = None


class Function(NamedTuple):
    fn: Callable[..., Any]
    static: Selection
    donated: Selection

    @staticmethod
    def of(
        fn: Callable[..., Any],
        examples: Sequence[Any],
        donate_argnums: int | Sequence[int] | None,
        static_argnums: int | Sequence[int] | None,
    ) -> "Function":
        """What is not given is taken from a function that is jitted or pmapped."""
        if not callable(fn):
            raise Error(f"fn must be a function, not {type(fn).__name__}")
        static, donated = _selections_of(fn)
        if static_argnums is not None:
            static, _ = _selections_of(jax.jit(fn, static_argnums=_positions(static_argnums)))
        if donate_argnums is not None:
            donated = Selection(_positions(donate_argnums))
        elif donated.numbers is None and hasattr(fn, "lower"):
            arguments, _ = fn.lower(*examples).args_info
            flags = [any(leaf.donated for leaf in jax.tree.leaves(each)) for each in arguments]
            donated = Selection(tuple(i for i, is_donated in enumerate(flags) if is_donated))
        return Function(fn, static, donated)

    def trace(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        jitted = jax.jit(
            self.fn,
            static_argnums=self.static.numbers,
            static_argnames=self.static.names,
            donate_argnums=self.donated.numbers,
            donate_argnames=self.donated.names,
            keep_unused=True,
        )
        return jitted.trace(*args, **kwargs)

    def split(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> tuple[Any, Hashable]:
        """The arguments that are traced, and a key for the others."""
        if not any(self.static):
            return (args, kwargs), ()
        numbers = {n + len(args) if n < 0 else n for n in self.static.numbers or ()}
        names = self.static.names or ()
        traced = (
            tuple(value for i, value in enumerate(args) if i not in numbers),
            {name: value for name, value in kwargs.items() if name not in names},
        )
        static: list[tuple[int | str, Any]] = [p for p in enumerate(args) if p[0] in numbers]
        static += [(name, kwargs[name]) for name in names if name in kwargs]
        return traced, tuple((place, type(value), value) for place, value in static)


def _selections_of(fn: Callable[..., Any]) -> tuple[Selection, Selection]:
    """The static and the donated arguments. JAX has no public way to ask for the former."""
    info = getattr(fn, "_jit_info", None)
    if info is None:
        return Selection(), Selection()
    return (
        Selection(info.static_argnums, info.static_argnames),
        Selection(info.donate_argnums, info.donate_argnames),
    )


def on_each_rank(fn: Callable[..., Any], axis_name: str, ranks: int) -> Callable[..., Any]:
    """Binds the axis as `jax.pmap` does, but takes and gives one rank's own arrays."""
    mesh = jax.sharding.AbstractMesh((ranks,), (axis_name,))

    @functools.wraps(fn, updated=())
    def step(*args: Any, **kwargs: Any) -> Any:
        own = jax.shard_map(
            lambda: fn(*args, **kwargs),
            mesh=mesh,
            in_specs=(),
            out_specs=jax.sharding.PartitionSpec(),
            check_vma=False,
        )
        return own()

    return step
