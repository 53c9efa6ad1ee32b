"""Captures one call of the loss function, and refuses what its ops alone do not say."""

import functools
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple, NoReturn

import torch
from torch import nn
from torch._subclasses.fake_tensor import FakeTensor
from torch.nn.parallel import DistributedDataParallel

from stepc.errors import Error, warn
from stepc.ir import Shape
from stepc.signals import Held
from stepc.source import first_line_that, is_users, user_location
from stepc.torch import gradients
from stepc.torch.attributes import ABSENT, PLAIN, Change, Slot, Snapshot
from stepc.torch.batch import Batch
from stepc.torch.batch_counts import counting_batches
from stepc.torch.dtypes import describe
from stepc.torch.generators import Generators, may_vary
from stepc.torch.stage_marks import StageMarks
from stepc.torch.surroundings import Surroundings
from stepc.torch.tracing import Trace, Twins, trace
from stepc.torch.trees import OtherLeaf, Tree, tree_of
from stepc.torch.watched import Watched

_LRU_CACHE = type(functools.cache(id))


class Objective(NamedTuple):
    model: nn.Module
    loss_fn: Callable[..., Any] | None
    batch: Batch
    marks_casts: bool = False
    """Whether casts from f32 to f32 are recorded. They matter only to mixed precision."""
    stage_starts: tuple[str, ...] = ()
    """The names of the submodules that start stages 1, 2 and so on, if the user chose them."""


@dataclass
class Capture:
    """The trace's outputs are the loss, the extras' tensors, and the values of `reassigned`."""

    trace: Trace
    twins: Twins
    inputs: list[torch.Tensor]
    extras: Tree | None
    reassigned: list[torch.Tensor]
    """The real tensors whose attributes were given new values."""
    differentiated: list[torch.Tensor] = field(default_factory=list)
    """The real tensors that the loss has a gradient for."""
    problems: list[str] = field(default_factory=list)
    homes: list[tuple[Slot, torch.Tensor]] = field(default_factory=list)
    """Where the model and its surroundings keep their tensors."""
    watched: Watched = field(default_factory=Watched)


def split_result(result: Any) -> tuple[torch.Tensor, Tree | None, list[torch.Tensor]]:
    extras, tensors = None, list[torch.Tensor]()
    if isinstance(result, tuple) and len(result) == 2 and not hasattr(result, "loss"):
        extras = tree_of("extras", result[1])
        for leaf in extras.leaves():
            if isinstance(leaf, OtherLeaf) and not isinstance(leaf.example, (*PLAIN, torch.Size)):
                kind = type(leaf.example).__name__
                raise Error(f"'{leaf.name}' is a {kind}; extras hold tensors and plain values")
        extras.collect(result[1], tensors)
        result = result[0]
    loss = result.get("loss") if isinstance(result, Mapping) else getattr(result, "loss", result)
    if isinstance(loss, tuple | list):
        raise Error(
            f"the result is a {type(loss).__name__} of {len(loss)} values; have loss_fn return "
            "the loss or a pair (loss, extras), such as (loss, (a, b))"
        )
    if not isinstance(loss, torch.Tensor):
        raise Error(
            f"the result is a {type(result).__name__} with no loss in it; "
            "pass the labels that the model needs, or a loss_fn that returns the loss"
        )
    if loss.numel() != 1 or not loss.is_floating_point():
        raise Error(
            f"the loss must be one floating-point number, not {describe(loss.shape, loss.dtype)}; "
            "loss_fn(model, *batch) must return one or, without a loss_fn, the model"
        )
    return loss, extras, tensors


@contextmanager
def without_ddp(model: nn.Module) -> Iterator[None]:
    """The step reduces the gradients itself, so a wrapper only has to call what it wraps."""
    wrappers = [m for m in model.modules() if isinstance(m, DistributedDataParallel)]
    for wrapper in wrappers:
        if (
            wrapper._comm_hooks
            or wrapper.process_group.size() != torch.distributed.get_world_size()
        ):
            raise Error("DistributedDataParallel must span every rank, with no communication hook")
    for wrapper in wrappers:
        vars(wrapper)["forward"] = wrapper.module
    try:
        yield
    finally:
        for wrapper in wrappers:
            del vars(wrapper)["forward"]


class _Capturer:
    def __init__(
        self,
        objective: Objective,
        inputs: Sequence[tuple[Shape, torch.dtype]],
        surroundings: Surroundings,
        marks: StageMarks,
        signals: Held,
    ) -> None:
        self._objective, self._surroundings = objective, surroundings
        self._marks, self._signals = marks, signals
        self._twins = Twins()
        self._inputs = [self._twins.new(shape, None, dtype) for shape, dtype in inputs]
        self._start = self._snapshot()
        objects = surroundings.objects.values()
        self._generators = Generators(objects)
        self._caches = {x: x.cache_info().misses for x in objects if isinstance(x, _LRU_CACHE)}

    def _snapshot(self) -> Snapshot:
        slots, containers = self._surroundings.slots, self._surroundings.containers
        return Snapshot(self._objective.model, slots.values(), containers.values())

    def _restore(self) -> None:
        self._start.restore()
        self._generators.restore()
        for cache, misses in self._caches.items():
            if cache.cache_info().misses != misses:  # It may have kept a fake tensor.
                cache.cache_clear()

    def _call(self) -> tuple[Capture, list[Change], list[Change]]:
        """Traces once. Also gives the changes that are new values of states, and the others."""
        model, loss_fn, batch, marks_casts, _ = self._objective
        before = self._snapshot()
        args, kwargs = batch.arguments(self._inputs)
        extras: Tree | None = None
        updates: list[Change] = []
        others: list[Change] = []

        def function() -> list[torch.Tensor]:
            nonlocal extras
            result = loss_fn(model, *args, **kwargs) if loss_fn else model(*args, **kwargs)
            self._marks.finish()
            loss, extras, tensors = split_result(result)
            with torch._C.DisableTorchFunction():
                for change in before.changes():
                    (updates if self._is_update(change) else others).append(change)
            return [loss, *tensors, *(change.new for change in updates)]

        recorded = trace(function, self._twins, marks_casts, self._signals)
        reassigned = [change.old for change in updates]
        for change in updates:
            change.slot.container[change.slot.key] = change.old
        return Capture(recorded, self._twins, self._inputs, extras, reassigned), updates, others

    def _is_update(self, change: Change) -> bool:
        old, new = change.old, change.new
        if not isinstance(old, torch.Tensor) or not isinstance(new, torch.Tensor):
            return False
        is_state = change.slot.is_registered or self._twins.has_fake(old)
        return (
            is_state and not old.requires_grad and (old.shape, old.dtype) == (new.shape, new.dtype)
        )

    def capture(self) -> tuple[Capture, list[Change]]:
        """Also gives the changes that a call makes and the step will not, none of which matters."""
        try:
            capture, updates, changes = self._call()
            capture.homes = list(self._start.tensors())
            self._refuse_randomness()
            self._refuse_parting(updates, capture.homes)
            if changes and (change := self._lasting_change(capture, changes)):
                self._refuse_change(
                    change,
                    "carries a value from one call to the next. Keep it in a registered buffer of "
                    "fixed shape or, if it is a cache, call the model once before compiling",
                )
            if any(map(may_vary, self._surroundings.objects.values())):
                self._refuse_variation(capture)
            return capture, changes
        finally:
            self._restore()

    def _refuse(self, has_happened: Callable[[], bool], reason: str) -> NoReturn:
        self._restore()
        raise Error(f"{first_line_that(has_happened, self._call) or user_location()}: {reason}")

    def _refuse_change(self, change: Change, reason: str) -> NoReturn:
        slot = change.slot
        self._refuse(lambda: slot.get() is not change.old, f"'{slot.name}' {reason}")

    def _refuse_randomness(self) -> None:
        if self._generators.have_moved():
            reason = "a Python or NumPy random number would be drawn once, not at each step"
            self._refuse(self._generators.have_moved, f"{reason}; use PyTorch's")
        if self._generators.was_reseeded():
            self._refuse(self._generators.was_reseeded, "seeding inside the step is not supported")

    def _refuse_variation(self, first: Capture) -> None:
        self._restore()
        if location := first.trace.first_difference(self._call()[0].trace):
            raise Error(
                f"{location}: a value here differs from call to call, as from an iterator or a "
                "clock, and the step would keep the first; pass it in the batch"
            )

    def _refuse_parting(
        self, updates: Sequence[Change], homes: Sequence[tuple[Slot, torch.Tensor]]
    ) -> None:
        """The step writes a new value into the old tensor, so all who hold that would see it."""
        new_values = {change.slot.place: change.new for change in updates}
        for change in updates:
            if self._twins.real_of(change.new) is change.old:  # As after `+=`.
                continue
            for slot, tensor in homes:
                if tensor is change.old and new_values.get(slot.place) is not change.new:
                    reason = f"is given a new value, but is one tensor with '{slot.name}'"
                    self._refuse_change(change, f"{reason}; clone it for one of them")

    def _lasting_change(self, first: Capture, changes: list[Change]) -> Change | None:
        """Calls again, to tell a change that matters to the next call from one that does not."""
        second, _, again = self._call()
        attributes = second.trace.module.graph.find_nodes(op="get_attr")
        read = {id(second.trace.tensor(node)) for node in attributes}
        fresh = [c for c in changes if isinstance(c.new, FakeTensor) and id(c.new) in read]
        culprits = [c for c in fresh if not any(c.new is x for x in self._inputs)]
        certain = self._surroundings.read
        used = [c for c in changes if not c.slot.is_outside or c.slot.place in certain]
        culprits += [c for c in used for d in again if _keeps_changing(c, d)]
        if culprits or first.trace.first_difference(second.trace):
            return (culprits or changes)[0]
        return None


def _keeps_changing(first: Change, second: Change) -> bool:
    """Whether these are two steps of a counter, or of a container that grows."""
    if first.slot.container is not second.slot.container:
        return False
    if first.slot.key == second.slot.key:
        return isinstance(second.new, PLAIN)
    return second.old is ABSENT


def _is_record(change: Change) -> bool:
    """Whether the user may look for the value later, unlike for a flag or a default that is set."""
    is_tally = type(change.old) in (int, float) or isinstance(change.slot.container, list | deque)
    return isinstance(change.new, torch.Tensor) or (change.slot.is_outside and is_tally)


def capture(
    objective: Objective, inputs: Sequence[tuple[Shape, torch.dtype]], quiet: bool = False
) -> Capture:
    """Leaves the model and every generator of random numbers as they were."""
    if any(isinstance(module, torch.jit.ScriptModule) for module in objective.model.modules()):
        raise Error("a TorchScript module is not supported; pass the module that it was made from")
    gradients.refuse_module_hooks(objective.model)
    marks = StageMarks(objective.model, objective.stage_starts)
    surroundings = Surroundings(objective.model, objective.loss_fn, objective.batch.others)
    with (
        Held(lets_through=is_users) as signals,
        without_ddp(objective.model),
        counting_batches(objective.model),
        marks.hooked(),
    ):
        result, changes = _Capturer(objective, inputs, surroundings, marks, signals).capture()
    result.watched = surroundings.watched(changes)
    lost = [change.slot.name for change in changes if _is_record(change)]
    if lost and not quiet:
        warn(f"the step does not set {', '.join(lost)}; return what you need as extras")
    result.differentiated, result.problems = gradients.inspect(result.trace, result.twins)
    return result
