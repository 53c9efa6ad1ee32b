"""A program that is compiled and runs on the CPU, in memory that any framework may own."""

import copy
import math
import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from stepc import checking
from stepc.errors import Error, warn
from stepc.files import write_atomically
from stepc.ir import Shape
from stepc.native import compiler, mpi
from stepc.native.runtime import INPUT, RESULT, STATE, Artifact, Buffers, Executor
from stepc.profile import Profile


class Slot(NamedTuple):
    """A state, an input or a result: dense, row-major, and aligned to its elements."""

    name: str
    type: str
    shape: Shape
    nbytes: int
    """What one rank holds, which is a piece of a sharded state."""


def _slot(described: dict[str, Any], nbytes: int, data_ranks: int) -> Slot:
    shape = tuple(described["shape"])
    if described.get("sharded") and (count := math.prod(shape)):
        # An executor knows this too, but there is none until all the ranks are there.
        nbytes = nbytes // count * -(-count // data_ranks)
    return Slot(described["name"], described["type"], shape, nbytes)


class HostProgram:
    """Takes any text that the compiler does. One for several ranks runs under `mpiexec`."""

    def __init__(self, text: str, options: compiler.Options) -> None:
        self._text, self._options = text, options
        self._output = compiler.compile_text(text, options)
        for message in self._output.warnings:
            warn(message)
        self.artifact = Artifact(self._output.data)
        description = self.artifact.description
        self._mesh = {axis["name"]: axis["size"] for axis in description["mesh"]}
        self.ranks: int = math.prod(self._mesh.values())
        self.data_ranks: int = self._mesh.get("data", 1)
        self.states, self.inputs, self.results = (
            [
                _slot(each, self.artifact.tensor_bytes(role, index), self.data_ranks)
                for index, each in enumerate(description[key])
            ]
            for key, role in (("states", STATE), ("inputs", INPUT), ("results", RESULT))
        )
        self._inputs = Buffers([slot.nbytes for slot in self.inputs])
        self._results = Buffers([slot.nbytes for slot in self.results])
        self._bound: Sequence[int] | None = None
        self._executor: Executor | None = None

    def executor(self) -> Executor:
        """Made on first use, so that a step for many ranks can be compiled and saved on one."""
        if self._executor is None:
            if (target := self.artifact.description["target"]) != "cpu":
                raise Error(f"the step is for {target}; save it, and run it with stepc-run")
            if self.ranks > 1 and (launched := mpi.rank_count()) != self.ranks:
                raise Error(
                    f"the step is for {self.ranks} ranks, but the job has {launched}; "
                    f"start it with `mpiexec -n {self.ranks} python ...`"
                )
            self._executor = Executor(self.artifact, mpi=mpi.world() if self.ranks > 1 else None)
        return self._executor

    def data_index(self) -> int:
        """This rank's position along the axis that splits the batch."""
        self.executor()
        rank = mpi.world().rank if self.ranks > 1 else 0
        for name, size in reversed(self._mesh.items()):
            rank, index = divmod(rank, size)
            if name == "data":
                return int(index)
        return 0

    def bind(self, states: list[int]) -> Executor:
        """Takes an address for each state. It costs little while they stay the same."""
        executor = self.executor()
        if states != self._bound:
            self._bound = None
            buffers = Buffers([slot.nbytes for slot in self.states])
            buffers.point_at(states)
            executor.bind_state(buffers)
            self._bound = list(states)
        return executor

    def run(self, states: list[int], inputs: list[int], results: list[int]) -> None:
        """Takes an address for each slot, updates the states in place, and fills the results."""
        self._inputs.point_at(inputs)
        self._results.point_at(results)
        self.bind(states).run(self._inputs, self._results)

    def profile(self, steps: Callable[[], object]) -> Profile:
        return self.executor().profile(steps)

    def check_passes(
        self, inputs: Iterable[tuple[str, bytes]], states: Iterable[tuple[str, bytes]]
    ) -> list[checking.Verdict]:
        peak_bytes = self.artifact.description["report"]["peak_bytes"]
        return checking.check_passes(
            self._text, self._options, peak_bytes, inputs, states, self._output.warnings
        )

    def ir(self, after: str | None = None) -> str:
        return compiler.print_ir(self._text, self._options, after)

    def report(self) -> dict[str, Any]:
        report = copy.deepcopy(self.artifact.description["report"])
        return {**report, **self._output.cache_report()}

    def save(self, path: str | os.PathLike[str]) -> None:
        write_atomically(path, self._output.data)
