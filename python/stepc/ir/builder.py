"""Collects a module's states and one step's ops, and prints them."""

from __future__ import annotations

import functools
import hashlib
import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from stepc.ir.types import Element, Number, Shape, Type, broadcast_shapes, string_literal
from stepc.source import Location


@dataclass(frozen=True, eq=False, slots=True)
class Value:
    """An SSA value. Operators broadcast, and give a Python number the value's element type."""

    builder: Builder
    name: str
    type: Type
    has_gradient: bool = False

    @property
    def shape(self) -> Shape:
        return self.type.shape

    @property
    def element(self) -> Element:
        return self.type.element

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def like(self, operand: Operand) -> Value:
        if isinstance(operand, Value):
            return operand
        return self.builder.constant(operand, self.element)

    def apply(self, op: str, *others: Operand) -> Value:
        """An elementwise op whose operands and result have one element type."""
        operands = [self, *map(self.like, others)]
        result = Type(broadcast_shapes(*(value.shape for value in operands)), self.element)
        uniform = all(value.type == result for value in operands)
        text = f"{op} {names(operands)}"
        return self.builder.op(text, operands, result, str(result) if uniform else None)

    def compare(self, comparison: str, other: Operand) -> Value:
        other = self.like(other)
        result = Type(broadcast_shapes(self.shape, other.shape), Element.BOOL)
        return self.builder.op(f"compare {comparison} {self}, {other}", [self, other], result)

    def __str__(self) -> str:
        return self.name

    def __add__(self, other: Operand) -> Value:
        return self.apply("add", other)

    def __sub__(self, other: Operand) -> Value:
        return self.apply("sub", other)

    def __rsub__(self, other: Number) -> Value:
        return self.like(other) - self

    def __mul__(self, other: Operand) -> Value:
        return self.apply("mul", other)

    def __truediv__(self, other: Operand) -> Value:
        return self.apply("div", other)

    def __rtruediv__(self, other: Number) -> Value:
        return self.like(other) / self

    def __neg__(self) -> Value:
        return self.apply("neg")

    def __and__(self, other: Operand) -> Value:
        return self.apply("and", other)

    def __or__(self, other: Operand) -> Value:
        return self.apply("or", other)

    def __invert__(self) -> Value:
        return self.apply("not")

    def __lt__(self, other: Operand) -> Value:
        return self.compare("lt", other)

    def __le__(self, other: Operand) -> Value:
        return self.compare("le", other)

    def __gt__(self, other: Operand) -> Value:
        return self.compare("gt", other)

    def __ge__(self, other: Operand) -> Value:
        return self.compare("ge", other)


Operand = Value | Number


def names(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))


def _unique(name: str, taken: Collection[str]) -> str:
    while name in taken:
        name += "_"
    return name


def _symbol(name: str) -> str:
    return "@" + (name if re.fullmatch(r"[A-Za-z_][\w.]*", name, re.A) else string_literal(name))


@functools.lru_cache(maxsize=4096)
def _loc(location: Location) -> str:
    return f" loc({string_literal(location.file)}:{location.line}:{location.column})"


# Mixed precision takes whatever type reaches these ops, so they need no marks.
_UNMARKED = frozenset(
    {
        "batched",
        "broadcast",
        "cast",
        "next_stage",
        "reshape",
        "slice",
        "split",
        "stop_gradient",
        "transpose",
    }
)


class SourceOp(NamedTuple):
    """What mixed precision must know of the framework's op that is being written."""

    name: str
    autocast_off: bool

    def marks(self, mnemonic: str, operands: Sequence[Value]) -> str:
        """The attributes of one of the ops that it becomes."""
        if mnemonic in _UNMARKED or not any(value.element.is_float for value in operands):
            return ""
        if self.autocast_off:
            return " {autocast = false}"
        return "" if mnemonic == self.name else f" {{part_of = {string_literal(self.name)}}}"


class Builder:
    """Each op is given the current `location`, and the marks of the current `source_op`."""

    def __init__(self, location: Location) -> None:
        self.location = location
        self.source_op: SourceOp | None = None
        self._step_location = location
        self._states: dict[str, tuple[str, Location]] = {}
        self._inputs: dict[str, Value] = {}
        self._body: list[tuple[str, Location]] = []
        self._constants: dict[str, Value] = {}
        self._values = 0

    def input(self, name: str, type: Type) -> Value:
        name = re.sub(r"^(?![A-Za-z_])|[^\w.]", "_", name, flags=re.A)
        name = _unique(name, self._inputs)
        self._inputs[name] = Value(self, f"%{name}", type)
        return self._inputs[name]

    def state(self, kind: str, name: str, type: Type, first: Number = 0) -> str:
        """Declares a state and gives its name, which is changed if another has taken it.

        Optimizer state starts filled with `first`. The rest is the caller's to give.
        """
        name = _unique(name, self._states)
        initial = f" = dense<{type.element.literal(first)}>" if kind == "optimizer" else ""
        text = f"train.state {kind} {_symbol(name)} : {type}{initial}"
        self._states[name] = (text, self._step_location)
        return name

    def read(self, state: str, type: Type, has_gradient: bool = False) -> Value:
        value = self.op(f"read {_symbol(state)}", [], type, str(type))
        return Value(self, value.name, type, has_gradient)

    def commit(self, state: str, value: Value) -> None:
        self.ops(f"commit {_symbol(state)} = {value}", [value], [], str(value.type))

    def finish(self, results: Sequence[Value]) -> None:
        self.ops(f"return {names(results)}", results, [], names(value.type for value in results))

    def constant(self, number: Number, element: Element) -> Value:
        type = Type((), element)
        text = f"constant dense<{element.literal(number)}>"
        key = f"{text} {element}"
        if key not in self._constants:
            self._constants[key] = self.op(text, [], type, str(type))
        return self._constants[key]

    def op(
        self, text: str, operands: Sequence[Value], result: Type, types: str | None = None
    ) -> Value:
        return self.ops(text, operands, [result], types)[0]

    def ops(
        self,
        text: str,
        operands: Sequence[Value],
        results: Sequence[Type],
        types: str | None = None,
    ) -> list[Value]:
        """Adds `train.<text> : <types>`. The types default to the op's function type."""
        if types is None:
            outputs = results[0] if len(results) == 1 else f"({names(results)})"
            types = f"({names(value.type for value in operands)}) -> {outputs}"
        has_gradient = any(value.has_gradient for value in operands)
        values = [
            Value(self, f"%{number}", type, has_gradient and type.element.is_float)
            for number, type in enumerate(results, self._values)
        ]
        self._values += len(values)
        assignment = f"{names(values)} = " if values else ""
        marks = self.source_op.marks(text.partition(" ")[0], operands) if self.source_op else ""
        signature = f" : {types}" if types else ""
        self._body.append((f"  {assignment}train.{text}{marks}{signature}", self.location))
        return values

    def text(self, held_by: Mapping[str, Sequence[int]]) -> str:
        """`held_by` pins the states that it names to stages."""
        lines = self._lines()
        for index, name in enumerate(self._states):
            if stages := held_by.get(name):
                line, at = lines[index]
                lines[index] = (f"{line} {{held_by = array<i64: {names(stages)}>}}", at)
        return "".join(f"{line}{_loc(at) if at else ''}\n" for line, at in lines)

    def digest(self) -> str:
        """Identifies the program, wherever its source lies and its states are held."""
        return hashlib.sha256("\n".join(line for line, _ in self._lines()).encode()).hexdigest()

    def _lines(self) -> list[tuple[str, Location | None]]:
        inputs = names(f"{value}: {value.type}" for value in self._inputs.values())
        opening = (f"train.step @train({inputs}) {{", None)
        return [*self._states.values(), opening, *self._body, ("}", self._step_location)]
