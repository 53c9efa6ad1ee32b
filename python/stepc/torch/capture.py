"""Captures one call of the loss function, and refuses what its ops alone do not say."""

import random
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import torch
from torch import nn
from torch._subclasses.fake_tensor import FakeTensor
from torch.nn.parallel import DistributedDataParallel

from stepc.errors import Error, warn
from stepc.ir import Shape
from stepc.source import first_line_that, user_location
from stepc.torch import gradients
from stepc.torch.attributes import ABSENT, PLAIN, Change, Snapshot
from stepc.torch.batch import Batch
from stepc.torch.dtypes import describe
from stepc.torch.stage_marks import StageMarks
from stepc.torch.tracing import Trace, Twins, trace
from stepc.torch.trees import OtherLeaf, Tree, tree_of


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


def _split_result(result: Any) -> tuple[torch.Tensor, Tree | None, list[torch.Tensor]]:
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
    if not isinstance(loss, torch.Tensor):
        raise Error(
            f"the model gave a {type(result).__name__} with no loss in it; "
            "pass the labels that it needs, or a loss_fn"
        )
    if loss.numel() != 1 or not loss.is_floating_point():
        raise Error(
            f"the loss must be one floating-point number, not {describe(loss.shape, loss.dtype)}"
        )
    return loss, extras, tensors


@contextmanager
def _without_ddp(model: nn.Module) -> Iterator[None]:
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


class _Generators:
    """The state of Python's, NumPy's and PyTorch's global random numbers."""

    def __init__(self) -> None:
        self._numpy = sys.modules.get("numpy.random")
        self._saved = self._read()
        self._pytorch = torch.get_rng_state()

    def _read(self) -> tuple[Any, Any]:
        state = self._numpy.get_state() if self._numpy else None
        return random.getstate(), state and (state[0], tuple(state[1]), *state[2:])

    def have_moved(self) -> bool:
        return self._read() != self._saved

    def was_reseeded(self) -> bool:
        """Fake tensors draw nothing, so only seeding moves PyTorch's generator."""
        with torch._C.DisableTorchFunction(), torch._C._DisableTorchDispatch():
            return not torch.equal(torch.get_rng_state(), self._pytorch)

    def restore(self) -> None:
        torch.set_rng_state(self._pytorch)
        random.setstate(self._saved[0])
        if self._numpy:
            self._numpy.set_state(self._saved[1])


class _Capturer:
    def __init__(
        self, objective: Objective, inputs: Sequence[tuple[Shape, torch.dtype]], marks: StageMarks
    ) -> None:
        self._objective, self._marks = objective, marks
        self._twins = Twins()
        self._inputs = [self._twins.new(shape, None, dtype) for shape, dtype in inputs]

    def _call(self) -> tuple[Capture, list[Change]]:
        """Traces once. Also gives the changes to attributes that are not new values of a state."""
        model, loss_fn, batch, marks_casts, _ = self._objective
        before = Snapshot(model)
        args, kwargs = batch.arguments(self._inputs)
        extras: Tree | None = None
        updates: list[Change] = []
        others: list[Change] = []

        def function() -> list[torch.Tensor]:
            nonlocal extras
            result = loss_fn(model, *args, **kwargs) if loss_fn else model(*args, **kwargs)
            self._marks.finish()
            loss, extras, tensors = _split_result(result)
            with torch._C.DisableTorchFunction():
                for change in before.changes():
                    (updates if self._is_update(change) else others).append(change)
            return [loss, *tensors, *(change.new for change in updates)]

        recorded = trace(function, self._twins, marks_casts)
        reassigned = [change.old for change in updates]
        for change in updates:
            change.slot.container[change.slot.key] = change.old
        return Capture(recorded, self._twins, self._inputs, extras, reassigned), others

    def _is_update(self, change: Change) -> bool:
        old, new = change.old, change.new
        if not isinstance(old, torch.Tensor) or not isinstance(new, torch.Tensor):
            return False
        is_state = change.slot.is_registered or self._twins.has_fake(old)
        return (
            is_state and not old.requires_grad and (old.shape, old.dtype) == (new.shape, new.dtype)
        )

    def capture(self) -> tuple[Capture, list[str]]:
        """Also gives the names of the attributes that each call leaves a tensor in."""
        snapshot, generators = Snapshot(self._objective.model), _Generators()

        def refuse(has_happened: Callable[[], bool], reason: str) -> Error:
            snapshot.restore()
            generators.restore()
            return Error(
                f"{first_line_that(has_happened, self._call) or user_location()}: {reason}"
            )

        try:
            capture, changes = self._call()
            if generators.have_moved():
                reason = "a Python or NumPy random number would be drawn once, not at each step"
                raise refuse(generators.have_moved, f"{reason}; use PyTorch's")
            if generators.was_reseeded():
                raise refuse(generators.was_reseeded, "seeding inside the step is not supported")
            if changes and (change := self._lasting_change(capture, changes)):
                raise refuse(
                    lambda: change.slot.get() is not change.old,
                    f"'{change.slot.name}' carries a value from one call to the next. Keep it in "
                    "a registered buffer of fixed shape or, if it is a cache, call the model once "
                    "before compiling",
                )
            return capture, [c.slot.name for c in changes if isinstance(c.new, torch.Tensor)]
        finally:
            snapshot.restore()
            generators.restore()

    def _lasting_change(self, first: Capture, changes: list[Change]) -> Change | None:
        """Calls again, to tell a change that matters to the next call from one that does not."""
        second, again = self._call()
        attributes = second.trace.module.graph.find_nodes(op="get_attr")
        read = {id(second.trace.tensor(node)) for node in attributes}
        fresh = [c for c in changes if isinstance(c.new, FakeTensor) and id(c.new) in read]
        culprits = [c for c in fresh if not any(c.new is x for x in self._inputs)]
        culprits += [c for c in changes for d in again if _keeps_changing(c, d)]
        if culprits or second.trace.module.code != first.trace.module.code:
            return (culprits or changes)[0]
        return None


def _keeps_changing(first: Change, second: Change) -> bool:
    """Whether these are two steps of a counter, or of a container that grows."""
    if first.slot.container is not second.slot.container:
        return False
    if first.slot.key == second.slot.key:
        return isinstance(second.new, PLAIN)
    return second.old is ABSENT


def capture(
    objective: Objective, inputs: Sequence[tuple[Shape, torch.dtype]], quiet: bool = False
) -> Capture:
    """Leaves the model and every generator of random numbers as they were."""
    if any(isinstance(module, torch.jit.ScriptModule) for module in objective.model.modules()):
        raise Error("a TorchScript module is not supported; pass the module that it was made from")
    gradients.refuse_module_hooks(objective.model)
    marks = StageMarks(objective.model, objective.stage_starts)
    with _without_ddp(objective.model), marks.hooked():
        result, stashes = _Capturer(objective, inputs, marks).capture()
    if stashes and not quiet:
        warn(f"the step does not set {', '.join(stashes)}; return what you need as extras")
    result.differentiated, result.problems = gradients.inspect(result.trace, result.twins)
    return result
