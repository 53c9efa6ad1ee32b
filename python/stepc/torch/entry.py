"""`stepc.compile`."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import torch
from torch import nn

from stepc.errors import Error
from stepc.precision import AMP, FP8, as_amp, as_fp8
from stepc.torch import devices, optimizers
from stepc.torch.batch import Batch, as_arguments, positional_names
from stepc.torch.capture import Objective
from stepc.torch.distributed import announcing_failure
from stepc.torch.mesh import position
from stepc.torch.mistakes import explaining_call, refuse_lazy
from stepc.torch.options import Options, resolve_timeout
from stepc.torch.stage_marks import stage_starts
from stepc.torch.step import Step


def _target(device: devices.Device, asked: object) -> str:
    if asked is None:
        return device.target
    if device.target != "cpu" or not isinstance(asked, str) or not asked.startswith("x86-64"):
        raise Error(
            f"target is for a model on the CPU, and is a level such as 'x86-64-v3', not {asked!r}"
        )
    return asked


def compile(
    model: nn.Module,
    optimizer: torch.optim.Optimizer,
    example_inputs: Sequence[Any] | Mapping[str, Any] | torch.Tensor,
    loss_fn: Callable[..., Any] | None = None,
    *,
    amp: str | torch.dtype | AMP | None = None,
    fp8: bool | FP8 | None = None,
    accumulate: int = 1,
    combine: str = "whole-batch",
    clip_grad_norm: float | None = None,
    stages: int | Sequence[nn.Module | str] = 1,
    schedule: str = "1f1b",
    shard_optimizer: bool = False,
    disable: Iterable[str] = (),
    bucket_bytes: int | None = None,
    bucket_count: int | None = None,
    link: str | os.PathLike[str] | None = None,
    target: str | None = None,
    timeout: float | None = None,
) -> Step:
    """Compiles the forward pass, the backward pass and the optimizer's update into one step.

    It runs where the optimizer's parameters are: on the CPU or on one NVIDIA GPU.
    With `torch.distributed` initialised this is collective, and the step spans every rank.

    Args:
        example_inputs: A tuple of positional arguments, or a mapping of keyword arguments.
        loss_fn: `(model, *args, **kwargs) -> loss` or `(loss, extras)`. By default the loss is the
            model's result, or that result's `loss`.
        amp: Mixed precision in "bf16" or "fp16", or a `stepc.AMP`.
        fp8: True or a `stepc.FP8` puts linear layers in 8 bits.
        accumulate: Splits each batch along its first dimension into this many micro-batches.
        combine: "whole-batch" gives the loss of the whole batch however it is split, and
            "average" the mean of the parts' losses.
        clip_grad_norm: The limit on the L2 norm of all the gradients together.
        stages: Cuts the model into a pipeline of this many stages, or at these submodules, which
            start stages 1, 2 and so on. `stepc.position(stages)` gives this rank's place.
        schedule: The order of a stage's work, "1f1b" or "f-then-b".
        shard_optimizer: Divides the optimizer's state and work among the data-parallel ranks.
        disable: The names of passes to leave out.
        bucket_bytes, bucket_count: Limits on each fused allreduce.
        link: A link profile's name or file, from which the buckets are chosen otherwise.
        target: For a CPU, a level such as "x86-64-v3" (AVX2) to generate code for, so that a saved
            step also runs on other processors. By default, all that this one has.
        timeout: Seconds to wait for the other ranks. By default STEPC_TIMEOUT, or 600.
    """
    if not isinstance(model, nn.Module):
        raise Error(f"the model must be a torch.nn.Module, not {type(model).__name__}")
    refuse_lazy(model)
    optimizers.check(optimizer)
    starts, own_position = stage_starts(model, stages), position(stages)
    args, kwargs = as_arguments(example_inputs)
    names = positional_names(loss_fn)[1:] if loss_fn else positional_names(model.forward)
    batch = Batch(args, kwargs, names)
    with announcing_failure():
        examples = batch.tensors(args, kwargs)
        device = devices.device_at(devices.place_of(optimizers.parameters_of(optimizer), examples))
        batch.check(examples, device)
    options = Options(
        target=_target(device, target),
        tf32=device.tf32,
        position=own_position,
        schedule=schedule,
        shard_optimizer=shard_optimizer,
        amp=as_amp(amp),
        fp8=as_fp8(fp8),
        accumulate=accumulate,
        combine=combine,
        clip_grad_norm=clip_grad_norm,
        disable=(disable,) if isinstance(disable, str) else tuple(disable),
        bucket_bytes=bucket_bytes,
        bucket_count=bucket_count,
        link=link,
        timeout=resolve_timeout(timeout),
    )
    objective = Objective(model, loss_fn, batch, stage_starts=starts)
    with explaining_call(model, loss_fn, args, kwargs):
        return Step(objective, optimizer, options, device, examples)
