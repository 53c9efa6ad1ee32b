"""`stepc.compile`, and the step that it returns."""

import copy
import functools
import os
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import torch
from torch import nn

from stepc.errors import Error, warn
from stepc.files import write_atomically
from stepc.native import compiler
from stepc.precision import AMP, FP8, as_amp, as_fp8
from stepc.profile import Profile
from stepc.torch import devices, optimizers
from stepc.torch.batch import Batch, as_arguments, positional_names
from stepc.torch.binding import Binding
from stepc.torch.capture import Objective
from stepc.torch.distributed import world_size
from stepc.torch.dtypes import DTYPES, describe, native_copy
from stepc.torch.executable import Executable, compile_program, tell_other_ranks
from stepc.torch.guard import Guard
from stepc.torch.options import Options, resolve_timeout
from stepc.torch.own_states import OwnState, with_own_states
from stepc.torch.program import Program, write_program

_VARIANTS_BEFORE_WARNING = 8
_VARIANTS_KEPT = 32


class _Variant(NamedTuple):
    """The step for one set of input shapes and one condition of the model."""

    shapes: list[torch.Size]
    guard: Guard
    binding: Binding
    program: Program
    executable: Executable

    def accepts(self, shapes: list[torch.Size]) -> bool:
        return shapes == self.shapes and self.guard.holds() and self.binding.refresh()


class Step:
    """One whole update of the user's own parameters, buffers and optimizer state."""

    grad_norm: torch.Tensor | None = None
    """The last step's norm before clipping. None without `clip_grad_norm`."""

    def __init__(
        self,
        objective: Objective,
        optimizer: torch.optim.Optimizer,
        options: Options,
        device: devices.Device,
        examples: Sequence[torch.Tensor],
    ) -> None:
        self._objective, self._optimizer, self._options = objective, optimizer, options
        self._device = device
        self._is_stuck = False
        self._executables = weakref.WeakValueDictionary[tuple[str, int], Executable]()
        self._own_states: dict[str, OwnState] = {}
        self._variants = [self._new_variant(examples)]  # The most recently used is first.
        if options.ranks > 1:
            _, _, binding, _, executable = self._variants[0]
            with binding.broadcasting():
                executable.broadcast(binding.buffers)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        """Gives the loss, or `(loss, extras)` if the loss function does."""
        inputs = self._objective.batch.tensors(args, kwargs, self._device)
        if self._device.is_asynchronous:
            for earlier in self._executables.values():
                earlier.executor.poll()
        _, _, binding, program, executable = self._variant_for(inputs)
        with binding.stepping():
            results = executable.run(binding.buffers, inputs)
        if self._options.clip_grad_norm is not None:
            self.grad_norm = results.pop()
        if not self._device.is_asynchronous:
            self._warn_if_stuck()
        if program.extras is None:
            return results[0]
        loss, *extras = (
            result.to(dtype) if dtype is torch.uint8 else result
            for result, dtype in zip(results, program.result_dtypes, strict=True)
        )
        return loss, program.extras.build(iter(extras))

    def profile(self, /, *args: Any, **kwargs: Any) -> Profile:
        """Takes a step, as a call does, and gives the time of each of its commands on all ranks."""
        inputs = self._objective.batch.tensors(args, kwargs, self._device)
        executor = self._variant_for(inputs).executable.executor
        executor.start_profile()
        try:
            self(*args, **kwargs)
        except Error:
            with suppress(Error):
                executor.finish_profile()
            raise
        return executor.finish_profile()

    def synchronize(self) -> None:
        """Waits for a GPU's steps, and raises the first fault among them."""
        if self._device.is_asynchronous:
            for executable in self._executables.values():
                executable.executor.synchronize()
            self._warn_if_stuck()

    def _warn_if_stuck(self) -> None:
        was_stuck, self._is_stuck = self._is_stuck, self.skipped and self.loss_scale == 1
        if self._is_stuck and not was_stuck:
            warn(
                "steps are being skipped although the loss scale is down to 1: the gradients are "
                "not finite in f16. Check the batch, or use bf16, level O1 or the black list"
            )

    @property
    def skipped(self) -> bool:
        """Whether the last step's gradients overflowed in f16, and it changed only the scale."""
        state = self._own_states.get("amp.skipped")
        return bool(state and state.find().item())

    @property
    def loss_scale(self) -> float:
        """What the next step will multiply the loss by. 1 without f16."""
        state = self._own_states.get("amp.loss_scale")
        return float(state.find().item()) if state else 1.0

    def _variant_for(self, inputs: Sequence[torch.Tensor]) -> _Variant:
        shapes = [tensor.shape for tensor in inputs]
        for index, variant in enumerate(self._variants):
            if variant.accepts(shapes):
                self._variants.insert(0, self._variants.pop(index))
                return variant
        self._variants = [self._new_variant(inputs), *self._variants[: _VARIANTS_KEPT - 1]]
        if len(self._variants) == _VARIANTS_BEFORE_WARNING:
            warn(
                f"the step has been compiled {len(self._variants)} times, for different input "
                "shapes or attributes of the model. Pad batches to a few sizes, and keep a number "
                "that changes in a tensor"
            )
        return self._variants[0]

    def _new_variant(self, inputs: Sequence[torch.Tensor]) -> _Variant:
        write = functools.partial(write_program, self._objective, self._optimizer, inputs)
        try:
            program = write(self._options)
            key = (program.digest, torch.get_num_threads())
            executable = self._executables.get(key)
            compiled = (
                executable.compiled
                if executable
                else compile_program(program, self._options, write)
            )
            program = program._replace(
                states=with_own_states(
                    program.states, compiled.artifact, self._own_states, self._device.place
                )
            )
            binding = Binding(program.states, self._optimizer, self._device)
            binding.refresh()
        except Error as error:
            tell_other_ranks(error, self._options)
            raise
        if executable is None:
            executable = self._executables[key] = Executable(compiled, self._device)
        guard = Guard(self._objective.model, self._optimizer, program.pinned)
        return _Variant([tensor.shape for tensor in inputs], guard, binding, program, executable)

    def ir(self, after: str | None = None) -> str:
        """The program as it was captured, or as it is after the pass of that name."""
        compiled = self._variants[0].executable.compiled
        return compiler.print_ir(compiled.program.text, compiled.options.for_compiler(), after)

    def report(self) -> dict[str, Any]:
        """What the compiler knows about the step, and whether it came from the cache."""
        executable = self._variants[0].executable
        report = copy.deepcopy(executable.compiled.artifact.description["report"])
        return {**report, "cache": "hit" if executable.compiled.output.was_cached else "miss"}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the artifact, which `stepc-run` can run."""
        write_atomically(path, self._variants[0].executable.compiled.output.data)

    def state_dict(self) -> dict[str, torch.Tensor]:
        """A copy of every state of the program on the CPU, as the next step would find it."""
        self.synchronize()
        states = self._variants[0].program.states
        return {state.name: native_copy(state.current()) for state in states}

    def load_state_dict(self, state_dict: Mapping[str, torch.Tensor], strict: bool = True) -> None:
        """Copies the states into the model and the optimizer, or changes nothing.

        Without `strict`, names that only the step or only the dict has are passed over, as for a
        checkpoint from another precision.
        """
        states = self._variants[0].program.states
        names = {state.name for state in states}
        differences = [
            f"{verb} {sorted(keys)}"
            for verb, keys in [("lacks", names - {*state_dict}), ("adds", {*state_dict} - names)]
            if keys
        ]
        if strict and differences:
            raise Error(f"the state dict {' and '.join(differences)}; strict=False loads the rest")
        states = [state for state in states if state.name in state_dict]
        for state in states:
            value = state_dict[state.name]
            expected = torch.empty(
                state.type.shape, dtype=DTYPES[state.type.element], device="meta"
            )
            given = describe(value) if isinstance(value, torch.Tensor) else type(value).__name__
            if given != describe(expected):
                raise Error(f"the state '{state.name}' must be {describe(expected)}, not {given}")
        with torch.no_grad():
            for state in states:
                state.load(state_dict[state.name])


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
    stages: int = 1,
    shard_optimizer: bool = False,
    disable: Iterable[str] = (),
    bucket_bytes: int | None = None,
    bucket_count: int | None = None,
    link: str | os.PathLike[str] | None = None,
    timeout: float | None = None,
) -> Step:
    """Compiles the forward pass, the backward pass and the optimizer's update into one step.

    It runs where the optimizer's parameters are: on the CPU or on one NVIDIA GPU.
    With `torch.distributed` initialised this is collective, and the step is data-parallel.

    Args:
        example_inputs: A tuple of positional arguments, or a mapping of keyword arguments.
        loss_fn: `(model, *args, **kwargs) -> loss` or `(loss, extras)`. By default the loss is the
            model's result, or that result's `loss`.
        amp: Mixed precision in "bf16" or "fp16", or a `stepc.AMP`.
        fp8: True or a `stepc.FP8` puts linear layers in 8 bits.
        stages, shard_optimizer: Only the defaults are supported.
        accumulate: Splits each batch along its first dimension into this many micro-batches.
        combine: "whole-batch" gives the loss of the whole batch however it is split, and
            "average" the mean of the parts' losses.
        clip_grad_norm: The limit on the L2 norm of all the gradients together.
        disable: The names of passes to leave out.
        bucket_bytes, bucket_count: Limits on each fused allreduce.
        link: A link profile's name or file, from which the buckets are chosen otherwise.
        timeout: Seconds to wait for the other ranks. By default STEPC_TIMEOUT, or 600.
    """
    asked = {"stages": stages != 1, "shard_optimizer": shard_optimizer}
    if refused := [name for name, value in asked.items() if value]:
        raise Error(f"this version of stepc does not support {' or '.join(refused)}")
    if not isinstance(model, nn.Module):
        raise Error(f"the model must be a torch.nn.Module, not {type(model).__name__}")
    optimizers.check(optimizer)
    device = devices.device_at(optimizers.place_of(optimizer))
    options = Options(
        target=device.target,
        tf32=device.tf32,
        ranks=world_size(),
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
    args, kwargs = as_arguments(example_inputs)
    names = positional_names(loss_fn)[1:] if loss_fn else positional_names(model.forward)
    batch = Batch(args, kwargs, names)
    try:
        examples = batch.tensors(args, kwargs, device)
    except Error as error:
        tell_other_ranks(error, options)
        raise
    return Step(Objective(model, loss_fn, batch), optimizer, options, device, examples)
