"""The part of the training state that this rank holds, and how it is joined with the others'."""

import ctypes
import hashlib
import weakref
from collections.abc import Mapping, Sequence

import torch
from torch import nn

from stepc.errors import Error
from stepc.signals import Held
from stepc.torch import partial_optimizer
from stepc.torch.binding import Binding
from stepc.torch.devices import Device
from stepc.torch.dtypes import DTYPES, describe, native_copy
from stepc.torch.options import Options
from stepc.torch.shared_settings import SharedSettings
from stepc.torch.stale import StaleWeights
from stepc.torch.states import HOW_TO_LOAD, Attribute, OptimizerEntry, State
from stepc.torch.variants import Variant

_LOADED = "loaded"
_UNSAVED = " (model.state_dict() leaves out a buffer that is not persistent, so add it yourself)"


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
        self._is_sharded = options.is_sharded
        self._is_divided = options.position.stages > 1 or options.is_sharded
        self._was_broadcast = options.position.ranks == 1
        self._was_loaded = False
        self._settings = SharedSettings() if options.position.ranks > 1 else None
        self._token = object()
        self._part: str | None = None
        self._checked_group: object = None
        self._bindings_seen = weakref.WeakSet[Binding]()
        self._stale = StaleWeights.of(model) or StaleWeights()
        if options.position.stages > 1:
            self._stale.watch(model)
        if self._is_divided:
            partial_optimizer.watch(optimizer)

    def _find_record(self) -> None:
        """A step that was compiled later may have started it. Its hooks cause a new variant."""
        self._stale = StaleWeights.of(self._model) or self._stale

    def _name_part(self, states: Sequence[State]) -> str | None:
        """The same for two steps only if the optimizer state of one serves the other."""
        stage, stages, data_rank, data_size = self._position
        count = sum(state.kind == "parameter" and state.is_kept for state in states)
        words = [f"piece {data_rank} of {data_size}"] * self._is_sharded
        words += [f"the {count} parameters of stage {stage} of {stages}"] * (stages > 1)
        return " of ".join(words) or None

    def _has_other_part(self) -> bool:
        return partial_optimizer.part_of(self._optimizer) not in (None, self._part)

    def _lack(self, states: Sequence[State]) -> str:
        """Why this rank's own states are not fit to train or to save, if they are not."""
        for state in (state for state in states if state.placement.is_held):
            tensor = state.find()
            if isinstance(tensor, torch.Tensor) and tensor.is_meta:
                return f"'{state.name}' is on the meta device{_UNSAVED * (state.kind == 'buffer')}"
            if isinstance(state, Attribute) and tensor in self._stale:
                return f"an earlier step trained '{state.name}' on another stage"
        if self._has_other_part():
            part, needed = partial_optimizer.part_of(self._optimizer), self._part or "the whole"
            return f"the optimizer has the state for {part}, not for {needed}"
        return ""

    def _require_values(self, variant: Variant, occasion: str, is_collective: bool) -> None:
        mine = self._lack(variant.program.states) or _LOADED * self._was_loaded
        messages = variant.executable.exchange(mine, occasion) if is_collective else [mine]
        for rank, message in enumerate(messages):
            if message not in ("", _LOADED):
                where = f"on rank {rank}, " if len(messages) > 1 else ""
                raise Error(f"{where}{message}; {HOW_TO_LOAD}")
        if len(set(messages)) > 1:
            raise Error(
                f"rank {messages.index(_LOADED)} has called step.load_state_dict, but rank "
                f"{messages.index('')} has not; each rank must load its own part"
            )

    def _broadcast(self, variant: Variant) -> None:
        if not self._was_broadcast:
            variant.binding.fill_copies()
            with variant.binding.broadcasting():
                variant.executable.broadcast(variant.binding.buffers)
            self._was_broadcast = True

    def agree_if_loaded(self, variant: Variant) -> None:
        """Gives the holders of each state the first one's values, unless some are yet to come."""
        self._part = self._name_part(variant.program.states)
        lack = self._lack(variant.program.states)
        if not any(variant.executable.exchange(lack, "the end of stepc.compile")):
            self._broadcast(variant)

    def before_step(self, variant: Variant, inputs: Sequence[torch.Tensor]) -> None:
        self._check_holdings(variant, inputs)
        if self._settings:
            self._settings.before_step(variant)

    def _check_holdings(self, variant: Variant, inputs: Sequence[torch.Tensor]) -> None:
        """Only at first, after loading, and when another step has had the model since."""
        if variant.binding not in self._bindings_seen:
            self._bindings_seen.add(variant.binding)
            self._find_record()
        group = self._optimizer.param_groups[0]  # Loading the optimizer replaces it.
        is_unsure = group is not self._checked_group if self._is_divided else self._has_other_part()
        if self._stale.last_user is self._token and not is_unsure:
            return
        with Held():  # Or the ranks could part between two exchanges.
            self._require_values(variant, "the first step since compiling or loading", True)
            if self._position.stages > 1:
                self._require_same_share(variant, inputs)
            self._broadcast(variant)
            self._stale.last_user, self._checked_group = self._token, group
            self._was_loaded = False

    def after_step(self, variant: Variant) -> None:
        self._stale.add(variant.written_elsewhere)
        partial_optimizer.label(self._optimizer, self._part)
        if self._settings:
            self._settings.after_step()

    def _require_same_share(self, variant: Variant, inputs: Sequence[torch.Tensor]) -> None:
        digests = variant.executable.exchange(_digest(inputs), "the first step")
        for rank, digest in enumerate(digests):
            if digest != digests[first := rank % self._position.data_size]:
                raise Error(
                    f"ranks {first} and {rank} are stages of one pipeline, but got different "
                    "batches; choose each rank's share by step.position.data_rank, not by its rank"
                )

    def gather(self, variant: Variant) -> dict[str, torch.Tensor]:
        """Collective if the state is divided among the ranks."""
        states, binding = variant.program.states, variant.binding
        self._find_record()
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
        self._find_record()
        are_given = [state.name in given for state in states if isinstance(state, OptimizerEntry)]
        had_other_part = self._has_other_part()
        states = [state for state in states if state.name in given]
        with torch.no_grad():
            for state in states:
                if state.is_kept:
                    state.load(given[state.name], self._device.place)
                elif isinstance(state, OptimizerEntry):
                    state.put(None)
        attributes = [state for state in states if isinstance(state, Attribute)]
        self._stale.discard(state.find() for state in attributes if state.is_kept)
        self._stale.add([state.find() for state in attributes if not state.is_kept])
        self._stale.last_user, self._was_loaded = None, True
        if all(are_given) or (any(are_given) and not had_other_part):
            partial_optimizer.label(self._optimizer, self._part)
