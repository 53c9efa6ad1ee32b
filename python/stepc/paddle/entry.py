"""`stepc.paddle.compile`."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import paddle

from stepc.errors import Error
from stepc.native import compiler
from stepc.native.mpi import rank_count
from stepc.paddle.step import Step
from stepc.paddle.tracing import Objective
from stepc.paddle.variant import Options
from stepc.precision import AMP, FP8, as_amp, as_fp8


def compile(
    layer: paddle.nn.Layer,
    optimizer: paddle.optimizer.Optimizer,
    example_inputs: Sequence[Any] | Mapping[str, Any] | paddle.Tensor,
    loss_fn: Callable[..., Any] | None = None,
    *,
    amp: str | paddle.dtype | AMP | None = None,
    fp8: bool | FP8 | None = None,
    accumulate: int = 1,
    combine: str = "whole-batch",
    disable: Iterable[str] = (),
    bucket_bytes: int | None = None,
    bucket_count: int | None = None,
    link: str | os.PathLike[str] | None = None,
    target: str = "cpu",
) -> Step:
    """Compiles the forward pass, the backward pass and the optimizer's update into one step.

    Under `mpiexec` the step is data-parallel over all the ranks. The keywords are those of
    `stepc.compile`; gradients are clipped as the optimizer's `grad_clip` says.

    Args:
        example_inputs: A tuple of positional arguments, or a mapping of keyword arguments.
        loss_fn: `(layer, *args, **kwargs) -> loss` or `(loss, extras)`. By default the layer's
            result is that, or has a `loss`.
    """
    if not isinstance(layer, paddle.nn.Layer):
        raise Error(f"the layer must be a paddle.nn.Layer, not {type(layer).__name__}")
    if not paddle.in_dynamic_mode():
        raise Error(
            "stepc.paddle.compile needs dynamic mode; a static program is saved and given "
            "to `stepc compile`"
        )
    if isinstance(accumulate, bool) or not isinstance(accumulate, int) or accumulate < 1:
        raise Error(f"accumulate must be a positive integer, not {accumulate!r}")
    given = compiler.as_options(
        disable, target=target, bucket_bytes=bucket_bytes, bucket_count=bucket_count, link=link
    )
    for recipe in (as_amp(amp), as_fp8(fp8)):
        given += recipe.for_compiler() if recipe else []
    options = Options(rank_count(), accumulate, str(combine), given)
    objective = Objective(layer, loss_fn)
    if isinstance(example_inputs, Mapping):
        return Step(objective, optimizer, options, (), example_inputs)
    is_several = isinstance(example_inputs, tuple | list)
    return Step(
        objective, optimizer, options, example_inputs if is_several else [example_inputs], {}
    )
