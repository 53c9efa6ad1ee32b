"""The arguments of a step: tensors and other values, nested in containers."""

import dataclasses
import re
from collections.abc import Mapping, Sequence
from enum import Enum
from numbers import Number
from types import FunctionType, NoneType
from typing import Any

import numpy as np
import paddle

from stepc.errors import Error
from stepc.ir import Type
from stepc.paddle.tensors import Tensor, type_of

_CONSTANTS = (Number, np.generic, str, NoneType, Enum, FunctionType, paddle.dtype)


class Batch:
    def __init__(
        self, args: Sequence[Any], kwargs: Mapping[str, Any], names: Sequence[str]
    ) -> None:
        """`names` are those of the positional arguments, as far as they are known."""
        self.tensors: list[Tensor] = []
        self.types: dict[str, Type] = {}
        spare = (f"input{index}" for index in range(len(names), len(args)))
        positional = [self._take(*pair) for pair in zip([*names, *spare], args, strict=False)]
        self.outline = (positional, {key: self._take(key, kwargs[key]) for key in sorted(kwargs)})
        """The arguments, with an `_Input` for each tensor."""

    def _take(self, name: str, value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: self._take(f"{name}.{key}", item) for key, item in value.items()}
        if isinstance(value, tuple | list):
            return _like(value, [self._take(f"{name}.{i}", item) for i, item in enumerate(value)])
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
            return _Record(type(value), self._take(name, fields))
        if isinstance(value, np.ndarray):
            if value.dtype.kind not in "biuf":
                raise Error(f"'{name}' has the type {value.dtype}, which is not supported")
            value = paddle.to_tensor(value, place="cpu")
        if isinstance(value, _CONSTANTS):
            return value
        if not isinstance(value, paddle.Tensor):
            raise Error(
                f"'{name}' is a {type(value).__name__}, whose contents a step cannot follow; pass "
                "tensors, numbers and strings, in lists, tuples, dicts or dataclasses"
            )
        name = re.sub(r"^(?![A-Za-z_])|[^\w.]", "_", name, flags=re.A)
        while name in self.types:
            name += "_"
        self.types[name] = type_of(name, value)
        self.tensors.append(value.contiguous())
        return _Input(name)

    def shapes(self, times: int = 1, parts: int = 1) -> list[list[int]]:
        """The tensors' shapes, with the rows multiplied and divided. A scalar stays as it is."""
        for name, (shape, _) in self.types.items():
            if shape and shape[0] % parts:
                raise Error(
                    f"'{name}' has {shape[0]} rows, which accumulate={parts} does not divide"
                )
        return [
            [shape[0] * times // parts, *shape[1:]] if shape else []
            for shape, _ in self.types.values()
        ]

    def arguments(self, stand_ins: Sequence[Any]) -> Any:
        """The positional and the keyword arguments, with a stand-in for each tensor."""
        by_name = dict(zip(self.types, stand_ins, strict=True))

        def fill(value: Any) -> Any:
            if isinstance(value, _Record):
                record: Any = object.__new__(value.kind)
                for field, item in value.fields.items():
                    object.__setattr__(record, field, fill(item))
                return record
            if isinstance(value, dict):
                return {key: fill(item) for key, item in value.items()}
            if isinstance(value, tuple | list):
                return _like(value, list(map(fill, value)))
            return by_name[value] if isinstance(value, _Input) else value

        return fill(self.outline)


class _Input(str):
    """The name of a tensor."""


@dataclasses.dataclass
class _Record:
    kind: type
    fields: dict[str, Any]


def _like(sequence: Any, items: list[Any]) -> Any:
    return type(sequence)(*items) if hasattr(sequence, "_fields") else type(sequence)(items)
