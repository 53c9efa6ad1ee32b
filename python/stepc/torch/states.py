"""A program's states, and where in PyTorch each one lives."""

import ctypes
import itertools
from collections.abc import Iterable
from typing import Any

import torch
from torch import nn

from stepc.errors import Error
from stepc.ir import Builder, Shape, Value, ops
from stepc.torch.attributes import Slot
from stepc.torch.dtypes import native_copy, objection_to, type_of
from stepc.torch.mesh import Placement

HOW_TO_LOAD = "give it values with step.load_state_dict"


class State:
    kind = "buffer"

    def __init__(self, name: str, example: torch.Tensor) -> None:
        self.name = name
        self.type = type_of(example)
        self.dtype = example.dtype
        self.is_written = False
        self.placement = Placement()

    @property
    def local_shape(self) -> Shape:
        """The shape of what a rank that holds the state has of it."""
        return self.placement.local_shape(self.type.shape)

    @property
    def is_kept(self) -> bool:
        """Whether this rank's copy stays current. Every rank has its own settings."""
        return self.placement.is_held or self.kind == "setting"

    @property
    def is_whole_here(self) -> bool:
        """Whether every rank has the whole state."""
        return self.placement.is_everywhere or self.kind == "setting"

    def is_lost_by_stepping(self) -> bool:
        """Whether, after a step, only other ranks have its values."""
        return not self.is_kept and (self.is_written or getattr(self.find(), "is_meta", False))

    def find(self) -> Any:
        """The tensor that holds the state now, or None if it has not been made yet."""
        raise NotImplementedError

    def current(self) -> torch.Tensor:
        """The value that the next step would start from."""
        tensor: torch.Tensor | None = self.find()
        if tensor is None:
            return torch.zeros(self.type.shape, dtype=self.dtype, device="cpu")
        if tensor.is_meta:
            raise Error(f"'{self.name}' is on the meta device; {HOW_TO_LOAD}")
        return tensor

    def load(self, value: torch.Tensor, place: torch.device) -> None:
        """Takes its part of the whole value. Any memory that it lacks is made at `place`."""
        tensor = self.find()
        if not torch.equal(tensor, value.to(tensor.device)):  # An expanded one cannot be written.
            tensor.copy_(value)


class Attribute(State):
    """A parameter, a buffer, or any other tensor that the model or the loss function holds."""

    def __init__(self, slot: Slot) -> None:
        super().__init__(slot.name, slot.get())
        self.slot = slot
        if isinstance(slot.get(), nn.Parameter) or slot.get().requires_grad:
            self.kind = "parameter"

    def find(self) -> Any:
        return self.slot.get()

    def load(self, value: torch.Tensor, place: torch.device) -> None:
        tensor = self.find()
        if not tensor.is_meta:
            super().load(value, place)
            return
        # The optimizer and any tied module go on referring to the same object.
        with torch.inference_mode(False):
            real = native_copy(value, place, self.dtype)
        if isinstance(tensor, nn.Parameter):
            real = nn.Parameter(real, requires_grad=False)
        vars(real.requires_grad_(tensor.requires_grad)).update(vars(tensor))
        try:
            torch.utils.swap_tensors(tensor, real)  # type: ignore[no-untyped-call]
        except RuntimeError as error:
            raise Error(f"'{self.name}' cannot leave the meta device: {error}") from None


class OptimizerEntry(State):
    """One entry of `optimizer.state[parameter]`."""

    kind = "optimizer"

    def __init__(
        self, owner: State, key: str, optimizer: torch.optim.Optimizer, example: torch.Tensor
    ) -> None:
        self._optimizer, self.parameter, self._key = optimizer, owner.find(), key
        super().__init__(f"{owner.name}.{key}", example)

    def find(self) -> Any:
        return self._optimizer.state.get(self.parameter, {}).get(self._key)

    def laid_out(self, blank: torch.Tensor) -> torch.Tensor:
        """PyTorch's fused optimizers pair elements by address, and may take this state over."""
        is_fused = any(group.get("fused") for group in self._optimizer.param_groups)
        if not is_fused or self.placement.is_sharded or blank.shape != self.parameter.shape:
            return blank
        strides = torch.empty_like(self.parameter, device="meta").stride()
        return blank.as_strided(blank.shape, strides).data

    def put(self, tensor: torch.Tensor | None) -> None:
        """None removes the entry."""
        entries = self._optimizer.state[self.parameter]
        if tensor is not None:
            entries[self._key] = tensor
            return
        entries.pop(self._key, None)
        if not entries:
            del self._optimizer.state[self.parameter]

    def load(self, value: torch.Tensor, place: torch.device) -> None:
        tensor = self.find()
        is_fit = isinstance(tensor, torch.Tensor) and not tensor.is_meta
        if not is_fit or (tensor.shape, tensor.dtype) != (self.local_shape, self.dtype):
            self.put(self.laid_out(torch.empty(self.local_shape, dtype=self.dtype, device=place)))
        self.placement.copy_local_part(value, self.find())


class Presence(State):
    """Whether an optimizer's entry has been made, which PyTorch shows by having it at all."""

    kind = "optimizer"

    def __init__(self, entry: OptimizerEntry) -> None:
        super().__init__(f"{entry.name}_is_set", torch.tensor(False))
        self._entry = entry

    def find(self) -> Any:
        return torch.tensor(self._entry.find() is not None, device="cpu")

    def load(self, value: torch.Tensor, place: torch.device) -> None:
        if not value:
            self._entry.put(None)


class Hyperparameter(State):
    """A number in one of the optimizer's groups, or one of a pair such as `betas`."""

    kind = "setting"

    def __init__(
        self, optimizer: torch.optim.Optimizer, group: int, key: str, index: int | None
    ) -> None:
        self._optimizer, self._group, self._key, self._index = optimizer, group, key, index
        self._tensor = torch.zeros((), dtype=torch.float64, device="cpu")
        self._cell = ctypes.c_double.from_address(self._tensor.data_ptr())
        suffix = "" if index is None else f".{index}"
        super().__init__(f"param_groups.{group}.{key}{suffix}", self._tensor)

    def update(self) -> None:
        value = self._optimizer.param_groups[self._group][self._key]
        try:
            self._cell.value = value if self._index is None else value[self._index]
        except (TypeError, ValueError):
            raise Error(f"the optimizer's {self.name} must be a number, not {value!r}") from None

    def find(self) -> Any:
        self.update()
        return self._tensor

    def load(self, value: torch.Tensor, place: torch.device) -> None:
        group = self._optimizer.param_groups[self._group]
        old = group[self._key]
        if self._index is not None:
            group[self._key] = (*old[: self._index], value.item(), *old[self._index + 1 :])
        elif isinstance(old, torch.Tensor):
            old.copy_(value)
        else:
            group[self._key] = value.item()


class Seed(State):
    """Drawn from PyTorch's generator before each step, so `torch.manual_seed` governs it."""

    kind = "setting"

    def __init__(self) -> None:
        self._tensor = torch.zeros((), dtype=torch.int64, device="cpu")
        super().__init__("seed", self._tensor)

    def find(self) -> Any:
        return self._tensor

    def draw(self) -> None:
        self._tensor.random_()

    def current(self) -> torch.Tensor:
        return self._tensor.random_(generator=torch.default_generator.clone_state())

    def load(self, value: torch.Tensor, place: torch.device) -> None:
        """The generator's state is PyTorch's to save and restore."""


class StateTable:
    """Declares states in a program. Every parameter and buffer is one, used or not."""

    def __init__(self, builder: Builder, homes: Iterable[tuple[Slot, torch.Tensor]]) -> None:
        self.states: list[State] = []
        self._builder = builder
        self._slots: dict[int, list[Slot]] = {}
        self._attributes: dict[int, Attribute] = {}
        self._values: dict[State, Value] = {}
        self._outside_ids = itertools.count()
        self._seed: Seed | None = None
        self._random_ids = itertools.count()
        for slot, tensor in homes:
            self._slots.setdefault(id(tensor), []).append(slot)
            if (
                slot.is_registered
                and not nn.parameter.is_lazy(tensor)
                and not objection_to(tensor, or_meta=True)
            ):
                self.holding(tensor)

    def declare(self, state: State) -> None:
        state.name = self._builder.state(state.kind, state.name, state.type)
        self.states.append(state)

    def holding(self, tensor: torch.Tensor) -> Attribute:
        if id(tensor) not in self._attributes:
            slot, *_ = self._slots.setdefault(id(tensor), [Slot("", [tensor], 0, is_outside=True)])
            if slot.is_outside:  # Renaming a variable should not outdate a checkpoint.
                slot = slot._replace(name=f"captured.{next(self._outside_ids)}")
            self._attributes[id(tensor)] = Attribute(slot)
            self.declare(self._attributes[id(tensor)])
        return self._attributes[id(tensor)]

    def pinned_slots(self) -> list[Slot]:
        """Where another tensor would make another program: parameters, and whatever is tied."""
        pinned = []
        for key, state in self._attributes.items():
            if state.kind == "parameter" or len(self._slots[key]) > 1:
                pinned += self._slots[key]
        return pinned

    def read(self, state: State, has_gradient: bool = False) -> Value:
        if state not in self._values:
            self._values[state] = self._builder.read(state.name, state.type, has_gradient)
        return self._values[state]

    def commit(self, state: State, value: Value) -> None:
        state.is_written = True
        self._builder.commit(state.name, value)

    def new_random_key(self) -> Value:
        if self._seed is None:
            self._seed = Seed()
            self.declare(self._seed)
            # For a caller that never sets the seed.
            self.commit(self._seed, self.read(self._seed) + 1)
        return ops.random_key(self.read(self._seed), next(self._random_ids))
