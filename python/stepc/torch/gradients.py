"""Reads PyTorch's own backward graph for what the forward ops do not show."""

from collections.abc import Iterator
from inspect import unwrap
from typing import Any

import torch
from torch import nn
from torch.nn.modules import module as hooks

from stepc.errors import Error
from stepc.source import definition
from stepc.torch.tracing import Trace, Twins

GLOBAL_BACKWARD_HOOKS = (hooks._global_backward_hooks, hooks._global_backward_pre_hooks)


def refuse_module_hooks(model: nn.Module) -> None:
    tables = [
        table for m in model.modules() for table in (m._backward_hooks, m._backward_pre_hooks)
    ]
    for table in (*tables, *GLOBAL_BACKWARD_HOOKS):
        for hook in table.values():
            raise Error(f"{definition(hook)}: a module's backward hook is not supported")


def _backward_nodes(loss: torch.Tensor) -> Iterator[Any]:
    pending: list[Any] = [loss.grad_fn]
    seen = set()
    while pending:
        node = pending.pop()
        if node is not None and node not in seen:
            seen.add(node)
            yield node
            pending.extend(following for following, _ in node.next_functions)


def inspect(trace: Trace, twins: Twins) -> tuple[list[torch.Tensor], list[str]]:
    """The real tensors that `backward` would reach, and the user's code that it would run."""
    loss = trace.outputs[0]
    leaves = [loss] if loss.requires_grad and loss.is_leaf else []
    problems = []
    for node in _backward_nodes(loss):
        if function := getattr(node, "_forward_cls", None):
            forward = unwrap(function.forward)
            code = getattr(forward, "__code__", None)
            location = (code and trace.function_calls.get(code)) or definition(forward)
            problems.append(
                f"{location}: the autograd.Function {function.__name__} is not supported"
            )
        elif hasattr(node, "variable"):
            leaves.append(node.variable)
    reals = [real for leaf in leaves if (real := twins.real_of(leaf)) is not None]
    for real in reals:
        for table in (real._backward_hooks, real._post_accumulate_grad_hooks):
            for hook in (table or {}).values():
                problems.append(f"{definition(hook)}: a tensor's backward hook is not supported")
    return reals, problems
