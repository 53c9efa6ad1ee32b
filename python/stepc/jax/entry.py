"""`stepc.jax.compile`."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import jax

from stepc.errors import Error
from stepc.jax.failures import located
from stepc.jax.function import Function, on_each_rank
from stepc.jax.step import Step
from stepc.native import compiler
from stepc.native.mpi import rank_count


def compile(
    fn: Callable[..., Any],
    example_args: Sequence[Any],
    *,
    donate_argnums: int | Sequence[int] | None = None,
    static_argnums: int | Sequence[int] | None = None,
    axis_name: str | None = None,
    ranks: int | None = None,
    target: str = "cpu",
    disable: Iterable[str] = (),
    bucket_bytes: int | None = None,
    bucket_count: int | None = None,
    link: str | os.PathLike[str] | None = None,
) -> Step:
    """Compiles `fn` for arguments like `example_args`, and gives a replacement for `jax.jit(fn)`.

    The examples are only looked at, and may be `jax.ShapeDtypeStruct`s. Donated arguments are
    updated in place. A function that is already jitted keeps its donated and static arguments.

    With `axis_name`, `fn` is the step of one of the ranks that `mpiexec` started, or of `ranks`
    ranks, and its collectives name that axis. docs/jax.md has the rest.
    """
    with located():
        if not isinstance(example_args, tuple | list):
            raise Error(
                f"example_args must be a tuple of the arguments, not {type(example_args).__name__}"
            )
        if (backend := jax.default_backend()) != "cpu":
            raise Error(
                f"stepc takes JAX's arrays on the CPU, not {backend}; set JAX_PLATFORMS=cpu"
            )
        if ranks is not None and axis_name is None:
            raise Error("ranks needs axis_name; a shard_map or pmap has the ranks of its mesh")
        function = Function.of(fn, example_args, donate_argnums, static_argnums)
        if axis_name is not None:
            function = function._replace(fn=on_each_rank(fn, axis_name, ranks or rank_count()))
        options = compiler.as_options(
            disable, target=target, bucket_bytes=bucket_bytes, bucket_count=bucket_count, link=link
        )
        return Step(function, options, example_args)
