"""Keeps a program's states pointed at the user's own tensors."""

import operator
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any, NamedTuple

import torch
from torch._C._dynamo.guards import TensorGuards

from stepc.errors import Error
from stepc.native.runtime import Buffers
from stepc.signals import Held
from stepc.torch import host
from stepc.torch.devices import Device
from stepc.torch.dtypes import describe, is_aligned, objection_to
from stepc.torch.states import HOW_TO_LOAD, Attribute, Hyperparameter, OptimizerEntry, Seed, State

_ADDRESS = torch.Tensor.data_ptr


def _fits(state: State, tensor: object) -> bool:
    if not isinstance(tensor, torch.Tensor) or objection_to(tensor, or_meta=True):
        return False
    if tensor.requires_grad and state.kind == "buffer":
        return False
    return tensor.dtype is state.dtype and tensor.shape in (state.type.shape, state.local_shape)


def _extent(tensor: torch.Tensor) -> tuple[int, int]:
    last = sum((n - 1) * stride for n, stride in zip(tensor.shape, tensor.stride(), strict=True))
    return tensor.data_ptr(), tensor.data_ptr() + (last + 1) * tensor.element_size()


def _refuse_overlaps(tensors: dict[State, torch.Tensor]) -> None:
    extents = [(_extent(tensor), state) for state, tensor in tensors.items() if tensor.numel()]
    open_ranges: list[tuple[int, State]] = []
    for (start, end), state in sorted(extents, key=operator.itemgetter(0)):
        if state.is_written and end - start < tensors[state].nbytes:
            raise Error(f"the step writes '{state.name}', whose elements share memory")
        open_ranges = [entry for entry in open_ranges if entry[0] > start]
        for _, other in open_ranges:
            if state.is_written or other.is_written:
                raise Error(
                    f"'{other.name}' and '{state.name}' are different tensors that share memory, "
                    "and the step writes it; to tie weights, use one Parameter for both"
                )
        open_ranges.append((end, state))


class _Layout:
    """Where the user's tensors are now. It is checked before every step, so C does the loops."""

    def __init__(self, states: Sequence[State], optimizer: torch.optim.Optimizer) -> None:
        slots = [state.slot for state in states if isinstance(state, Attribute)]
        self._containers = [slot.container for slot in slots]
        self._keys = [slot.key for slot in slots]
        self._optimizer = optimizer
        tensors = [slot.get() for slot in slots]
        self._forms = TensorGuards(*tensors, dynamic_dims_sizes=None, dynamic_dims_strides=None)
        self._entries = self._find_entries()
        self._movable = [x for x in self._entries if isinstance(x, torch.Tensor)]
        self._addresses = list(map(_ADDRESS, tensors + self._movable))

    def _find_entries(self) -> list[object]:
        return list(chain.from_iterable(map(dict.values, self._optimizer.state.values())))

    def holds(self) -> bool:
        try:
            tensors: list[Any] = list(map(operator.getitem, self._containers, self._keys))
            entries = self._find_entries()
        except (LookupError, TypeError):
            return False
        return (
            self._forms.check(*tensors)
            and len(entries) == len(self._entries)
            and all(map(operator.is_, entries, self._entries))
            and list(map(_ADDRESS, tensors + self._movable)) == self._addresses
        )


class _Replacement(NamedTuple):
    """An optimizer's entry that the next step makes, cuts to a piece, or drops."""

    entry: OptimizerEntry
    old: torch.Tensor | None
    new: torch.Tensor | None


class Binding:
    """A tensor that the runtime cannot use as it is, a transposed one say, is copied each step."""

    def __init__(
        self, states: Sequence[State], optimizer: torch.optim.Optimizer, device: Device
    ) -> None:
        self._device = device
        self._states = states
        self._optimizer = optimizer
        self._settings = [state for state in states if isinstance(state, Hyperparameter)]
        self._seed = next((state for state in states if isinstance(state, Seed)), None)
        self._layout: _Layout | None = None
        self._without_values: list[State] = []
        self._replacements: list[_Replacement] = []
        self._copied: list[tuple[State, torch.Tensor, torch.Tensor]] = []

    def refresh(self) -> bool:
        """Follows replaced tensors. False if one of them needs another program."""
        if self._layout and self._layout.holds():
            return True
        self._layout = None
        found = {state: state.find() for state in self._states}
        if not all(_fits(state, found[state]) for state in found if isinstance(state, Attribute)):
            return False
        held = {state: tensor for state, tensor in found.items() if state.placement.is_held}
        self._without_values = [
            s for s, tensor in held.items() if getattr(tensor, "is_meta", False)
        ]
        if not self._without_values:
            with Held(), torch.inference_mode(False):
                self._bind(held | self._plan_replacements(found))
        return True

    @host.on_one_thread
    def _plan_replacements(self, found: dict[State, Any]) -> dict[State, torch.Tensor]:
        """Gives the new tensors. Until a step succeeds, the optimizer keeps what it has."""
        unmade: list[OptimizerEntry] = []
        self._replacements = []
        for state, tensor in found.items():
            if not isinstance(state, OptimizerEntry):
                continue
            if tensor is not None and not state.placement.is_held:
                self._replacements.append(_Replacement(state, tensor, None))
            elif tensor is not None and not _fits(state, tensor):
                is_tensor = isinstance(tensor, torch.Tensor)
                given = describe(tensor.shape, tensor.dtype) if is_tensor else repr(tensor)
                expected = describe(state.type.shape, state.dtype)
                raise Error(f"the optimizer's '{state.name}' must be {expected}, not {given}")
            elif state.placement.is_held and (tensor is None or tensor.shape != state.local_shape):
                unmade.append(state)
        zeros = host.zeros([(x.local_shape, x.dtype) for x in unmade], self._device.place)
        new = list(map(OptimizerEntry.laid_out, unmade, zeros))
        self._replacements += map(_Replacement, unmade, map(found.get, unmade), new)
        return dict(zip(unmade, new, strict=True))

    @host.on_one_thread
    def _bind(self, tensors: dict[State, torch.Tensor]) -> None:
        _refuse_overlaps(tensors)
        place = self._device.place
        for state, tensor in tensors.items():
            self._device.require(tensor, f"'{state.name}'", or_cpu=state.kind != "parameter")
        for state, tensor in tensors.items():
            # Weights mapped from a file can lie at any address, and Adam keeps its counts on the
            # CPU. Both are moved once.
            is_misplaced = not is_aligned(tensor) or tensor.device != place
            if state.kind in ("parameter", "optimizer") and is_misplaced:
                tensor.data = tensor.detach().to(place, copy=True)
        self._point_at(tensors)

    def _point_at(self, tensors: dict[State, torch.Tensor]) -> None:
        self._memory: dict[State, torch.Tensor] = {}
        self._copied = []
        extents = dict.fromkeys(self._states, (0, 0))
        for state, tensor in tensors.items():
            # An alias holds on to the memory, so no other tensor can get its address.
            alias = tensor.detach()
            if state.kind == "setting":  # It stays on the host, and is read at each call.
                memory, address = alias, alias.data_ptr()
            else:
                memory = self._device.usable(alias)
                address = self._device.address(memory)
            self._memory[state], extents[state] = memory, (address, memory.nbytes)
            if memory is not alias:
                self._copied.append((state, alias, memory))
        self.buffers = Buffers([size for _, size in extents.values()])
        self.buffers.point_at([address for address, _ in extents.values()])
        # Autograd may have saved the model's tensors, but not the optimizer's.
        self._written = [t for s, t in tensors.items() if s.is_written and isinstance(s, Attribute)]
        self._layout = _Layout(self._states, self._optimizer)

    @property
    def has_copies(self) -> bool:
        return bool(self._copied or self._replacements)

    def fill_copies(self) -> None:
        """Brings the memory that stands in for the user's tensors up to date."""
        for state in self._without_values:
            raise Error(f"'{state.name}' is on the meta device; {HOW_TO_LOAD}")
        if self.has_copies:
            self._copy_in()

    @host.on_one_thread
    def _copy_in(self) -> None:
        for entry, old, new in self._replacements:
            if old is not None and new is not None:
                entry.placement.copy_local_part(old, new)
        for _, tensor, copy in self._copied:
            copy.copy_(self._device.fetch(tensor))

    @host.on_one_thread
    def _copy_out(self) -> None:
        for state, tensor, copy in self._copied:
            if state.is_written:
                tensor.copy_(copy)

    def generator_state(self) -> torch.Tensor | None:
        """What `take_back` needs."""
        return torch.get_rng_state() if self._seed else None

    def begin_step(self) -> None:
        for setting in self._settings:
            setting.update()
        self.fill_copies()
        if self._seed:
            self._seed.draw()
        for entry, _, new in self._replacements:
            entry.put(new)

    def take_back(self, generator_state: torch.Tensor | None) -> None:
        """Undoes all or any part of `begin_step`."""
        for entry, old, _ in self._replacements:
            entry.put(old)
        if generator_state is not None:
            torch.set_rng_state(generator_state)

    def finish_step(self) -> None:
        """May be repeated, if it was interrupted."""
        if self._copied:
            self._copy_out()
        torch.autograd.graph.increment_version(self._written)
        self._optimizer._opt_called = True  # type: ignore[attr-defined] # Schedulers look for it.
        if self._replacements:
            self._replacements = []
            self._layout = _Layout(self._states, self._optimizer)

    @contextmanager
    def broadcasting(self) -> Iterator[None]:
        """Surrounds a broadcast. A tensor that the model has not registered is left alone."""
        attributes = [state for state in self._memory if isinstance(state, Attribute)]
        own = [s for s in attributes if s.kind != "parameter" and not s.slot.is_registered]
        saved = [self._memory[state].clone() for state in own]
        try:
            yield
        finally:
            for state, values in zip(own, saved, strict=True):
                self._memory[state].copy_(values)
        for _, tensor, copy in self._copied:
            if not torch.equal(tensor, copy.to(tensor.device)):
                tensor.copy_(copy)
        torch.autograd.graph.increment_version([state.find() for state in attributes])
