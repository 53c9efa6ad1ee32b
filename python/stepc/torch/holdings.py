"""The part of the training state that this rank holds, and how it is joined with the others'."""

import ctypes
import hashlib
import weakref
from collections.abc import Mapping, Sequence

import torch
from torch import nn

from stepc.errors import Error
from stepc.torch.binding import Binding
from stepc.torch.devices import Device
from stepc.torch.dtypes import DTYPES, describe, native_copy
from stepc.torch.options import Options
from stepc.torch.stale import PartialOptimizer, StaleWeights
from stepc.torch.states import HOW_TO_LOAD, Attribute, OptimizerEntry, State
from stepc.torch.variants import Variant


def _digest(tensors: Sequence[torch.Tensor]) -> str:
    digest = hashlib.blake2b()
    for tensor in map(native_copy, tensors):
        digest.update(ctypes.string_at(tensor.data_ptr(), tensor.nbytes))
    return digest.hexdigest()


def _check_loadable(states: Sequence[State], given: Mapping[str, object], strict: bool) -> None:
    names = {state.name for state in states}
    differences = [
        f"{verb} {sorted(keys)}"
        for verb, keys in [("lacks", names - {*given}), ("adds", {*given} - names)]
        if keys
    ]
    if strict and differences:
        raise Error(f"the state dict {' and '.join(differences)}; strict=False loads the rest")
    for state in (state for state in states if state.name in given):
        value = given[state.name]
        expected = describe(state.type.shape, DTYPES[state.type.element])
        if not isinstance(value, torch.Tensor):
            raise Error(f"the state '{state.name}' must be {expected}, not {type(value).__name__}")
        if (found := describe(value.shape, value.dtype)) != expected:
            raise Error(f"the state '{state.name}' must be {expected}, not {found}")
        if value.is_meta and state.is_kept:
            raise Error(
                f"the state dict's '{state.name}' is on the meta device, so it has no values"
            )


class Holdings:
    def __init__(
        self, model: nn.Module, optimizer: torch.optim.Optimizer, options: Options, device: Device
    ) -> None:
        self._model, self._optimizer = model, optimizer
        self._position, self._device = options.position, device
        self._is_divided = options.position.stages > 1 or options.is_sharded
        self._was_broadcast = options.position.ranks == 1
        self._token = object()
        self._bindings_seen = weakref.WeakSet[Binding]()
        self._stale, self._partial = StaleWeights(), PartialOptimizer()
        self._find_records()
        if options.position.stages > 1:
            self._stale.watch(model)
        if self._is_divided:
            self._partial.watch(optimizer)

    def _find_records(self) -> None:
        """A step that was compiled later may have started them. Its hooks cause a new variant."""
        self._stale = StaleWeights.of(self._model) or self._stale
        self._partial = PartialOptimizer.of(self._optimizer) or self._partial

    def _lack(self, states: Sequence[State]) -> str:
        """Why this rank's own states are not fit to train or to save, if they are not."""
        for state in (state for state in states if state.placement.is_held):
            tensor = state.find()
            if isinstance(tensor, torch.Tensor) and tensor.is_meta:
                return f"'{state.name}' is on the meta device"
            if (isinstance(state, Attribute) and tensor in self._stale) or (
                isinstance(state, OptimizerEntry)
                and self._partial.lacks(self._optimizer, state.parameter)
            ):
                return f"an earlier step trained '{state.name}' on another stage"
        return ""

    def _require_values(self, variant: Variant, occasion: str, is_collective: bool) -> None:
        mine = self._lack(variant.program.states)
        lacks = variant.executable.exchange(mine, occasion) if is_collective else [mine]
        for rank, lack in enumerate(lacks):
            if lack:
                where = f"on rank {rank}, " if len(lacks) > 1 else ""
                raise Error(f"{where}{lack}; {HOW_TO_LOAD}")

    def _broadcast(self, variant: Variant) -> None:
        if not self._was_broadcast:
            variant.binding.fill_copies()
            with variant.binding.broadcasting():
                variant.executable.broadcast(variant.binding.buffers)
            self._was_broadcast = True

    def agree_if_loaded(self, variant: Variant) -> None:
        """Gives the holders of each state the first one's values, unless some are yet to come."""
        lack = self._lack(variant.program.states)
        if not any(variant.executable.exchange(lack, "the end of stepc.compile")):
            self._broadcast(variant)

    def before_step(self, variant: Variant, inputs: Sequence[torch.Tensor]) -> None:
        """Checks only at first, and when another step has had the model since."""
        if variant.binding not in self._bindings_seen:
            self._bindings_seen.add(variant.binding)
            self._find_records()
        if self._stale.last_user is self._token:
            return
        is_plain = self._was_broadcast and not self._is_divided and self._stale.last_user is None
        self._require_values(variant, "the first step", is_collective=not is_plain)
        if self._position.stages > 1:
            self._require_same_share(variant, inputs)
        self._broadcast(variant)
        self._stale.last_user = self._token

    def _require_same_share(self, variant: Variant, inputs: Sequence[torch.Tensor]) -> None:
        digests = variant.executable.exchange(_digest(inputs), "the first step")
        for rank, digest in enumerate(digests):
            if digest != digests[first := rank % self._position.data_size]:
                raise Error(
                    f"ranks {first} and {rank} are stages of one pipeline, but got different "
                    "batches; choose each rank's share by step.position.data_rank, not by its rank"
                )

    def note_changes(self, elsewhere: Sequence[State]) -> None:
        """Other ranks have changed these states, which this one does not hold."""
        self._stale.add(state.find() for state in elsewhere if isinstance(state, Attribute))
        self._partial.add([s.parameter for s in elsewhere if isinstance(s, OptimizerEntry)])

    def gather(self, variant: Variant) -> dict[str, torch.Tensor]:
        """Collective if the state is divided among the ranks."""
        states, binding = variant.program.states, variant.binding
        self._find_records()
        self._require_values(variant, "state_dict(), which is collective", self._is_divided)
        if self._is_divided:
            if not binding.refresh():
                raise Error(
                    "a tensor of the model has changed its shape or type since the last step"
                )
            binding.fill_copies()

        def whole(index: int, state: State) -> torch.Tensor:
            if state.is_whole_here:
                return native_copy(state.current())
            tensor = torch.empty(state.type.shape, dtype=DTYPES[state.type.element], device="cpu")
            variant.executable.gather(binding.buffers, index, tensor)
            return tensor

        return {state.name: whole(index, state) for index, state in enumerate(states)}

    def load(
        self, states: Sequence[State], given: Mapping[str, torch.Tensor], strict: bool
    ) -> None:
        _check_loadable(states, given, strict)
        self._find_records()
        states = [state for state in states if state.name in given]
        with torch.no_grad():
            for state in states:
                if state.is_kept:
                    state.load(given[state.name], self._device.place)
                elif isinstance(state, OptimizerEntry):
                    state.put(None)
        kept = [state for state in states if state.is_kept]
        self._stale.discard(state.find() for state in kept if isinstance(state, Attribute))
        self._partial.discard(s.parameter for s in kept if isinstance(s, OptimizerEntry))
        self.note_changes([state for state in states if not state.is_kept])
