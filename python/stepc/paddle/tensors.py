"""Paddle's tensors as memory that a program can use."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import paddle

from stepc.errors import Error
from stepc.host_program import Slot
from stepc.ir import Element, Type

_ELEMENTS = {
    paddle.float32: Element.F32,
    paddle.float64: Element.F64,
    paddle.float16: Element.F16,
    paddle.bfloat16: Element.BF16,
    paddle.bool: Element.BOOL,
    paddle.int8: Element.I8,
    paddle.int16: Element.I16,
    paddle.int32: Element.I32,
    paddle.int64: Element.I64,
}
_DTYPES = {str(element): dtype for dtype, element in _ELEMENTS.items()}

Tensor = Any


def element_of(name: str, dtype: paddle.dtype) -> Element:
    if dtype not in _ELEMENTS:
        raise Error(f"'{name}' has the type {dtype}, which is not supported")
    return _ELEMENTS[dtype]


def type_of(name: str, tensor: Tensor) -> Type:
    """Refuses a tensor that a step cannot use."""
    if not (tensor.is_dense() and tensor._is_initialized() and tensor.place.is_cpu_place()):
        raise Error(f"'{name}' must be a dense tensor with memory on the CPU")
    return Type(tuple(tensor.shape), element_of(name, tensor.dtype))


def check_fits(slot: Slot, tensor: Tensor) -> None:
    if (found := type_of(slot.name, tensor)) != (slot.shape, slot.type):
        raise Error(f"'{slot.name}' must be {Type(slot.shape, Element(slot.type))}, not {found}")


def allocate(slot: Slot) -> Tensor:
    return paddle.empty(slot.shape, _DTYPES[slot.type]).cpu()


def addresses(tensors: list[Tensor]) -> list[int]:
    return [tensor.data_ptr() for tensor in tensors]


@contextmanager
def contiguous(tensors: list[Tensor]) -> Iterator[list[Tensor]]:
    """Stands a copy in for each tensor with strides, and writes it back if it has changed."""
    memory = [
        tensor if tensor.is_contiguous() else tensor.detach().contiguous() for tensor in tensors
    ]
    yield memory
    for tensor, copy in zip(tensors, memory, strict=True):
        if copy is not tensor and copy.numpy().tobytes() != tensor.numpy().tobytes():
            tensor.set_value(copy)
