"""States that passes declare, such as the loss scale, which have no home in PyTorch.

They are lent to the optimizer's first parameter group, so that its `state_dict` has them.
"""

from collections.abc import Sequence
from typing import Any

import torch

from stepc.ir import Element
from stepc.native.runtime import Artifact
from stepc.torch.dtypes import DTYPES
from stepc.torch.states import State

_KEY = "stepc_state"


class OwnState(State):
    def __init__(self, artifact: Artifact, index: int, place: torch.device) -> None:
        entry = artifact.description["states"][index]
        dtype = DTYPES[Element(entry["type"])]
        first = torch.empty(entry["shape"], dtype=dtype, device="cpu")
        artifact.initialize_state(index, first.data_ptr(), first.nbytes)
        self._tensor = first.to(place)
        super().__init__(entry["name"], self._tensor)
        self._initial = first.clone()
        self.kind, self.is_written = entry["kind"], entry["written"]

    def find(self) -> Any:
        return self._tensor

    def resume(self, value: object) -> None:
        """Starts afresh if given nothing, or the state of another recipe."""
        if not isinstance(value, torch.Tensor) or value.shape != self._initial.shape:
            value = self._initial
        self._tensor.copy_(value)


class OwnStates:
    """One of each name serves all the programs of a step."""

    def __init__(self, optimizer: torch.optim.Optimizer, place: torch.device) -> None:
        self._optimizer, self._place = optimizer, place
        self._states: dict[str, OwnState] = {}
        self._tensors: dict[str, torch.Tensor] = {}
        self._last_seen: object = None

    def among(self, declared: Sequence[State], artifact: Artifact) -> list[State]:
        """Every state of the artifact, in its order."""
        self.follow_optimizer()
        known = {state.name: state for state in declared}
        names = [entry["name"] for entry in artifact.description["states"]]
        for index, name in enumerate(names):
            if name not in known and name not in self._states:
                state = OwnState(artifact, index, self._place)
                state.resume(self._tensors.get(name))
                self._tensors[name], self._states[name] = state.find(), state
        return [known.get(name) or self._states[name] for name in names]

    def value(self, name: str, default: float) -> float:
        self.follow_optimizer()
        return float(self._tensors[name]) if name in self._states else default

    def follow_optimizer(self) -> None:
        """Takes the values that a checkpoint or another step has brought."""
        found = self._optimizer.param_groups[0].get(_KEY)
        if found is not self._last_seen:
            given = dict(found or {})
            for name, state in self._states.items():
                state.resume(given.get(name))
            # The rest may be for a program that is yet to be compiled.
            self._tensors = given | {name: state.find() for name, state in self._states.items()}
            self._last_seen = found

    def lend(self) -> None:
        """Comes after they have been written."""
        if self._states:
            self._last_seen = self._optimizer.param_groups[0][_KEY] = self._tensors
