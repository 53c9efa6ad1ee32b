"""The programs of one step: one for each set of input shapes and condition of the model."""

import functools
import math
import weakref
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import NamedTuple

import torch

from stepc.errors import Error
from stepc.recent import Recent
from stepc.torch.binding import Binding
from stepc.torch.capture import Objective
from stepc.torch.cuts import count_parts, cut_matters
from stepc.torch.devices import Device
from stepc.torch.distributed import announcing_failure
from stepc.torch.executable import Compiled, Executable, compile_program
from stepc.torch.guard import Guard
from stepc.torch.mesh import Placement
from stepc.torch.options import Options
from stepc.torch.own_states import OwnStates
from stepc.torch.program import Program, write_program
from stepc.torch.stale import StaleWeights
from stepc.torch.states import Attribute, State


class Variant(NamedTuple):
    shapes: list[torch.Size]
    guard: Guard
    binding: Binding
    program: Program
    executable: Executable
    written_elsewhere: list[torch.Tensor]
    """The model's tensors that other stages hold, and that are out of date here after a step."""

    def accepts(self, shapes: list[torch.Size]) -> bool:
        return shapes == self.shapes and self.guard.holds() and self.binding.refresh()


class Variants:
    """They all train one state, so each leaves it on the ranks where the first one put it."""

    def __init__(
        self,
        objective: Objective,
        optimizer: torch.optim.Optimizer,
        options: Options,
        device: Device,
    ) -> None:
        self._objective, self._optimizer, self._options = objective, optimizer, options
        self._device = device
        self._variants = Recent[Variant]()
        self._placements: dict[str, Placement] = {}
        self.executables = weakref.WeakValueDictionary[tuple[str, int, int], Executable]()
        self._usual_part = 0
        self._cut_matters = False
        self.own_states = OwnStates(optimizer, device.place)

    @property
    def latest(self) -> Variant:
        return self._variants.latest

    def choose(self, inputs: Sequence[torch.Tensor]) -> Variant:
        shapes = [tensor.shape for tensor in inputs]
        if found := self._variants.find(lambda variant: variant.accepts(shapes)):
            return found
        changed = self._variants and self.latest.guard.changed_name()
        cause = f"a new value of '{changed}'" if changed else "other shapes or options"
        return self._variants.add(self._new(inputs), cause)

    def _options_for(self, inputs: Sequence[torch.Tensor]) -> Options:
        options, lengths = self._options, [len(x) for x in inputs if x.dim()]
        rows, common = max(lengths, default=0), math.gcd(*lengths)
        if not self._variants:
            self._usual_part = rows // options.accumulate
        elif options.combine == "whole-batch":
            usual, matters = self._usual_part, self._cut_matters
            count = count_parts(rows, common, options.accumulate, usual, matters)
            return replace(options, accumulate=count)
        return options

    @torch.inference_mode(False)  # Its tensors outlive the caller's mode.
    def _new(self, inputs: Sequence[torch.Tensor]) -> Variant:
        model, options = self._objective.model, self._options_for(inputs)
        stale = StaleWeights.of(model)
        with announcing_failure(), stale.quiet() if stale else nullcontext():
            write = functools.partial(
                write_program, self._objective, self._optimizer, inputs, held_by=self._holders()
            )
            program = write(options)
            key = (program.digest, options.accumulate, torch.get_num_threads())
            executable = self.executables.get(key)
            if executable is None:
                compiled = compile_program(program, options, write)
                program = compiled.program
            elif (compiled := executable.compiled).options.combine != options.combine:
                program = write(compiled.options)
            program = program._replace(states=self._placed(program.states, compiled))
            binding = Binding(program.states, self._optimizer, self._device)
            binding.refresh()
        self._cut_matters |= cut_matters(compiled)
        if self._options_for(inputs) != options:  # As at the first call after `train()`.
            return self._new(inputs)
        if executable is None:
            executable = self.executables[key] = Executable(compiled, self._device)
        self._placements |= {state.name: state.placement for state in program.states}
        guard = Guard(self._optimizer, program.pinned, program.watched)
        attributes = (state for state in program.states if isinstance(state, Attribute))
        elsewhere = [state.find() for state in attributes if state.is_lost_by_stepping()]
        return Variant([x.shape for x in inputs], guard, binding, program, executable, elsewhere)

    def _holders(self) -> dict[str, tuple[int, ...]]:
        """Keeps the cuts from moving to where they would balance another shape better."""
        if self._options.position.stages == 1 or self._objective.stage_starts:
            return {}
        states = (state for variant in self._variants for state in variant.program.states)
        return {s.name: s.placement.stages for s in states if isinstance(s, Attribute)}

    def _placed(self, declared: Sequence[State], compiled: Compiled) -> list[State]:
        states = self.own_states.among(declared, compiled.artifact)
        for state, described in zip(states, compiled.artifact.description["states"], strict=True):
            placement = Placement.of(described, self._options.position)
            if placement != (earlier := self._placements.get(state.name, placement)):
                raise Error(
                    f"'{state.name}' is {earlier}, but this call needs it {placement}. Compile "
                    "another step, and load this one's state_dict() into it"
                )
            state.placement = placement
        return states
