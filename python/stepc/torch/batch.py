"""The arguments that a step is called with."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch

from stepc.errors import Error
from stepc.torch.devices import Device
from stepc.torch.trees import OtherLeaf, TensorLeaf, tree_of


def as_arguments(example_inputs: object) -> tuple[tuple[Any, ...], dict[str, Any]]:
    if isinstance(example_inputs, Mapping):
        return (), dict(example_inputs)
    if isinstance(example_inputs, tuple | list):
        return tuple(example_inputs), {}
    if isinstance(example_inputs, torch.Tensor):
        return (example_inputs,), {}
    raise Error(f"example_inputs must be a tuple or a mapping, not {type(example_inputs).__name__}")


def positional_names(function: Callable[..., Any]) -> list[str]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []
    return [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]


def _advice_on_spreading(args: Sequence[Any], kwargs: Mapping[str, Any]) -> str:
    if len(args) != 1 or kwargs or not isinstance(args[0], Mapping | tuple | list):
        return ""
    return f"; call step({'**' if isinstance(args[0], Mapping) else '*'}batch)"


class Batch:
    """The structure of the example's arguments, which every later batch must have."""

    def __init__(
        self, args: Sequence[Any], kwargs: Mapping[str, Any], names: Sequence[str]
    ) -> None:
        self._positional = [
            tree_of(names[i] if i < len(names) else f"input{i}", arg) for i, arg in enumerate(args)
        ]
        self._keywords = {name: tree_of(name, value) for name, value in kwargs.items()}
        trees = [*self._positional, *self._keywords.values()]
        leaves = [leaf for tree in trees for leaf in tree.leaves()]
        self.names = [leaf.name for leaf in leaves if isinstance(leaf, TensorLeaf)]
        self.others = {leaf.name: leaf.example for leaf in leaves if isinstance(leaf, OtherLeaf)}

    def tensors(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[torch.Tensor]:
        if len(args) != len(self._positional) or kwargs.keys() != self._keywords.keys():
            raise Error(
                f"the step was compiled for {len(self._positional)} positional inputs and the "
                f"keywords {list(self._keywords)}, but got {len(args)} and {list(kwargs)}"
                + _advice_on_spreading(args, kwargs)
            )
        tensors: list[torch.Tensor] = []
        for tree, value in zip(self._positional, args, strict=True):
            tree.collect(value, tensors)
        for name, tree in self._keywords.items():
            tree.collect(kwargs[name], tensors)
        return tensors

    def check(self, tensors: Sequence[torch.Tensor], device: Device) -> None:
        for name, tensor in zip(self.names, tensors, strict=True):
            if tensor.requires_grad:
                raise Error(f"input '{name}' requires a gradient, which the step would not give it")
            if not tensor.is_cpu:
                device.require(tensor, f"input '{name}'", or_cpu=True)

    def arguments(self, tensors: Sequence[torch.Tensor]) -> tuple[list[Any], dict[str, Any]]:
        rest = iter(tensors)
        args = [tree.build(rest) for tree in self._positional]
        return args, {name: tree.build(rest) for name, tree in self._keywords.items()}
