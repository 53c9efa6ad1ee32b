"""`step.check`: the passes on a real batch, and the generated code beside eager PyTorch."""

import ctypes
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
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
from stepc.torch.mesh import Position
from stepc.torch.options import Options
from stepc.torch.program import Program, write_program
from stepc.torch.runner import Runner
from stepc.torch.stale import StaleWeights
from stepc.torch.states import Attribute, Seed, State
from stepc.torch.variants import Variant

_EAGER = "eager PyTorch"
_OCCASION = "step.check"

_Inputs = Sequence[torch.Tensor]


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

    def hold(self, batches: Sequence[_Inputs], values: Tensors) -> int:
        """Requires a match on the first batch that has a loss of its own, and gives its index.

        A part of a batch has none if all its labels are ignored.
        """
        states = {}
        for state in self._states:
            value = values[state.name] if state.name in values else state.current()
            states[_state_key(state)] = native_copy(value, dtype=DTYPES[state.type.element])
        keys = list(map(_input_key, self._objective.batch.names))
        starts = [dict(zip(keys, batch, strict=True)) | states for batch in batches]
        have_loss = (i for i, x in enumerate(starts) if not self.reference(x)["the loss"].isnan())
        index = next(have_loss, 0) if len(starts) > 1 else 0
        types = (s.type.element.value for s in self._states if s.kind == "parameter")
        precision = Precision.of(types)
        Comparison(
            _EAGER, self.reference, self.compiled, precision, self.shake, torch.Tensor.double
        ).require_match(starts[index])
        return index


def _write(
    objective: Objective, optimizer: Optimizer, inputs: _Inputs, options: Options
) -> Program:
    """The step's own compilation has given the warnings."""
    with warnings.catch_warnings(action="ignore", category=StepWarning):
        return write_program(objective, optimizer, inputs, options)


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


class Checker:
    """Checks one variant of a step. With several ranks, each judges the shares of all."""

    def __init__(
        self, objective: Objective, optimizer: Optimizer, device: Device, variant: Variant
    ) -> None:
        self._objective, self._optimizer, self._device = objective, optimizer, device
        self._program, self._executable = variant.program, variant.executable
        self._compiled = variant.executable.compiled

    def check(self, inputs: _Inputs, values: Tensors) -> Check:
        """`values` has the whole of each state."""
        count = self._compiled.options.position.data_size
        copies = [x.detach().cpu().clone(memory_format=torch.contiguous_format) for x in inputs]
        shares = [self._executable.all_gather(x, _OCCASION)[:count] for x in copies]
        stale = StaleWeights.of(self._objective.model)
        with self._failing_together(), stale.quiet() if stale else nullcontext():
            self._require_current(inputs)
            verdicts = self._check_passes(shares, values)
            batch = [torch.cat(each) if each[0].dim() else each[0] for each in shares]
            verdicts.append(self._compare_with_eager(batch, values))
        return Check(verdicts)

    @contextmanager
    def _failing_together(self) -> Iterator[None]:
        """The ranks' buffers and Python values may differ, and so may what they find."""
        failure = None
        try:
            yield
        except Exception as error:
            failure = error
        mine = (str(failure) or repr(failure)) if failure else ""
        messages = self._executable.exchange(mine, f"the end of {_OCCASION}")
        if len(set(messages)) > 1:
            rank = next(rank for rank, message in enumerate(messages) if message)
            raise Error(f"on rank {rank}, {messages[rank]}") from failure
        if failure:
            raise failure

    def _require_current(self, inputs: _Inputs) -> None:
        """Eager is compared with a new trace, which says nothing of a program that is stale."""
        program = _write(self._objective, self._optimizer, inputs, self._compiled.options)
        if program.digest != self._compiled.program.digest:
            raise Error(
                "the step runs another program than its code gives now: a value that it cannot "
                "watch has changed, such as an environment variable or an element of a NumPy "
                "array. Keep that value in a tensor, or compile the step again"
            )

    def _check_passes(self, shares: Sequence[_Inputs], values: Tensors) -> list[Verdict]:
        program, options, output, artifact = self._compiled
        names = [each["name"] for each in artifact.description["inputs"]]
        return checking.check_passes(
            program.text,
            options.for_compiler(),
            artifact.description["report"]["peak_bytes"],
            ((n, _bytes_of(x)) for n, each in zip(names, shares, strict=True) for x in each),
            ((name, _bytes_of(value)) for name, value in values.items()),
            output.warnings,
        )

    def _plain(self, batch: _Inputs) -> tuple[Options, list[_Inputs]]:
        """The options, and the batches, for which the step promises what eager PyTorch gives."""
        given = self._compiled.options
        parts = given.accumulate * given.position.data_size
        options = replace(given, position=Position(), shard_optimizer=False, amp=None, fp8=None)
        carries = any(s.kind == "buffer" and s.is_written for s in self._program.states)
        if options.combine == "whole-batch" and not carries:
            return replace(options, accumulate=parts), [batch]
        return replace(options, accumulate=1), [
            [x.tensor_split(parts)[i] if x.dim() else x for x in batch] for i in range(parts)
        ]

    def _compare_with_eager(self, batch: _Inputs, values: Tensors) -> Verdict:
        place = self._device.place
        for state in self._program.states:
            is_parameter = isinstance(state, Attribute) and state.kind == "parameter"
            if is_parameter and state.find().device != place:
                return checking.left_out(_EAGER, f"'{state.name}' is not on this rank's {place}")
        objective = self._objective._replace(stage_starts=())
        optimizer = eager.blank_twin(self._optimizer)
        options, batches = self._plain(batch)
        if has_dropout := _is_random(self._program):
            objective = eager.without_dropout(objective)
        program = _write(objective, optimizer, batches[0], options)
        if _is_random(program):
            reason = "the step draws random numbers other than for dropout"
            return checking.left_out(_EAGER, reason)

        part = _Contest(objective, optimizer, program, options, self._device).hold(batches, values)
        which = f"micro-batch {part}" if part else "the first micro-batch"
        given = self._compiled.options
        terms = {
            "on one rank": given.position.ranks > 1,
            f"on {which}": len(batches) > 1,
            "without low precision": given.amp or given.fp8,
            "without dropout": has_dropout,
        }
        return _EAGER, ", ".join(["matches the generated code", *filter(terms.get, terms)])
