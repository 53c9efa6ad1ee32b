"""Writes a captured graph as `train` ops."""

import ctypes
import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import fx
from torch._ops import OpOverload
from torch._subclasses.fake_tensor import FakeTensor

from stepc.errors import Error
from stepc.ir import Builder, Element, SourceOp, Value, ops
from stepc.torch.aliases import Alias, Storage
from stepc.torch.batch_axes import BatchAxes
from stepc.torch.capture import Capture
from stepc.torch.dtypes import native_copy, objection_to, type_of
from stepc.torch.lowerings import LOWERINGS, Op, Unsupported, lowering_name
from stepc.torch.splitting import WholeBatch, as_part_of_whole, takes_whole_numbers
from stepc.torch.states import StateTable
from stepc.torch.tracing import Context

# The result's type and place say all that most of these arguments do. A generator is refused.
_LEFT_OUT = frozenset(
    {"dtype", "layout", "device", "pin_memory", "memory_format", "non_blocking", "generator"}
)


def _arguments(node: fx.Node) -> dict[str | int, Any]:
    """Every argument, under its position or, if it can only be a keyword, its name."""
    assert isinstance(node.target, OpOverload)
    arguments: dict[str | int, Any] = {}
    for position, formal in enumerate(node.target._schema.arguments):
        if formal.name not in _LEFT_OUT:
            given = node.args[position : position + 1]
            value = given[0] if given else node.kwargs.get(formal.name, formal.default_value)
            arguments[formal.name if formal.kwarg_only else position] = value
    return arguments


def _call(lowering: str, op: Op, arguments: dict[str | int, Any]) -> list[Value]:
    args = [value for key, value in arguments.items() if isinstance(key, int)]
    kwargs = {key: value for key, value in arguments.items() if isinstance(key, str)}
    results = LOWERINGS[lowering](op, *args, **kwargs)
    return [results] if isinstance(results, Value) else list(results)


def _examples(node: fx.Node) -> list[torch.Tensor]:
    example = node.meta.get("val")
    examples = example if isinstance(example, list | tuple) else [example]
    return [tensor for tensor in examples if isinstance(tensor, torch.Tensor)]


def _fit(value: Value, example: torch.Tensor) -> Value:
    type = type_of(example)
    value = ops.cast(value, type.element)
    if example.dtype is torch.uint8:
        value = value & 255
    if value.rank > len(type.shape):  # A source may have extra leading axes of size 1.
        value = ops.reshape(value, value.shape[value.rank - len(type.shape) :])
    return ops.broadcast(value, type.shape)


def _constant(builder: Builder, tensor: torch.Tensor) -> Value:
    type = type_of(tensor)
    if tensor.numel() <= 1:
        number = tensor.item() if tensor.numel() else 0
        return ops.broadcast(builder.constant(number, type.element), type.shape)
    tensor = native_copy(tensor)
    return ops.dense(builder, ctypes.string_at(tensor.data_ptr(), tensor.nbytes), type)


def _shares_memory(result: torch.Tensor, argument: object) -> bool:
    if not isinstance(argument, fx.Node):
        return False
    return any(result.untyped_storage() is x.untyped_storage() for x in _examples(argument))


class Importer:
    """`whole` is the same call's trace on the whole batch, if the batch is split."""

    def __init__(
        self,
        builder: Builder,
        states: StateTable,
        capture: Capture,
        whole: WholeBatch | None,
        input_names: Sequence[str],
    ) -> None:
        self._builder = builder
        self._states = states
        self._capture = capture
        self._whole = whole or WholeBatch(capture.trace, {})
        self._axes = BatchAxes(self._whole.nodes)
        self._problems = list(capture.problems)
        self._aliases: dict[fx.Node, list[Alias]] = {}
        self._inputs = {
            id(fake): Alias(Storage(builder.input(name, type_of(fake)), name))
            for name, fake in zip(input_names, capture.inputs, strict=True)
        }
        self._held: dict[int, tuple[torch.Tensor, Alias]] = {}

    def run(self) -> list[Value]:
        """Commits what the call wrote, and gives the loss and the extras."""
        outer = self._builder.location
        *nodes, output = self._capture.trace.module.graph.nodes
        for node in nodes:
            self._import(node, self._whole.nodes.get(node, node))
        if self._problems:
            raise Error(_summary(self._problems))
        self._builder.location, self._builder.source_op = outer, None
        values = [self._read(node) for node in output.args[0]]
        count = len(values) - len(self._capture.reassigned)
        self._commit(values[count:])
        return values[:count]

    def _commit(self, reassigned: Sequence[Value]) -> None:
        latest = {key: (real, alias.storage.value) for key, (real, alias) in self._held.items()}
        for real, value in zip(self._capture.reassigned, reassigned, strict=True):
            latest[id(real)] = (real, value)
        for real, value in latest.values():
            state = self._states.holding(real)
            if value is not self._states.read(state):
                self._states.commit(state, value)

    def _read(self, node: fx.Node) -> Value:
        return self._aliases[node][0].read()

    def _import(self, node: fx.Node, whole: fx.Node) -> None:
        context: Context = node.meta["context"]
        self._builder.location = context.location
        called = context.called.removeprefix("aten.").removesuffix("_")
        self._builder.source_op = SourceOp(called, autocast_off=context.autocast is False)
        try:
            if node.op == "get_attr":
                is_tensor = isinstance(self._capture.trace.tensor(node), torch.Tensor)
                self._aliases[node] = [self._attribute(node, whole)] if is_tensor else []
            elif node.target is operator.getitem:
                source, index = node.args
                assert isinstance(source, fx.Node) and isinstance(index, int)
                self._aliases[node] = self._aliases[source][index : index + 1]
            elif not _is_marker(node):
                self._aliases[node] = self._apply(node, whole, context)
                if context.starts_stage:
                    self._aliases[node][0].pass_through(ops.next_stage)
        except Unsupported as problem:
            name = "a tensor" if node.op == "get_attr" else context.called
            self._problems.append(
                " ".join(f"{context.location}: {name} {problem} is not supported".split())
            )
            self._aliases[node] = [self._stand_in(example) for example in _examples(node)]

    def _stand_in(self, example: torch.Tensor) -> Alias:
        """Lets the import go on, to find every problem at once."""
        element = Element.F32 if objection_to(example) else type_of(example).element
        return Alias(Storage(ops.broadcast(self._builder.constant(0, element), example.shape)))

    def _attribute(self, node: fx.Node, whole: fx.Node) -> Alias:
        tensor, twins = self._capture.trace.tensor(node), self._capture.twins
        grown = self._whole.trace.tensor(whole)
        node.meta["val"], whole.meta["val"] = tensor, grown
        if id(tensor) in self._inputs:
            return self._inputs[id(tensor)]
        if objection := objection_to(tensor):
            raise Unsupported(f"that {objection}")
        if any(user.target is torch.ops.aten.lift_fresh_copy.default for user in node.users):
            data = grown if grown.shape == tensor.shape and takes_whole_numbers(tensor) else tensor
            return Alias(Storage(_constant(self._builder, data)))
        real = twins.real_of(tensor) if isinstance(tensor, FakeTensor) else tensor
        if real is None or (real is tensor and real.requires_grad):
            raise Unsupported("that was made where tracing cannot see")
        if id(real) not in self._held:
            value = self._states.read(self._states.holding(real), real.requires_grad)
            self._held[id(real)] = (real, Alias(Storage(value)))
        return self._held[id(real)][1]

    def _check(self, node: fx.Node, context: Context) -> None:
        if context.autocast:
            raise Unsupported("under autocast, which amp= replaces,")
        for example in _examples(node):
            if objection := objection_to(example):
                raise Unsupported(f"whose result {objection}")
        if not all(self._aliases[source] for source in node.all_input_nodes):
            raise Unsupported("with a generator of its own, or another such object,")

    def _apply(self, node: fx.Node, whole: fx.Node, context: Context) -> list[Alias]:
        target, examples = node.target, _examples(node)
        if not isinstance(target, OpOverload) or not (lowering := lowering_name(target)):
            raise Unsupported("with out=" if "out" in node.kwargs else "")
        self._check(node, context)
        fakes = fx.map_arg(whole.args, lambda source: source.meta["val"])
        overwrite = functools.partial(self._overwrite, node)
        op = Op(self._builder, fakes, examples, self._states.new_random_key, overwrite)
        whole_arguments = _arguments(whole)
        self._axes.visit(node, lowering)

        def read(operand: fx.Node) -> Any:
            return self._axes.mark(node, operand, self._read(operand))

        arguments = {
            key: as_part_of_whole(lowering, op, fx.map_arg(value, read), whole_arguments.get(key))
            for key, value in _arguments(node).items()
        }

        def compute(*first: Value) -> list[Value]:
            results = _call(lowering, op, {**arguments, **dict(enumerate(first))})
            if context.keep_f32 is not None:
                results = [ops.keep_f32(result, context.keep_f32) for result in results]
            return results if context.grad_enabled else list(map(ops.stop_gradient, results))

        writes = target._schema.is_mutable
        if not writes and not (examples and _shares_memory(examples[0], node.args[0])):
            return [Alias(Storage(_fit(*pair))) for pair in zip(compute(), examples, strict=True)]
        assert isinstance(node.args[0], fx.Node)
        source = self._aliases[node.args[0]][0]
        if writes and torch.Tag.inplace_view not in target.tags:
            source.write(_fit(compute()[0], examples[0]), context.grad_enabled)
            if self._axes.is_some_rows(node.args[0]):  # As in `z[0] = 0`.
                source.storage.value = ops.batched(source.storage.value, 0, mixed=True)
            return [source]
        return self._views(source, compute, lowering, writes, context)

    def _overwrite(self, node: fx.Node, position: int, value: Value) -> None:
        target = node.args[position]
        assert isinstance(target, fx.Node)
        self._aliases[target][0].write(_fit(value, _examples(target)[0]), grad_enabled=False)

    def _views(
        self,
        source: Alias,
        compute: Callable[..., list[Value]],
        lowering: str,
        in_place: bool,
        context: Context,
    ) -> list[Alias]:
        if in_place and lowering == "detach" and not source.read().has_gradient:
            return [source]
        if in_place and any(source is alias for _, alias in self._held.values()):
            raise Unsupported("on a parameter or a buffer")
        keeps_order = LOWERINGS[lowering] in (LOWERINGS["reshape"], LOWERINGS["detach"])
        detaches = lowering == "detach" or (not context.grad_enabled and source.read().has_gradient)
        return [
            source.viewed(functools.partial(_nth, compute, index), value, keeps_order, detaches)
            for index, value in enumerate(compute())
        ]


def _nth(compute: Callable[[Value], list[Value]], index: int, source: Value) -> Value:
    return compute(source)[index]


def _is_marker(node: fx.Node) -> bool:
    """Whether the node only opens or closes a region, which each op's context already shows."""
    if isinstance(node.target, OpOverload):
        return node.target.namespace == "profiler"
    return not _examples(node)


def _summary(problems: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(problems))
    if len(distinct) == 1:
        return distinct[0]
    return "\n  ".join([f"{len(distinct)} things cannot be compiled:", *distinct])
