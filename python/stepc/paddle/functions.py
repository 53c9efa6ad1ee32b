"""Stands in for the functions that would treat a traced value otherwise than a tensor."""

import builtins
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any, NoReturn
from unittest import mock

import paddle
from paddle.pir import Value

from stepc.errors import Error
from stepc.source import is_users

_isinstance = builtins.isinstance


def _counting_values_as_tensors(thing: object, kinds: Any) -> bool:
    """Paddle's own code must still tell them apart."""
    if _isinstance(thing, kinds):
        return True
    return type(thing) is Value and is_users(sys._getframe(1)) and issubclass(paddle.Tensor, kinds)


def _refusing_out(function: Callable[..., object]) -> Callable[..., object]:
    def call(*args: object, **kwargs: object) -> object:
        if kwargs.get("out") is not None:
            raise Error("Paddle ignores out= once it traces a call; use the result instead")
        return function(*args, **kwargs)

    return call


def _refuse_grad(*args: object, **kwargs: object) -> NoReturn:
    raise Error("paddle.grad is not supported in a step")


class _Paddle(ModuleType):
    """Only the user's code gets stand-ins, since Paddle's own compares its functions."""

    def __getattribute__(self, name: str) -> Any:
        found = super().__getattribute__(name)
        if type(found) not in (FunctionType, BuiltinFunctionType) or not is_users(sys._getframe(1)):
            return found
        return _refuse_grad if name == "grad" else _refusing_out(found)


@contextmanager
def replaced_functions() -> Iterator[None]:
    kind, paddle.__class__ = type(paddle), _Paddle
    try:
        with mock.patch.object(builtins, "isinstance", _counting_values_as_tensors):
            yield
    finally:
        paddle.__class__ = kind
