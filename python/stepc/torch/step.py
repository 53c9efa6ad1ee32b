"""The step that `stepc.compile` returns."""

import copy
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from typing import Any

import torch

from stepc.checking import Check
from stepc.errors import warn
from stepc.files import write_atomically
from stepc.native import compiler
from stepc.native.runtime import STEP_TAKEN, Receipt
from stepc.profile import Profile
from stepc.signals import Held
from stepc.torch.capture import Objective
from stepc.torch.devices import Device
from stepc.torch.dtypes import native_copy
from stepc.torch.holdings import Holdings
from stepc.torch.options import Options
from stepc.torch.step_check import Checker, spread_arguments
from stepc.torch.variants import Variant, Variants


class Step:
    """One whole update of the user's own parameters, buffers and optimizer state."""

    grad_norm: torch.Tensor | None = None
    """The last step's norm before clipping. None without `clip_grad_norm`."""

    def __init__(
        self,
        objective: Objective,
        optimizer: torch.optim.Optimizer,
        options: Options,
        device: Device,
        examples: Sequence[torch.Tensor],
    ) -> None:
        self.position = options.position
        """This rank's stage, and its place among the ranks that share the batch."""
        self._batch, self._options, self._device = objective.batch, options, device
        self._objective, self._optimizer = objective, optimizer
        self._is_stuck = False
        self._holdings = Holdings(objective.model, optimizer, options, device)
        self._variants = Variants(objective, optimizer, options, device)
        self._holdings.agree_if_loaded(self._variants.choose(examples))

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        """Gives the loss, or `(loss, extras)` if the loss function does."""
        inputs = self._inputs(args, kwargs)
        if self._device.is_asynchronous:
            for earlier in self._variants.executables.values():
                earlier.executor.poll()
        variant = self._variants.choose(inputs)
        self._variants.own_states.follow_optimizer()
        self._holdings.before_step(variant, inputs)
        results, program = self._update(variant, inputs), variant.program
        if self._options.clip_grad_norm is not None:
            self.grad_norm = results.pop()
        if self._options.amp and not self._device.is_asynchronous:
            self._warn_if_stuck()
        if program.extras is None:
            return results[0]
        loss, *extras = (
            native_copy(result, result.device, dtype) if dtype is torch.uint8 else result
            for result, dtype in zip(results, program.result_dtypes, strict=True)
        )
        return loss, program.extras.build(iter(extras))

    def _update(self, variant: Variant, inputs: Sequence[torch.Tensor]) -> list[torch.Tensor]:
        """Wherever an exception arises, Ctrl-C included, all of the update happens or none."""
        binding = variant.binding
        generator_state = binding.generator_state()
        receipt: Receipt = []
        try:
            # A handler that saves a checkpoint must not run while new values are only in copies.
            with Held() if binding.has_copies else nullcontext():
                binding.begin_step()
                results = variant.executable.run(binding.buffers, inputs, receipt)
                self._finish(variant)
        except BaseException:
            with Held():
                if receipt == STEP_TAKEN:
                    self._finish(variant)
                else:
                    binding.take_back(generator_state)
            raise
        return results

    def _finish(self, variant: Variant) -> None:
        variant.binding.finish_step()
        self._holdings.after_step(variant)
        self._variants.own_states.lend()

    def _inputs(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[torch.Tensor]:
        inputs = self._batch.tensors(args, kwargs)
        self._batch.check(inputs, self._device)
        return inputs

    def profile(self, /, *args: Any, **kwargs: Any) -> Profile:
        """Takes a step, as a call does, and gives the time of each of its commands on all ranks."""
        executor = self._variants.choose(self._inputs(args, kwargs)).executable.executor
        return executor.profile(lambda: self(*args, **kwargs))

    def check(self, /, *args: Any, **kwargs: Any) -> Check:
        """Checks every pass on a batch, and the generated code against eager. It takes no step.

        It raises at the first pass that changes the result by more than it may, at the op that
        overflows, or at what differs from eager. With several ranks it is collective.
        """
        inputs = self._inputs(*spread_arguments(self._batch, args, kwargs))
        variant = self._variants.choose(inputs)
        checker = Checker(self._objective, self._optimizer, self._device, variant)
        return checker.check(inputs, self.state_dict())

    def synchronize(self) -> None:
        """Waits for a GPU's steps, and raises the first fault among them."""
        if self._device.is_asynchronous:
            for executable in self._variants.executables.values():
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
        return bool(self._variants.own_states.value("amp.skipped", False))

    @property
    def loss_scale(self) -> float:
        """What the next step will multiply the loss by. 1 without f16."""
        return self._variants.own_states.value("amp.loss_scale", 1.0)

    def named_parameters(self) -> Iterator[tuple[str, torch.Tensor]]:
        """The parameters that this rank holds. With stages, it never touches the others."""
        for state in self._variants.latest.program.states:
            if state.kind == "parameter" and state.is_kept:
                yield state.name, state.find()

    def ir(self, after: str | None = None) -> str:
        """The program as it was captured, or as it is after the pass of that name."""
        compiled = self._variants.latest.executable.compiled
        return compiler.print_ir(compiled.program.text, compiled.options.for_compiler(), after)

    def report(self) -> dict[str, Any]:
        """What the compiler knows about the step, and whether it came from the cache."""
        compiled = self._variants.latest.executable.compiled
        report = copy.deepcopy(compiled.artifact.description["report"])
        return {**report, **compiled.output.cache_report()}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the artifact, which `stepc-run` can run."""
        write_atomically(path, self._variants.latest.executable.compiled.output.data)

    def state_dict(self) -> dict[str, torch.Tensor]:
        """A copy of every state of the program on the CPU, as the next step would find it.

        With stages or a sharded optimizer this is collective, and every rank gets the whole.
        """
        self.synchronize()
        self._variants.own_states.follow_optimizer()
        return self._holdings.gather(self._variants.latest)

    def load_state_dict(self, state_dict: Mapping[str, torch.Tensor], strict: bool = True) -> None:
        """Copies this rank's part of a whole state into the model and the optimizer, or nothing.

        Every rank must call it. A tensor on the meta device is given memory. Without `strict`,
        names that only the step or only the dict has are passed over, as for a checkpoint from
        another precision.
        """
        with Held(), torch.inference_mode(False):
            self._variants.own_states.follow_optimizer()
            self._holdings.load(self._variants.latest.program.states, state_dict, strict)
            self._variants.own_states.lend()
