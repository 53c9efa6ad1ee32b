"""Finds what a step's code uses beyond its modules' own attributes.

That is globals, variables of enclosing functions, fields of config objects, and modules outside the
model, such as a criterion or a teacher. A trace shows none of them, so they are found by following
the names in the code. Of an installed library, only the methods of objects at hand are followed.
"""

import functools
import inspect
import sys
from collections.abc import Callable, Mapping, Sequence, Sized
from types import FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any, NamedTuple

import torch
from torch import nn

from stepc.source import is_framework, is_installed
from stepc.torch.attributes import ABSENT, PLAIN, Change, Slot, items_of
from stepc.torch.references import Reference, references_of

_LARGEST_CONTAINER = 256  # Beyond it, a list is data rather than settings.


class _Attributes:
    """The attributes of an object that has no dict to hold them, in the guise of one."""

    def __init__(self, owner: object) -> None:
        self._owner = owner

    def __getitem__(self, key: str) -> Any:
        try:
            return getattr(self._owner, key)
        except (AttributeError, ValueError):  # The latter is from an empty cell.
            raise KeyError(key) from None

    def __setitem__(self, key: str, value: object) -> None:
        setattr(self._owner, key, value)

    def __delitem__(self, key: str) -> None:
        delattr(self._owner, key)


class Watched(NamedTuple):
    """What a program has taken for granted: these slots' values, and these containers' lengths."""

    slots: list[Slot]
    containers: list[Sized]


class _Named(NamedTuple):
    name: str
    value: Any


def _dicts_of(owner: object) -> list[dict[str, Any]]:
    own = getattr(owner, "__dict__", None)
    if not isinstance(own, dict):
        return []
    is_module = isinstance(owner, nn.Module)
    return [own, *(own[key] for key in ("_parameters", "_buffers", "_modules") if is_module)]


def _is_own(kind: type) -> bool:
    module = sys.modules.get(kind.__module__)
    return module is None or not is_installed(vars(module))


class Surroundings:
    def __init__(
        self, model: nn.Module, loss_fn: Callable[..., Any] | None, others: Mapping[str, object]
    ) -> None:
        """`others` are the inputs that are not tensors."""
        self.slots: dict[tuple[int, Any], Slot] = {}
        """By their `place`."""
        self.read: set[tuple[int, Any]] = set()
        """The places that the code certainly reads, other than to increment them."""
        self.containers: dict[int, tuple[str, Any]] = {}
        """Named lists and dicts, all of whose entries may matter."""
        self.objects: dict[int, object] = {}
        self._adapters: dict[int, _Attributes] = {}
        self._seen: dict[tuple[object, ...], object] = {}
        self._words: set[str] = set()
        self._passed_whole: list[_Named] = []

        self._use(root := _Named("model", model))
        self._call(_Named("loss_fn", loss_fn), [root])
        for name, value in others.items():
            self._use(_Named(name, value))
        while self._passed_whole:  # Last, when the most words are known.
            self._open(self._passed_whole.pop())

    def watched(self, changes: Sequence[Change]) -> Watched:
        """All but tensors, which are read at each step, and what a call itself `changes`."""
        changed = {change.slot.place for change in changes}
        filled = {container for container, _ in changed}
        whole = [named for key, named in self.containers.items() if key not in filled]
        slots = [slot for slot in self.slots.values() if slot.place not in changed]
        slots += [
            Slot(f"{name}.{key}", each, key) for name, each in whole for key in items_of(each)
        ]
        slots = [
            s for s in slots if s.get() is not ABSENT and not isinstance(s.get(), torch.Tensor)
        ]
        return Watched(slots, [container for _, container in whole])

    def _is_new(self, purpose: str, *things: object) -> bool:
        key = (purpose, *map(id, things))
        return self._seen.setdefault(key, things) is things

    def _note(self, name: str, container: Any, key: Any) -> Slot:
        slot = Slot(name, container, key, is_outside=True)
        return self.slots.setdefault(slot.place, slot)

    def _note_attribute(self, name: str, owner: object, key: str) -> Slot:
        return self._note(name, self._adapters.setdefault(id(owner), _Attributes(owner)), key)

    def _use(self, thing: _Named) -> None:
        """The code may call it, or pass it on."""
        value = thing.value
        if isinstance(value, (*PLAIN, torch.Tensor, ModuleType, type)) or value is ABSENT:
            return
        if self._is_new("use", value):
            self.objects[id(value)] = value
            self._call(thing)
            if not isinstance(value, FunctionType | MethodType):
                self._passed_whole.append(thing)

    def _call(self, callee: _Named, args: Sequence[_Named] = (), /, **kwargs: _Named) -> None:
        name, value = callee
        if isinstance(value, FunctionType):
            self._visit(value, args, kwargs)
        elif isinstance(value, MethodType):
            owner = _Named("self", value.__self__)
            self.objects[id(owner.value)] = owner.value
            self._call(_Named(name, value.__func__), [owner, *args], **kwargs)
        elif isinstance(value, functools.partial):
            given = [_Named(f"{name}.args", arg) for arg in value.args]
            kwargs |= {key: _Named(key, arg) for key, arg in value.keywords.items()}
            self._call(_Named(name, value.func), [*given, *args], **kwargs)
        elif isinstance(value, nn.Module):
            self._call_method(callee, "__call__", args)
            self._call_method(callee, "forward", args)
            for key, part in value._modules.items():
                self._use(_Named(f"{name}.{key}", part))
            for hook in (*value._forward_pre_hooks.values(), *value._forward_hooks.values()):
                self._call(_Named("hook", hook), [callee])
        elif callable(value):
            self._call_method(callee, "__call__", args)
            for table in _dicts_of(value):  # As for `functools.cache`.
                self._call(_Named(name, table.get("__wrapped__")), args, **kwargs)

    def _call_method(self, owner: _Named, key: str, args: Sequence[_Named] = ()) -> None:
        """Every definition of it, since one may call the next through `super`."""
        kind = owner.value if isinstance(owner.value, type) else type(owner.value)
        for base in kind.__mro__:
            member = vars(base).get(key)
            member = member.fget if isinstance(member, property) else member
            if isinstance(member, staticmethod):
                self._call(_Named(key, member.__func__), args)
            elif isinstance(member, classmethod):
                self._call(_Named(key, member.__func__), [_Named(kind.__name__, kind), *args])
            elif isinstance(member, FunctionType):
                self._visit(member, [owner, *args], {})

    def _visit(
        self, function: FunctionType, args: Sequence[_Named], kwargs: Mapping[str, _Named]
    ) -> None:
        if not self._is_new("visit", function, *(x.value for x in (*args, *kwargs.values()))):
            return
        self._call(_Named(function.__name__, vars(function).get("__wrapped__")), args, **kwargs)
        code = function.__code__
        if is_framework(function.__globals__) and code.co_name != "forward":
            return
        names = code.co_varnames[: code.co_argcount]
        defaults = dict(zip(names[::-1], (function.__defaults__ or ())[::-1], strict=False))
        defaults |= function.__kwdefaults__ or {}
        known = {key: _Named(key, value) for key, value in defaults.items()}
        known |= dict(zip(names, args, strict=False)) | dict(kwargs)
        cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
        is_own = not is_installed(function.__globals__)

        chains, words = references_of(code)
        self._words |= words
        for chain in chains:
            name = chain.variable
            if chain.is_global:
                if is_own and name in function.__globals__:
                    self._follow(self._note(name, function.__globals__, name), chain)
            elif name in known:
                self._follow(known[name], chain)
            elif is_own and name in cells:
                self._follow(self._note_attribute(name, cells[name], "cell_contents"), chain)

    def _follow(self, start: Slot | _Named, chain: Reference) -> None:
        link = start
        for key in chain.attributes:
            owner = _Named(link.name, link.get()) if isinstance(link, Slot) else link
            if (following := self._attribute(owner, key)) is None:
                break
            link = following
        else:
            self._use(_Named(link.name, link.get()) if isinstance(link, Slot) else link)
        if isinstance(link, Slot) and not chain.is_assigned:
            self.read.add(link.place)

    def _attribute(self, owner: _Named, key: str) -> Slot | None:
        """Runs none of the user's code. None for what is not a stored value, such as a method."""
        name, value = f"{owner.name}.{key}", owner.value
        if isinstance(value, (*PLAIN, torch.Tensor)) or value is ABSENT:
            return None
        self.objects[id(value)] = value
        if isinstance(value, ModuleType) and is_installed(vars(value)):
            return None
        for table in _dicts_of(value):
            if key in table:
                return self._note(name, table, key)
        member = inspect.getattr_static(value, key, ABSENT)
        if isinstance(member, FunctionType | property | staticmethod | classmethod):
            self._call_method(owner, key)
        elif member is not ABSENT and (
            isinstance(member, MemberDescriptorType) or not hasattr(type(member), "__get__")
        ):
            return self._note_attribute(name, value, key)
        else:
            self._use(owner)
        return None

    def _open(self, thing: _Named) -> None:
        """Of an object that is passed on, all that any of the code has a word for."""
        name, value = thing
        tables = [*_dicts_of(value), *(vars(base) for base in type(value).__mro__ if _is_own(base))]
        members = [key for table in tables for key in table if key in self._words]
        slots = filter(None, [self._attribute(thing, key) for key in members])
        entries = [_Named(slot.name, slot.get()) for slot in slots]
        if isinstance(value, dict | list | tuple) and len(value) <= _LARGEST_CONTAINER:
            items = items_of(value)
            keys = [key for key in items if key in self._words]
            for key in keys:
                self._note(f"{name}.{key}", value, key)
            if not keys and not isinstance(value, tuple):
                self.containers[id(value)] = (name, value)
            entries += [_Named(f"{name}.{key}", items[key]) for key in keys or items]
        for entry in entries:
            self._use(entry)
