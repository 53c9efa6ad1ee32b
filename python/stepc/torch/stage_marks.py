"""Marks, in a trace, the submodules at which the user wants stages to start."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import nn

from stepc.errors import Error
from stepc.torch.tracing import marked_alias


def stage_starts(model: nn.Module, stages: object) -> tuple[str, ...]:
    """The names of the submodules in `stages`, which may give either. A count has none."""
    if not isinstance(stages, list | tuple):
        return ()
    names = {module: name for name, module in model.named_modules()}
    known = {name: names[module] for name, module in model.named_modules(remove_duplicate=False)}
    starts = []
    for start in stages:
        table: dict[Any, str] = known if isinstance(start, str) else names
        if not isinstance(start, str | nn.Module) or start not in table:
            what = repr(start) if isinstance(start, str) else f"the {type(start).__name__} in it"
            raise Error(f"stages must list submodules of the model, and {what} is not one")
        if table[start] in starts:
            raise Error(f"stages lists '{table[start]}' twice")
        starts.append(table[start])
    return tuple(starts)


class StageMarks:
    """Serves one call of the model. A submodule starts its stage when it is first called."""

    def __init__(self, model: nn.Module, starts: Sequence[str]) -> None:
        self._starts = starts
        self._names = {model.get_submodule(name): name for name in starts}
        self._called: list[str] = []

    @contextmanager
    def hooked(self) -> Iterator[None]:
        with ExitStack() as hooks:
            for module in self._names:
                hooks.enter_context(
                    module.register_forward_pre_hook(self._mark, prepend=True, with_kwargs=True)
                )
            yield

    def _mark(self, module: nn.Module, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        name = self._names[module]
        if name in self._called:
            return None
        if name != (expected := self._starts[len(self._called)]):
            raise Error(f"stages lists '{expected}' before '{name}', which the model calls first")
        self._called.append(name)
        tensor = next((x for x in (*args, *kwargs.values()) if isinstance(x, torch.Tensor)), None)
        if tensor is None:
            raise Error(f"'{name}' cannot start a stage, since no argument of its is a tensor")
        alias = marked_alias(tensor, starts_stage=True)
        return (
            tuple(alias if x is tensor else x for x in args),
            {key: alias if x is tensor else x for key, x in kwargs.items()},
        )

    def finish(self) -> None:
        """Follows the call, and makes ready for another."""
        called, self._called = len(self._called), []
        if called < len(self._starts):
            raise Error(f"'{self._starts[called]}' cannot start a stage, since it is never called")
