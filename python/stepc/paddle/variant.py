"""The program for one set of input types, and the memory that its states are in."""

import ctypes
from collections.abc import Mapping
from typing import Any, NamedTuple

import paddle

from stepc.errors import Error, warn
from stepc.host_program import HostProgram
from stepc.ir import Element
from stepc.native import compiler
from stepc.paddle import layers, optimizers, tensors
from stepc.paddle.batch import Batch
from stepc.paddle.optimizers import Recipe
from stepc.paddle.tensors import Tensor
from stepc.paddle.tracing import Objective, Trace, trace
from stepc.paddle.update import LEARNING_RATE, Update
from stepc.source import definition

_SEED = "seed"


class Options(NamedTuple):
    ranks: int
    accumulate: int
    combine: str
    others: compiler.Options

    def for_compiler(self) -> compiler.Options:
        own = {"ranks": self.ranks, "accumulate": self.accumulate, "combine": self.combine}
        return [*((name, str(value)) for name, value in own.items()), *self.others]


def _update_for(traced: Trace, recipes: Mapping[int, Recipe]) -> Update:
    reached = traced.document.differentiated()
    named = sorted(traced.tensors.items())
    trained = {name: recipes[id(t)] for name, t in named if name in reached and id(t) in recipes}
    if not trained:
        raise Error("the loss has no gradient for any of the optimizer's parameters")
    types = {
        name: tensors.type_of(name, tensor)
        for name, tensor in named
        if name in trained
        or (isinstance(tensor, paddle.base.framework.EagerParamBase) and tensor.is_floating_point())
    }
    for name in trained:
        if types[name].element not in (Element.F32, Element.F64):
            raise Error(
                f"the parameter '{name}' is {types[name].element}; keep it in f32, and pass amp="
            )
        layers.refuse_gradient_hook(name, traced.tensors[name])
    return Update(tensors.element_of("loss", traced.loss_dtype), types, trained)


def _fit_to_loss(options: Options, objective: Objective, batch: Batch, part: Trace) -> Options:
    """A number such as `len(x)` is one part's, so the parts' losses can then only be averaged."""
    if options.combine != "whole-batch" or options.ranks * options.accumulate == 1:
        return options
    try:
        whole = trace(objective, batch, batch.shapes(times=options.ranks))
    except Error:  # The code is written for one rank's shapes.
        place = str(definition(objective.loss_fn or objective.layer.forward))
    else:
        if (use := part.document.first_use_of_size(whole.document)) is None:
            return options
        place = ":".join(map(str, use.get("stepc_source", ["<unknown>"])))
    warn(
        f"{place}: the size of the batch may be used as a number here, so the losses of its parts "
        'are averaged equally; use mean(), or pass combine="average"'
    )
    return options._replace(combine="average")


class Variant:
    def __init__(
        self,
        objective: Objective,
        optimizer: Any,
        options: Options,
        batch: Batch,
        own: dict[str, Tensor],
    ) -> None:
        """It adds to `own` the states that belong to neither the layer nor the optimizer."""
        traced = trace(objective, batch, batch.shapes(parts=options.accumulate))
        update = _update_for(traced, optimizers.recipes_of(optimizer))
        options = _fit_to_loss(options, objective, batch, traced)
        self.program = HostProgram(traced.document.text(update.text), options.for_compiler())
        self._optimizer, self._own = optimizer, own
        self._extras, self._gives_norm = traced.extras, update.gives_norm
        self.held = traced.tensors
        """The parameters and buffers, by name."""
        self._accumulators = {
            name: (kind, traced.tensors[parameter])
            for name, (kind, parameter) in update.accumulators.items()
        }
        optimizers.create_accumulators(optimizer, [p for _, p in self._accumulators.values()])
        for index, slot in enumerate(self.program.states):
            if not any(slot.name in table for table in (self.held, self._accumulators, own)):
                own[slot.name] = tensor = tensors.allocate(slot)
                if slot.name != LEARNING_RATE:
                    self.program.artifact.initialize_state(index, tensor.data_ptr(), slot.nbytes)

    def _find(self, name: str) -> Tensor:
        if name in self._accumulators:
            return self._optimizer._get_accumulator(*self._accumulators[name])
        return self.held[name] if name in self.held else self._own[name]

    def states(self) -> dict[str, Tensor]:
        """The tensors themselves, in the program's order."""
        rate = float(self._optimizer.get_lr())
        ctypes.c_double.from_address(self._own[LEARNING_RATE].data_ptr()).value = rate
        found = {slot.name: self._find(slot.name) for slot in self.program.states}
        for slot in self.program.states:
            tensors.check_fits(slot, found[slot.name])
        return found

    def run(self, batch: Batch) -> tuple[Any, Tensor | None]:
        """Gives what the loss function does, and the gradients' norm."""
        states = self.states()
        if _SEED in states and _SEED in self._own:  # So `paddle.seed` governs dropout.
            seed = int(paddle.randint(0, 2**31 - 1).item())
            ctypes.c_int64.from_address(self._own[_SEED].data_ptr()).value = seed
        results = list(map(tensors.allocate, self.program.results))
        with tensors.contiguous([*states.values()]) as memory:
            self.program.run(*map(tensors.addresses, (memory, batch.tensors, results)))
        norm = results.pop() if self._gives_norm else None
        given = iter(results[1:])
        extras = paddle.utils.map_structure(lambda x: next(given) if x is ... else x, self._extras)
        return (results[0], *extras) if extras else results[0], norm
