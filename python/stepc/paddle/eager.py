"""Has traced code behave as it does eagerly, or be refused.

Paddle's static values differ from its tensors in silence: `x.add_(y)` leaves `x` as it was, and
`x.item()` keeps its gradient.
"""

import re
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn
from unittest import mock

import paddle
from paddle.jit.dy2static.program_translator import ProgramTranslator
from paddle.pir import Value
from paddle.utils.inplace_utils import check_view_value

from stepc.errors import Error
from stepc.paddle.functions import replaced_functions
from stepc.source import is_users

_NOT_IN_PLACE = r"In static graph mode, (\w+)_\(\) is the same as"
_OPERATORS = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul")
# On a tensor that the code has captured, these would run at once and leave no op, or fail.
_METHODS = (
    *(f"__{side}{name}__" for name in _OPERATORS for side in ("", "r")),
    *("__neg__", "__lt__", "__le__", "__gt__", "__ge__", "__eq__", "__ne__", "__getitem__"),
    *("astype", "clone", "contiguous", "detach"),
)
_SPLITS = ("builtin.split", "pd_op.split", "pd_op.split_with_num", "pd_op.unbind")
_READS = ("__bool__", "__float__", "__int__", "__index__", "item", "numpy", "tolist")


def _refuse_read(value: Value, *arguments: object) -> NoReturn:
    raise Error(
        "Python cannot read a tensor's value in a step; use paddle.where or a mask, and return "
        "metrics as extras"
    )


def _refuse_custom_backward(kind: Any, /, *args: object, **kwargs: object) -> NoReturn:
    raise Error(f"the PyLayer {kind.__name__} is not supported; use plain ops and detach")


def _as_value(operand: object) -> Any:
    is_captured = isinstance(operand, paddle.Tensor)
    return paddle.pir.core._convert_into_value(operand) if is_captured else operand


def _on_values(method: Callable[..., object]) -> Callable[..., object]:
    return lambda *args, **kwargs: method(*map(_as_value, args), **kwargs)


def _view(value: Value, *shape: Any) -> Any:
    """Static mode has no `view`."""
    extents = shape[0] if len(shape) == 1 and isinstance(shape[0], tuple | list) else shape
    if not all(isinstance(extent, int) for extent in extents):
        raise Error("a view as another type is not supported")
    return value.reshape(list(extents))


def _set_value(target: Value, source: Any) -> None:
    if not target.persistable:
        raise Error("set_value is only supported on a buffer")
    paddle.assign(source.detach() if isinstance(source, Value) else source, target)


_assign_statically = Value.__setitem__
_static_flag = Value.stop_gradient
_eager_flag = paddle.Tensor.stop_gradient


def _stop_gradient(value: Any, stops: bool) -> None:
    """A value has one flag for all its uses. Each use of a tensor sees the flag of its time."""
    is_value = type(value) is Value
    if (is_value and not is_users(sys._getframe(1))) or stops == value.stop_gradient:
        (_static_flag if is_value else _eager_flag).__set__(value, stops)
    elif not is_value or value.persistable:
        raise Error("a parameter's or buffer's stop_gradient can only be changed between steps")
    elif stops:
        value.value_assign(value.detach())
    elif value.get_defining_op().name() != "pd_op.data":
        raise Error("gradients cannot be turned back on in a step; keep the tensor from before")


def _shares_memory(value: Value) -> bool:
    """Paddle's own check leaves out the ops that give several views."""
    ops = [value.get_defining_op(), *value.all_used_ops()]
    return check_view_value(value) or any(op.name() in _SPLITS for op in ops)


def _assign(target: Value, index: object, source: object) -> None:
    if _shares_memory(target):
        raise Error("a view, or a tensor that has one, cannot be assigned to; clone it first")
    _assign_statically(target, index, source)
    write = paddle.static.default_main_program().global_block().ops[-1]
    if not write.name().endswith("_"):
        raise Error("only a slice of a tensor can be assigned to; use paddle.where")
    # The result is the same variable, but knows whether it now has a gradient.
    if not target.persistable:
        target.value_assign(write.result(0))


@contextmanager
def _replaced_methods() -> Iterator[None]:
    shared: dict[str, Any] = {name: _on_values(getattr(Value, name)) for name in _METHODS}
    shared["__setitem__"] = _on_values(_assign)
    shared["set_value"] = _on_values(_set_value)
    own: dict[str, Any] = {
        **dict.fromkeys(_READS, _refuse_read),
        "stop_gradient": property(_static_flag.__get__, _stop_gradient),
        "data": property(lambda value: value.detach()),
        "view": _view,
        "view_as": lambda value, other: value.reshape(other.shape),
        "__len__": lambda value: value.shape[0],
        "__iter__": lambda value: iter(value.unbind(0)),
    }
    with (
        mock.patch.multiple(Value, create=True, **shared, **own),
        mock.patch.multiple(paddle.Tensor, **shared),
        mock.patch.object(
            paddle.Tensor, "stop_gradient", property(_eager_flag.__get__, _stop_gradient)
        ),
        mock.patch.object(paddle.autograd.PyLayer, "apply", classmethod(_refuse_custom_backward)),
    ):
        yield


@contextmanager
def _ignoring_to_static() -> Iterator[None]:
    """A method that is decorated with `to_static` runs as it is written."""
    was_enabled = ProgramTranslator().enable_to_static
    paddle.jit.enable_to_static(False)
    try:
        yield
    finally:
        paddle.jit.enable_to_static(was_enabled)


@contextmanager
def _refusing_lost_writes() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=r"paddle\.")
        warnings.filterwarnings("error", _NOT_IN_PLACE)
        try:
            yield
        except UserWarning as warning:
            if not (match := re.match(_NOT_IN_PLACE, str(warning))):
                raise
            refusal = Error(
                f"{match[1]}_() is not in place once Paddle traces it; use {match[1]}()"
            )
            raise refusal.with_traceback(warning.__traceback__) from None


@contextmanager
def eager_semantics() -> Iterator[None]:
    with (
        _replaced_methods(),
        replaced_functions(),
        _ignoring_to_static(),
        _refusing_lost_writes(),
        paddle.enable_grad(),
    ):
        yield
