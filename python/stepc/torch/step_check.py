"""`step.check`: the passes on a real batch, and the generated code beside eager PyTorch."""

import ctypes
import warnings
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import torch
from torch.optim import Optimizer

from stepc import checking
from stepc.checking import Check, Comparison, Precision, Tensors, Verdict
from stepc.errors import Error, StepWarning
from stepc.native import compiler
from stepc.native.runtime import Artifact, Buffers
from stepc.source import origin
from stepc.torch import eager
from stepc.torch.batch import Batch, as_arguments
from stepc.torch.capture import Objective
from stepc.torch.devices import Device
from stepc.torch.dtypes import DTYPES, native_copy
from stepc.torch.executable import Compiled
from stepc.torch.mesh import Position
from stepc.torch.options import Options
from stepc.torch.program import Program, write_program
from stepc.torch.runner import Runner
from stepc.torch.stale import StaleWeights
from stepc.torch.states import Attribute, Seed, State

_EAGER = "eager PyTorch"


def _is_random(program: Program) -> bool:
    return any(isinstance(state, Seed) for state in program.states)


def _state_key(state: State) -> str:
    return f"the state '{state.name}'"


def _input_key(name: str) -> str:
    return f"the input '{name}'"


class _Contest:
    """Takes one step in either way, on one rank and on copies."""

    def __init__(
        self,
        objective: Objective,
        optimizer: Optimizer,
        program: Program,
        options: Options,
        device: Device,
    ) -> None:
        self._objective, self._optimizer, self._device = objective, optimizer, device
        self._states, self._clip = program.states, options.clip_grad_norm
        artifact = Artifact(compiler.compile_text(program.text, options.for_compiler()).data)
        self._runner = Runner(artifact, device)

    def _inputs(self, start: Tensors) -> list[torch.Tensor]:
        return [
            self._device.fetch(start[_input_key(n)]).clone() for n in self._objective.batch.names
        ]

    def _outcome(self, results: Sequence[torch.Tensor], states: Sequence[torch.Tensor]) -> Tensors:
        loss, *others = map(native_copy, results)
        outcome = {"the loss": loss.reshape(())}
        if self._clip is not None:
            outcome["the gradients' norm"] = others.pop()
        outcome |= {f"tensor {i} of the extras": extra for i, extra in enumerate(others)}
        pairs = zip(self._states, states, strict=True)
        return outcome | {_state_key(s): native_copy(x) for s, x in pairs if s.kind != "setting"}

    def compiled(self, start: Tensors) -> Tensors:
        device = self._device
        memory, addresses = [], []
        for state in self._states:
            is_on_host = state.kind == "setting"
            memory.append(
                native_copy(start[_state_key(state)], "cpu" if is_on_host else device.place)
            )
            addresses.append(memory[-1].data_ptr() if is_on_host else device.address(memory[-1]))
        buffers = Buffers([tensor.nbytes for tensor in memory])
        buffers.point_at(addresses)
        results = self._runner.run(buffers, self._inputs(start))
        self._runner.executor.synchronize()
        return self._outcome(results, memory)

    def reference(self, start: Tensors) -> Tensors:
        attributes = [state.find() for state in self._states if isinstance(state, Attribute)]
        with eager.sandbox(self._objective, attributes):
            with torch.no_grad():
                for state in (state for state in self._states if state.kind != "setting"):
                    state.load(start[_state_key(state)], self._device.place)
            try:
                results = eager.train(
                    self._objective, self._optimizer, self._inputs(start), self._clip
                )
            except Exception as error:
                raise Error(f"{origin(error)}: {_EAGER} fails: {error}") from error
            return self._outcome(results, [state.current() for state in self._states])

    def shake(self, start: Tensors, epsilon: float, seed: int) -> Tensors:
        generator = torch.Generator().manual_seed(seed)
        steady = {_state_key(state) for state in self._states if state.kind != "parameter"}
        shaken = dict(start)
        for name, x in start.items():
            if x.is_floating_point() and name not in steady:
                signs = (
                    2 * torch.randint(2, x.shape, generator=generator, dtype=x.dtype, device="cpu")
                    - 1
                )
                shaken[name] = torch.where(x == x.trunc(), x, x * (1 + epsilon * signs))
        return shaken


def _plain(
    compiled: Compiled, inputs: Sequence[torch.Tensor]
) -> tuple[Options, list[torch.Tensor]]:
    """The options and the batch for which the step promises what eager PyTorch gives."""
    options = replace(
        compiled.options, position=Position(), shard_optimizer=False, amp=None, fp8=None
    )
    carries = any(state.kind == "buffer" and state.is_written for state in compiled.program.states)
    if options.combine == "whole-batch" and not carries:
        return options, list(inputs)
    first = [x[: len(x) // options.accumulate] if x.dim() else x for x in inputs]
    return replace(options, accumulate=1), first


def _compare_with_eager(
    objective: Objective,
    optimizer: Optimizer,
    compiled: Compiled,
    device: Device,
    inputs: Sequence[torch.Tensor],
    values: Mapping[str, torch.Tensor],
) -> Verdict:
    for state in compiled.program.states:
        if (
            isinstance(state, Attribute)
            and state.find().device != device.place
            and state.kind == "parameter"
        ):
            return checking.left_out(_EAGER, f"'{state.name}' is not on this rank's {device.place}")
    objective, optimizer = objective._replace(stage_starts=()), eager.blank_twin(optimizer)
    options, inputs = _plain(compiled, inputs)
    if has_dropout := _is_random(compiled.program):
        objective = eager.without_dropout(objective)
    with warnings.catch_warnings(action="ignore", category=StepWarning):
        program = write_program(objective, optimizer, inputs, options)
    if _is_random(program):
        return checking.left_out(_EAGER, "the step draws random numbers other than for dropout")

    start = {_input_key(n): x.cpu() for n, x in zip(objective.batch.names, inputs, strict=True)}
    for state in program.states:
        value = values[state.name] if state.name in values else state.current()
        start[_state_key(state)] = native_copy(value, dtype=DTYPES[state.type.element])
    precision = Precision.of(s.type.element.value for s in program.states if s.kind == "parameter")
    contest = _Contest(objective, optimizer, program, options, device)
    Comparison(
        _EAGER, contest.reference, contest.compiled, precision, contest.shake, torch.Tensor.double
    ).require_match(start)
    terms = {
        "on one rank": compiled.options.position.ranks > 1,
        "on the first micro-batch": options.accumulate != compiled.options.accumulate,
        "without low precision": compiled.options.amp or compiled.options.fp8,
        "without dropout": has_dropout,
    }
    return _EAGER, ", ".join(["matches the generated code", *filter(terms.get, terms)])


def _bytes_of(tensor: torch.Tensor) -> bytes:
    copy = native_copy(tensor)
    return ctypes.string_at(copy.data_ptr(), copy.nbytes)


def spread_arguments(
    batch: Batch, args: Sequence[Any], kwargs: Mapping[str, Any]
) -> tuple[Sequence[Any], Mapping[str, Any]]:
    """The arguments may also come as one tuple or mapping, as `stepc.compile` takes them."""
    try:
        batch.tensors(args, kwargs)
    except Error:
        if len(args) == 1 and not kwargs and isinstance(args[0], tuple | list | Mapping):
            return as_arguments(args[0])
    return args, kwargs


def check_step(
    objective: Objective,
    optimizer: Optimizer,
    compiled: Compiled,
    device: Device,
    inputs: Sequence[torch.Tensor],
    values: Mapping[str, torch.Tensor],
) -> Check:
    """`values` has the whole of each state."""
    description = compiled.artifact.description
    names = [each["name"] for each in description["inputs"]]
    verdicts = checking.check_passes(
        compiled.program.text,
        compiled.options.for_compiler(),
        description["report"]["peak_bytes"],
        zip(names, map(_bytes_of, inputs), strict=True),
        ((name, _bytes_of(value)) for name, value in values.items()),
        compiled.output.warnings,
    )
    stale = StaleWeights.of(objective.model)
    with stale.quiet() if stale else nullcontext():
        last = _compare_with_eager(objective, optimizer, compiled, device, inputs, values)
    return Check([*verdicts, last])
