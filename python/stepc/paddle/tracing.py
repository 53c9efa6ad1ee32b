"""Runs the user's forward pass once in Paddle's static mode, for the program that it would save."""

import inspect
import json
import os
import re
import sysconfig
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import paddle
from paddle.pir import Value

from stepc.errors import Error
from stepc.paddle import layers
from stepc.paddle.batch import Batch
from stepc.paddle.document import Document
from stepc.paddle.eager import eager_semantics
from stepc.paddle.rebinding import deferred_buffer_writes
from stepc.paddle.tensors import Tensor
from stepc.source import origin

_LIBRARIES = tuple(
    f"{Path(file).parents[up]}{os.sep}" for file, up in [(paddle.__file__, 0), (__file__, 1)]
)
_FRAME = re.compile(r'\s*File "(.*)", line (\d+), in ')


@dataclass(frozen=True)
class Objective:
    layer: paddle.nn.Layer
    loss_fn: Callable[..., Any] | None

    def positional_names(self) -> list[str]:
        try:
            parameters = inspect.signature(self.loss_fn or self.layer.forward).parameters.values()
        except (TypeError, ValueError):
            return []
        names = [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]
        return names[1:] if self.loss_fn else names

    def __call__(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> tuple[Value, Any]:
        """The loss, and the extras in a tuple of one or none."""
        if self.loss_fn:
            result = self.loss_fn(self.layer, *args, **kwargs)
        else:
            result = self.layer(*args, **kwargs)
            result = result.get("loss", result) if isinstance(result, dict) else result
            result = getattr(result, "loss", result)
        loss, *extras = result if isinstance(result, tuple) and len(result) == 2 else [result]
        if not isinstance(loss, Value) or any(extent != 1 for extent in loss.shape):
            found = f"shape {list(loss.shape)}" if isinstance(loss, Value) else type(loss).__name__
            raise Error(f"the loss must be a tensor with one element, not {found}; see loss_fn")
        return loss, extras


class Trace(NamedTuple):
    document: Document
    """Its outputs are the loss and then the tensors among the extras."""
    tensors: dict[str, Tensor]
    """The parameters, the buffers and any other tensors that it reads, by their names in it."""
    loss_dtype: paddle.dtype
    extras: list[Any]
    """Has `...` for each tensor."""


def _source_of(op: Any) -> list[object] | None:
    frames = [match for line in op.callstack if (match := _FRAME.match(line))]
    for file, line in (frame.groups() for frame in reversed(frames)):
        is_standard = file.startswith(sysconfig.get_path("stdlib")) and "site-packages" not in file
        if not (file.startswith(_LIBRARIES) or is_standard):
            return [file, int(line)]
    return None


def _serialize(program: Any) -> Document:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "program.json")
        paddle.base.core.serialize_pir_program(program, str(path))
        document = Document(json.loads(path.read_text(encoding="utf-8")))
    for saved, op in zip(document.ops, program.global_block().ops, strict=True):
        if source := _source_of(op):
            saved["stepc_source"] = source
    return document


class _Run:
    """Keeps what the user's code gives or raises, which Paddle would reword."""

    def __init__(self, objective: Objective, batch: Batch, shapes: list[list[int]]) -> None:
        self._objective, self._batch, self._shapes = objective, batch, shapes
        self.failure: Exception | None = None

    def forward(self) -> Value:
        inputs = zip(self._batch.types, self._shapes, self._batch.tensors, strict=True)
        stand_ins = [paddle.static.data(name, shape, like.dtype) for name, shape, like in inputs]
        try:
            with eager_semantics(), deferred_buffer_writes():
                loss, extras = self._objective(*self._batch.arguments(stand_ins))
                leaves = paddle.utils.flatten([loss, extras])
                for column, output in enumerate(x for x in leaves if isinstance(x, Value)):
                    paddle._C_ops.fetch(output, f"output{column}", column)
        except Exception as failure:
            self.failure = failure
            raise
        self.loss_dtype = loss.dtype
        self.extras = paddle.utils.map_structure(
            lambda x: ... if isinstance(x, Value) else x, extras
        )
        return loss


def _explain(failure: Exception) -> str:
    if isinstance(failure, Error):
        return str(failure)
    if isinstance(failure, AttributeError) and isinstance(failure.obj, Value):
        return f"Paddle cannot trace Tensor.{failure.name}; use an op that gives a new tensor"
    return f"tracing failed with {type(failure).__name__}: {str(failure).strip()}"


def trace(objective: Objective, batch: Batch, shapes: list[list[int]]) -> Trace:
    run = _Run(objective, batch, shapes)
    # Paddle does not rewrite the source, so it needs none, and errors point at the real lines.
    forward = paddle.jit.not_to_static(lambda: run.forward())
    with layers.without_effects(objective.layer):
        try:
            concrete, _ = paddle.jit.to_static(forward, full_graph=True).get_concrete_program()
        except Exception as reworded:
            failure = run.failure or reworded
            raise Error(f"{origin(failure)}: {_explain(failure)}") from failure

    document = _serialize(concrete.main_program)
    positions = {op.id(): i for i, op in enumerate(concrete.main_program.global_block().ops)}
    names, tensors = layers.names_of(objective.layer), {}
    for tensor, value in zip(*concrete.parameters, strict=True):
        # Paddle's own names count the layers made so far, and would change the cache's key.
        position = positions[value.get_defining_op().id()]
        name = document.ops[position]["A"][-1] = names.get(id(tensor), f"captured.{position}")
        if not (tensor.is_leaf or tensor.stop_gradient):
            raise Error(
                f"'{name}' was computed from a parameter outside the step, so its gradient would "
                "be lost; compute it in forward, or detach it"
            )
        tensors[name] = tensor
    return Trace(document, tensors, run.loss_dtype, run.extras)
