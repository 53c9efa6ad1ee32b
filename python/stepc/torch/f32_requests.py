"""Finds where the user's code asks for f32, which an f32 trace would not show.

`x.float()` gives `x` itself, so the call is handed a new alias of `x`, whose node carries the mark.
"""

import dis
import functools
import itertools
from collections.abc import Sequence
from types import CodeType, FrameType
from typing import Any

import torch

_TENSOR: Any = torch.Tensor


@functools.lru_cache(maxsize=4096)
def _names_in_arguments(code: CodeType, call: int, method: str) -> frozenset[str]:
    """The globals and attributes that are loaded between a method and its call."""
    names = [
        x.argval for x in dis.get_instructions(code) if x.offset < call and x.opcode in dis.hasname
    ]
    return frozenset(itertools.takewhile(lambda name: name != method, reversed(names)))


def _spells_f32(caller: FrameType, method: str) -> bool:
    """`x.to(torch.float32)` and `x.to(y.dtype)` get the same argument. Only their code differs."""
    while caller.f_back and caller.f_code.co_name == "__torch_function__":
        caller = caller.f_back
    return any(
        name in ("float", "float32") or caller.f_globals.get(name) is torch.float32
        for name in _names_in_arguments(caller.f_code, caller.f_lasti, method)
    )


def wants_f32(
    function: Any, args: Sequence[Any], kwargs: dict[str, Any], caller: FrameType
) -> bool | None:
    """Whether a call asks for its first argument in f32, or casts it back. None if neither."""
    if not args or not isinstance(args[0], torch.Tensor) or args[0].dtype is not torch.float32:
        return None
    others = [*args[1:], *kwargs.values()]
    is_given_f32 = any(other is torch.float32 for other in others)
    if function == _TENSOR.float:
        return True
    if function in (_TENSOR.to, _TENSOR.type, _TENSOR.type_as):
        if is_given_f32:
            return _spells_f32(caller, function.__name__)
        return False if any(isinstance(other, torch.Tensor) for other in others) else None
    name = getattr(function, "__name__", "")
    reads_values = not name.startswith("new_") and not name.endswith("_like")
    return True if is_given_f32 and reads_values else None
