"""Keeps `squeeze` from dropping the batch's axis in a part of the batch that has one row."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from stepc.source import Location, user_location
from stepc.torch.tracing import Trace

_SQUEEZES = (torch.squeeze, torch.Tensor.squeeze)


class _Squeezer(TorchFunctionMode):
    """Drops the axes that the same call dropped from the whole batch."""

    def __init__(self, dropped: dict[Location, list[tuple[int, ...]]]) -> None:
        super().__init__()
        # A capture may trace more than once.
        self._dropped = {location: itertools.cycle(axes) for location, axes in dropped.items()}

    def __torch_function__(
        self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        kwargs = kwargs or {}
        if func in _SQUEEZES and (calls := self._dropped.get(user_location())):
            tensor, axes = args[0] if args else kwargs["input"], next(calls)
            if all(axis < tensor.dim() for axis in axes):
                return func(tensor, axes)
        return func(*args, **kwargs)


def squeezing_like(whole: Trace) -> AbstractContextManager[object]:
    """For tracing a part of the batch."""
    dropped = defaultdict(list)
    for node in whole.module.graph.nodes:
        context = node.meta.get("context")
        if context and context.called == "aten.squeeze":
            source, *given = node.args
            is_held = source.op == "get_attr"
            shape = (whole.tensor(source) if is_held else source.meta["val"]).shape
            dropped[context.location].append(_unit_axes(shape, *given))
    return _Squeezer(dropped) if dropped else nullcontext()


def _unit_axes(shape: torch.Size, dims: int | Sequence[int] | None = None) -> tuple[int, ...]:
    among = range(len(shape)) if dims is None else [dims] if isinstance(dims, int) else dims
    return tuple(
        axis
        for axis, extent in enumerate(shape)
        if extent == 1 and (axis in among or axis - len(shape) in among)
    )
