"""Writes the whole training step, for one set of input shapes, as IR."""

import gc
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import torch

from stepc.errors import Error
from stepc.ir import Builder, Shape, ops
from stepc.source import user_location
from stepc.torch import optimizers
from stepc.torch.attributes import Slot
from stepc.torch.capture import Objective, capture
from stepc.torch.dtypes import objection_to
from stepc.torch.importer import Importer
from stepc.torch.options import Options
from stepc.torch.splitting import capture_share
from stepc.torch.states import State, StateTable
from stepc.torch.trees import Tree
from stepc.torch.watched import Watched


class Program(NamedTuple):
    text: str
    digest: str
    states: list[State]
    pinned: list[Slot]
    watched: Watched
    extras: Tree | None
    result_dtypes: list[torch.dtype]
    """Of the loss and the extras. The gradients' norm follows them if it is computed."""


def _micro_batch(name: str, tensor: torch.Tensor, count: int) -> tuple[Shape, torch.dtype]:
    if objection := objection_to(tensor):
        raise Error(f"input '{name}' {objection}, which is not supported")
    if not tensor.dim():
        return (), tensor.dtype
    rows, *rest = tensor.shape
    if rows % count:
        problem = (
            f"fewer rows ({rows}) than accumulate={count} micro-batches"
            if rows < count
            else f"{rows} rows, which accumulate={count} does not divide"
        )
        raise Error(f"input '{name}' has {problem}; drop such a batch, or pad it with ignored rows")
    return (rows // count, *rest), tensor.dtype


@contextmanager
def _without_collections() -> Iterator[None]:
    """Tracing makes enough objects to have Python search all of PyTorch's for cycles."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_collections()
def write_program(
    objective: Objective,
    optimizer: torch.optim.Optimizer,
    tensors: Sequence[torch.Tensor],
    options: Options,
    held_by: Mapping[str, Sequence[int]] | None = None,
) -> Program:
    """`held_by` gives the stages that must hold some of the model's tensors."""
    optimizers.check(optimizer)
    names = objective.batch.names
    inputs = [_micro_batch(*pair, options.accumulate) for pair in zip(names, tensors, strict=True)]
    objective = objective._replace(marks_casts=options.amp is not None)
    if options.parts_of_loss > 1:
        captured, whole = capture_share(objective, inputs, options.parts_of_loss)
    else:
        captured, whole = capture(objective, inputs), None

    builder = Builder(user_location())
    table = StateTable(builder, captured.homes)
    loss, *extras = Importer(builder, table, captured, whole, names).run()
    loss = ops.reshape(loss, ())
    norm = optimizers.minimize(
        loss, optimizer, captured.differentiated, table, options.clip_grad_norm
    )
    builder.finish([loss, *extras, *([norm] if norm else [])])
    dtypes = [output.dtype for output in captured.trace.outputs[: 1 + len(extras)]]
    text, digest, pinned = builder.text(held_by or {}), builder.digest(), table.pinned_slots()
    return Program(text, digest, table.states, pinned, captured.watched, captured.extras, dtypes)
