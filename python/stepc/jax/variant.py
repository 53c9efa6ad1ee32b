"""The program for one set of argument types, and how a call's arrays reach it."""

from collections.abc import Sequence
from typing import Any

import jax

from stepc.errors import Error, warn
from stepc.host_program import HostProgram, Slot
from stepc.jax.arrays import Allocator, byte_count, reader
from stepc.jax.donation import pair_donations
from stepc.jax.lowering import write_stablehlo
from stepc.native import compiler


def _plain(leaves: Sequence[Any]) -> list[Any]:
    """Without their shardings."""
    return [jax.ShapeDtypeStruct(x.shape, x.dtype, weak_type=x.weak_type) for x in leaves]


def _split_slots(slots: Sequence[Slot], arrays: Sequence[Any], shares: int) -> list[int]:
    """The slots that take only this rank's rows of an array."""
    sizes = list(map(byte_count, arrays))
    if len(slots) != len(sizes) or any(
        size not in (slot.nbytes, slot.nbytes * shares)
        for slot, size in zip(slots, sizes, strict=True)
    ):
        raise Error("a step can take and give only plain arrays and keys, not a jax.Ref or float0")
    return [i for i, slot in enumerate(slots) if slot.nbytes != sizes[i]]


class Variant:
    def __init__(self, traced: Any, options: compiler.Options) -> None:
        pairs = pair_donations(traced)
        self.program = program = HostProgram(write_stablehlo(traced, pairs), options)
        described = jax.tree.leaves(traced.args_info)
        self.arguments = arguments = [jax.ShapeDtypeStruct(x.shape, x.dtype) for x in described]
        results, self._result_tree = jax.tree.flatten(traced.out_info)
        self.jaxpr, self.pairs = traced.jaxpr, pairs
        self._states = list(pairs)
        self._inputs = [i for i in range(len(arguments)) if i not in pairs]
        if unused := sum(described[i].donated for i in self._inputs):
            warn(f"{unused} donated array(s) have no result of their type, and are only read")

        order = [*pairs.values(), *sorted(set(range(len(results))) - set(pairs.values()))]
        self._places = sorted(range(len(order)), key=order.__getitem__)
        made = _plain([results[i] for i in order])
        self._allocate = Allocator(made, len(pairs))
        inputs = [arguments[i] for i in self._inputs]
        self._readers = list(map(reader, inputs))
        self._split_inputs = _split_slots(program.inputs, inputs, program.data_ranks)
        self._split_states = _split_slots(program.states, made[: len(pairs)], program.data_ranks)
        _split_slots(program.results, made[len(pairs) :], 1)

    def slots(self) -> dict[int, Slot]:
        """The state or the input that each of the arguments' leaves is."""
        slots = [*self.program.states, *self.program.inputs]
        return dict(zip([*self._states, *self._inputs], slots, strict=True))

    def run(self, leaves: Sequence[Any]) -> Any:
        program = self.program
        # Whatever may refuse the call comes before the donated arrays are given up.
        share = program.data_index()
        views = [read(leaves[i]) for read, i in zip(self._readers, self._inputs, strict=True)]
        arrays = self._allocate([leaves[i] for i in self._states])

        addresses = [array.unsafe_buffer_pointer() for array in arrays]
        states, results = addresses[: len(self._states)], addresses[len(self._states) :]
        inputs = [view.ctypes.data for view in views]
        for i in self._split_inputs:
            inputs[i] += share * program.inputs[i].nbytes
        for i in self._split_states:
            states[i] += share * program.states[i].nbytes
        program.run(states, inputs, results)
        for i in self._split_states:
            whole = program.states[i].nbytes * program.data_ranks
            program.executor().gather_state(i, addresses[i], whole)
        return self._result_tree.unflatten([arrays[i] for i in self._places])
