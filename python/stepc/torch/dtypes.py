"""PyTorch's element types in the dialect."""

from collections.abc import Sequence

import torch

from stepc.ir import Element, Type
from stepc.torch.host import on_one_thread

DTYPES = {
    Element.F32: torch.float32,
    Element.F64: torch.float64,
    Element.F16: torch.float16,
    Element.BF16: torch.bfloat16,
    Element.BOOL: torch.bool,
    Element.I8: torch.int8,
    Element.I16: torch.int16,
    Element.I32: torch.int32,
    Element.I64: torch.int64,
}

# The dialect has no unsigned integers, so bytes are held in a type that has room for them.
_ELEMENTS = {dtype: element for element, dtype in DTYPES.items()} | {torch.uint8: Element.I16}


def element_of(dtype: torch.dtype) -> Element:
    return _ELEMENTS[dtype]


def type_of(tensor: torch.Tensor) -> Type:
    return Type(tuple(tensor.shape), element_of(tensor.dtype))


def objection_to(tensor: torch.Tensor, or_meta: bool = False) -> str | None:
    """Why a tensor cannot take part in a step, to follow its name."""
    if not (tensor.is_cpu or tensor.is_cuda or (or_meta and tensor.is_meta)):
        return f"is on the device {tensor.device} instead of the CPU or a GPU"
    if tensor.layout is not torch.strided or tensor.is_nested:
        return "is sparse or nested instead of dense"
    if tensor.dtype not in _ELEMENTS:
        return f"has the type {tensor.dtype}"
    return None


def is_aligned(tensor: torch.Tensor) -> bool:
    return tensor.data_ptr() % tensor.element_size() == 0


def is_native(tensor: torch.Tensor) -> bool:
    """Whether the tensor's memory is laid out as the runtime's."""
    is_plain = tensor.dtype is not torch.uint8 and not tensor.is_neg()
    return is_plain and tensor.is_contiguous() and is_aligned(tensor)


@on_one_thread
def native_copy(
    tensor: torch.Tensor, place: torch.device | str = "cpu", dtype: torch.dtype | None = None
) -> torch.Tensor:
    """A contiguous copy, by default of the type that the runtime holds the tensor in."""
    dtype = dtype or DTYPES[element_of(tensor.dtype)]
    return torch.empty(tensor.shape, dtype=dtype, device=place).copy_(tensor.detach())


def describe(shape: Sequence[int], dtype: torch.dtype) -> str:
    return f"{str(dtype).removeprefix('torch.')}{list(shape)}"
