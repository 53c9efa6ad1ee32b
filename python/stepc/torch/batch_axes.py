"""Tells the compiler where the batch is in each operand, and where samples affect each other.

Shapes cannot show either when a part of the batch has one row. An axis that is longer in the whole
batch's trace does.
"""

import math
import operator
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import torch
from torch import fx

from stepc.ir import Value, ops

# Their results number the samples, if they grow and their operands do not.
_NUMBERING = {
    *("arange.default", "arange.start", "arange.start_step", "linspace.default", "eye"),
    *("lift_fresh_copy", "slice.Tensor"),
}
# Integer arithmetic and views, which may prepare such numbers for use as indices.
_CARRYING = {
    *("add", "sub", "mul", "clone", "_to_copy", "alias", "detach", "repeat", "expand"),
    *("view.default", "_unsafe_view", "reshape", "squeeze", "unsqueeze", "permute", "transpose"),
}
# They treat the positions along their `dim` differently.
_ORDERED = {
    *("select", "slice.Tensor", "split.Tensor", "split_with_sizes", "unsafe_split", "unbind"),
    *("roll", "flip"),
}
# (tensor, dim, index, ...)
_INDEXING_AN_AXIS = {
    *("gather", "scatter.src", "scatter.value", "scatter_add"),
    *("index_select", "index_add", "index_copy", "index_fill"),
}
# (tensor, indices, ...)
_INDEXING_AXES = {"index.Tensor", "index_put"}
_RESHAPING = {"view.default", "_unsafe_view", "reshape"}


class _Layout(NamedTuple):
    """Of the axis that grows with the batch."""

    extent: int
    runs: int
    """How often it goes through the batch: once for `[B * T]`, and `T` times for `[T * B]`."""


def _example(node: object) -> torch.Tensor | None:
    example = node.meta.get("val") if isinstance(node, fx.Node) else None
    return example if isinstance(example, torch.Tensor) else None


class BatchAxes:
    def __init__(self, whole: Mapping[fx.Node, fx.Node]) -> None:
        self._whole = whole
        self._numbers: set[fx.Node] = set()
        self._mixing: set[fx.Node] = set()
        self._layouts: dict[fx.Node, _Layout] = {}

    def of(self, node: Any) -> list[int]:
        """The axes of a node's tensor that grow with the batch."""
        part = _example(node)
        whole = _example(self._whole.get(node)) if part is not None else None
        if part is None or whole is None or part.dim() != whole.dim():
            return []
        return [axis for axis, extent in enumerate(part.shape) if whole.shape[axis] != extent]

    def visit(self, node: fx.Node, lowering: str) -> None:
        """Call it for each op in order, before marking its operands."""
        operands, result = node.all_input_nodes, _example(node)
        numbers = self._numbers.intersection(operands)
        is_made = lowering != "slice.Tensor" or not self.of(node.args[0])
        is_integer = result is not None and result.dtype in (torch.int32, torch.int64)
        makes = lowering in _NUMBERING and is_made and self.of(node)
        if makes and lowering == "arange.start_step" and node.args[2] < 0:  # type: ignore[operator]
            self._mixing.add(node)
        elif makes or (numbers and lowering in _CARRYING and is_integer):
            self._numbers.add(node)
        elif numbers - set(self._own_rows(node, lowering)) or self._crosses_rows(node, lowering):
            self._mixing.add(node)
        if lowering in _RESHAPING:
            self._follow_reshape(node)
        elif not (makes or lowering.startswith("new_") or lowering.endswith("_like")):
            layouts = {layout for operand in operands if (layout := self._layout(operand))}
            if len(layouts) == 1:
                self._layouts[node] = layouts.pop()

    def _layout(self, node: Any) -> _Layout | None:
        """None where it is not known."""
        if len(axes := self.of(node)) != 1:
            return None
        extent = node.meta["val"].shape[axes[0]]
        if node.op == "get_attr":
            return _Layout(extent, 1)
        layout = self._layouts.get(node.args[0] if node.target is operator.getitem else node)
        return layout if layout and layout.extent == extent else None

    def _follow_reshape(self, node: fx.Node) -> None:
        """`[B, T]` as `[T, B]` deals each sample out over the rows, unlike a transpose."""
        source: Any = node.args[0]
        layout, axes, shape = self._layout(source), self.of(node), node.meta["val"].shape
        if layout is None or len(axes) != 1 or 0 in shape:
            return
        runs_in_all = math.prod(source.meta["val"].shape[: self.of(source)[0]]) * layout.runs
        runs, remainder = divmod(runs_in_all, math.prod(shape[: axes[0]]))
        if remainder or shape[axes[0]] % runs:
            self._mixing.add(node)
        else:
            self._layouts[node] = _Layout(shape[axes[0]], runs)

    def is_some_rows(self, view: Any) -> bool:
        """Whether a view picks among the samples of the tensor that it is a view of."""
        while view not in self._mixing and getattr(view.target, "is_view", False):
            view = view.args[0]
        return view in self._mixing and getattr(view.target, "is_view", False)

    def mark(self, user: fx.Node, operand: fx.Node, value: Value) -> Value:
        axes = self.of(operand)
        if not axes:
            return value
        mixed = len(axes) > 1 or not self._mixing.isdisjoint((user, operand))
        return ops.batched(value, axes[0], mixed)

    def _indices(self, node: fx.Node, lowering: str) -> Iterator[tuple[int, fx.Node]]:
        """Each index that is not a mask, with the axis that it indexes."""
        pairs: Any = ()
        if lowering in _INDEXING_AN_AXIS:
            pairs = [(self._axis(node, node.args[1]), node.args[2])]
        elif lowering in _INDEXING_AXES:
            pairs = enumerate(node.args[1])  # type: ignore[arg-type]
        for axis, index in pairs:
            if (example := _example(index)) is not None and example.dtype is not torch.bool:
                yield axis, index

    def _own_rows(self, node: fx.Node, lowering: str) -> Iterator[fx.Node]:
        """The indices by which samples find their own rows, as in `x[arange(len(x)), labels]`."""
        for axis, index in self._indices(node, lowering):
            if index in self._numbers and axis in self.of(node.args[0]):
                yield index

    def _crosses_rows(self, node: fx.Node, lowering: str) -> bool:
        batch = self.of(node.args[0]) if node.args else []
        if lowering == "cat":
            pieces, dim, *_ = (*node.args, node.kwargs.get("dim", 0))
            return len(pieces) > 1 and self._axis(node, dim) in self.of(node)  # type: ignore[arg-type]
        if lowering in _ORDERED:
            return any(axis in batch for axis in self._ordered_axes(node, lowering))
        writes = lowering not in ("gather", "index_select", "index.Tensor")
        own = set(self._own_rows(node, lowering))
        for axis, index in self._indices(node, lowering):
            if axis in batch and index not in own:
                return True
            # Samples that write to places which no sample owns add up across the batch.
            if writes and not batch and self.of(index):
                return True
        return False

    def _ordered_axes(self, node: fx.Node, lowering: str) -> list[int]:
        whole: Any = self._whole.get(node, node)
        schema: Any = node.target._schema  # type: ignore[union-attr]
        position = next(i for i, x in enumerate(schema.arguments) if x.name in ("dim", "dims"))
        formal = schema.arguments[position]
        dims: Any = node.args[position] if position < len(node.args) else formal.default_value
        dims = node.kwargs.get(formal.name, dims)
        kept, given = (x.meta["val"] for x in (whole, whole.args[0]))
        if lowering == "slice.Tensor" and kept.shape == given.shape:
            return []
        if isinstance(dims, int):
            return [self._axis(node, dims)]
        return [self._axis(node, dim) for dim in dims] or self.of(node.args[0])

    @staticmethod
    def _axis(node: fx.Node, dim: Any) -> int:
        example = _example(node.args[0] if isinstance(node.args[0], fx.Node) else node)
        return int(dim) % max(example.dim() if example is not None else 0, 1)
