"""The table of lowerings, and what each is told about its op.

A lowering takes an `Op` and then the ATen op's arguments with their defaults filled in, less those
that the result's type already reflects, such as `dtype`. The importer casts and broadcasts what it
returns to the type that PyTorch gave. It serves the op's in-place form too. An op that has no
lowering, and that PyTorch itself defines by other ops, is captured as those.
"""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import torch
from torch._ops import OpOverload

from stepc.ir import Builder, Element, Operand, Shape, Value, ops
from stepc.torch.dtypes import element_of


class Unsupported(Exception):
    """A form of an op that cannot be compiled. The text continues the op's name."""


@dataclass(frozen=True)
class Op:
    builder: Builder
    arguments: Sequence[Any]
    """The positional arguments, with fake tensors of the whole batch's shapes."""
    results: Sequence[torch.Tensor]
    """Fake tensors."""
    new_random_key: Callable[[], Value]
    overwrite: Callable[[int, Value], None]
    """Writes to the argument at a position, for an op whose schema does not say that it does."""

    @property
    def shape(self) -> Shape:
        return tuple(self.results[0].shape)

    @property
    def element(self) -> Element:
        return element_of(self.results[0].dtype)

    def convert(self, operand: Operand, element: Element | None = None) -> Value:
        """The operand with the result's element type, or the given one."""
        element = element or self.element
        if isinstance(operand, Value):
            return ops.cast(operand, element)
        return self.builder.constant(operand, element)

    def promote(self, operand: Operand) -> Value:
        """The operand in the type that PyTorch computes in, which is never a 16-bit float."""
        narrow = self.element in (Element.F16, Element.BF16)
        return self.convert(operand, Element.F32 if narrow else self.element)


Lowering = Callable[..., Value | Sequence[Value]]
_Function = TypeVar("_Function", bound=Lowering)

LOWERINGS: dict[str, Lowering] = {}


def lowers(*names: str) -> Callable[[_Function], _Function]:
    """Each name is an op with all its overloads, as "add", or one overload, as "max.dim"."""

    def register(function: _Function) -> _Function:
        LOWERINGS.update(dict.fromkeys(names, function))
        return function

    return register


@functools.cache
def lowering_name(op: OpOverload) -> str | None:
    if op.namespace != "aten" or any(argument.is_out for argument in op._schema.arguments):
        return None
    name, overload = op.__name__.split(".")
    if not name.endswith("__"):
        name = name.removesuffix("_")
    return next((key for key in (f"{name}.{overload}", name) if key in LOWERINGS), None)


def axis_of(x: Value, dim: int) -> int:
    return dim % max(x.rank, 1)


def as_vector(x: Value) -> Value:
    """PyTorch lets a scalar stand for a vector wherever an op takes a dimension."""
    return x if x.rank else ops.reshape(x, [1])
