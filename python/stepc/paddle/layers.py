"""What a program assumes of a layer, and what a layer's code may not change."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Number
from types import BuiltinFunctionType, FunctionType, NoneType
from typing import Any

import numpy as np
import paddle

from stepc.errors import Error
from stepc.source import definition

_PLAIN = (Number, np.generic, str, NoneType, FunctionType, BuiltinFunctionType)


def _attributes(layer: paddle.nn.Layer) -> dict[str, Any]:
    # Paddle sets `_built` itself, at the first call.
    return {name: value for name, value in vars(layer).items() if name != "_built"}


def _plain_part(value: Any, depth: int = 3) -> object:
    """A copy of the numbers, strings and functions in some lists, tuples and dicts."""
    if isinstance(value, _PLAIN):
        return value
    if type(value) not in (list, tuple, dict) or depth == 0:
        return None
    return [
        _plain_part(item, depth - 1) for item in (value.values() if type(value) is dict else value)
    ]


def structure_of(root: paddle.nn.Layer) -> list[object]:
    """While this stays equal, and the arguments do, the layer traces to the same program."""
    structure: list[object] = []
    for layer in root.sublayers(include_self=True):
        tensors = [*layer._parameters.values(), *layer._buffers.values()]
        structure += [
            layer,
            [(id(t), t.stop_gradient, t.dtype) for t in tensors if t is not None],
            [*layer._forward_pre_hooks, *layer._forward_post_hooks],
            _plain_part(_attributes(layer)),
        ]
    return structure


def names_of(root: paddle.nn.Layer) -> dict[int, str]:
    """The names in `state_dict`, by each tensor's id."""
    named = [*root.named_parameters(), *root.named_buffers()]
    return {id(tensor): name for name, tensor in reversed(named)}


def refuse_gradient_hook(name: str, parameter: paddle.Tensor) -> None:
    """Paddle lists no tensor's hooks, so this sends a gradient, large and small, through them."""
    kept = None if parameter.grad is None else parameter.grad.detach().clone()
    try:
        for value in (2.0**40, -(2.0**-40)):
            parameter.clear_gradient(False)
            with paddle.enable_grad():
                (parameter * value).sum().backward()
            if not (parameter.grad == value).all():
                raise Error(f"a hook changes the gradient of '{name}', which is not supported")
    except OSError as error:  # Paddle's type for whatever a hook raises.
        raise Error(f"a hook on '{name}' failed, and is not supported") from error
    finally:
        if kept is None:
            parameter.clear_gradient(False)
        else:
            parameter.grad.copy_(kept, True)


def _generators() -> object:
    _, key, *rest = np.random.get_state()
    return random.getstate(), bytes(np.asarray(key)), rest


def _restore(table: dict[str, Any], saved: dict[str, Any]) -> list[str]:
    """Gives the names that had changed."""
    changed = [name for name in {*table, *saved} if table.get(name) is not saved.get(name)]
    table.clear()
    table.update(saved)
    return sorted(name for name in changed if name != "_built")


@contextmanager
def without_effects(root: paddle.nn.Layer) -> Iterator[None]:
    """Undoes and refuses what Python code does beside tracing, since no step would repeat it."""
    generators = _generators()
    saved = [
        (layer, table, dict(table))
        for layer in root.sublayers(include_self=True)
        for table in (vars(layer), layer._buffers, layer._parameters)
    ]
    try:
        yield
    finally:
        changes = [(layer, name) for layer, *tables in saved for name in _restore(*tables)]
    for layer, name in changes:
        raise Error(
            f"{definition(layer.forward)}: {type(layer).__name__} sets its attribute '{name}', "
            "which no step would do again; keep it in a buffer, or return it among the extras"
        )
    if _generators() != generators:
        raise Error(
            f"{definition(root.forward)}: the model draws from random or numpy.random, which no "
            "step would do again; use paddle.rand"
        )
