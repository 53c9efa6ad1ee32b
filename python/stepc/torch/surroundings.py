"""Finds the Python values that a step's code may read, which a trace does not show.

It follows the names in the code, from the model and the loss function on. Of an installed library,
only the methods of objects at hand are followed. What it reaches is watched by these rules:

- A variable, attribute or method that the code names: its value, or that it is absent.
- An object that is passed on: each attribute that any of the code has a word for, even if absent.
- A module, in the model or not: that, and its parts, hooks and plain settings.
- A list, deque, set or dict: all of it. But a dict that is only ever asked for constant keys is
  treated as an object that is passed on.
"""

import enum
import functools
import inspect
import sys
from collections import UserDict, UserList, deque
from collections.abc import Callable, Mapping, Sequence
from types import FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any, NamedTuple

import torch
from torch import nn
from torch.nn.modules import module as hooks

from stepc.source import is_framework, is_installed
from stepc.torch.attributes import ABSENT, BOOKKEEPING, PLAIN, Change, Slot, items_of
from stepc.torch.gradients import GLOBAL_BACKWARD_HOOKS
from stepc.torch.references import Reference, imports_of, references_of, used_whole
from stepc.torch.watched import Outline, Watched

_LARGEST_CONTAINER = 256  # Beyond it, a list is data rather than settings.
_PARTS = ("_parameters", "_buffers", "_modules")
_HOOKS = ("_forward_hooks", "_forward_pre_hooks", "_backward_hooks", "_backward_pre_hooks")
_GLOBAL_HOOKS = (hooks._global_forward_hooks, hooks._global_forward_pre_hooks)
_NEVER_OPENED = BOOKKEEPING | {"__init__"}
_READS_ALL_ATTRIBUTES = frozenset({"vars", "__dict__", "asdict"})
# The methods that code calls without naming them.
_UNSPOKEN = {"forward"} | {
    f"__{name}__"
    for names in (
        ("getattr", "getitem", "iter", "len", "contains", "enter", "exit"),
        ("bool", "int", "float", "index", "neg"),
        (side + op for side in ("", "r") for op in ("add", "sub", "mul", "truediv", "pow")),
    )
    for name in names
}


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


class _Named(NamedTuple):
    name: str
    value: Any
    word: str | None = None
    """The variable, attribute or key by which the code gets at it, if it is by name."""


def _held_in(slot: Slot) -> _Named:
    return _Named(slot.name, slot.get(), slot.name.rpartition(".")[2])


def _is_setting(value: object) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_setting, value))
    return isinstance(value, (*PLAIN, enum.Enum, torch.dtype))


def _dicts_of(owner: object) -> list[dict[str, Any]]:
    own = getattr(owner, "__dict__", None)
    if not isinstance(own, dict):
        return []
    is_module = isinstance(owner, nn.Module)
    return [own, *(own[key] for key in _PARTS if is_module)]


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
        """The lists, deques, sets and dicts that the code reaches, with their names."""
        self.objects: dict[int, object] = {}
        self._whole: set[int] = set()
        """The containers of which every entry may matter."""
        self._searched: dict[int, tuple[str, Any]] = {}
        """The dicts in which any word may be looked up."""
        self._methods: list[Slot] = []
        self._class_dicts = functools.cache(vars)  # Each call would give another view.
        self._adapters: dict[int, _Attributes] = {}
        self._seen: dict[tuple[object, ...], object] = {}
        self._words = set(_UNSPOKEN)
        self._used_whole: set[str] = set()
        self._passed_on: dict[tuple[int, str | None], _Named] = {}

        for table in (*_GLOBAL_HOOKS, *GLOBAL_BACKWARD_HOOKS):
            self._note_whole("the hooks of all modules", table)
        self._use(root := _Named("model", model))
        self._call(_Named("loss_fn", loss_fn), [root])
        for name, value in others.items():
            self._use(_Named(name, value))
        self._open_all()

    def watched(self, changes: Sequence[Change]) -> Watched:
        """All but tensors, which are read at each step, and what a call itself `changes`."""
        changed = {change.slot.place for change in changes}
        filled = {container for container, _ in changed}
        slots = [*self.slots.values(), *self._methods]
        outlines = []
        for key, (name, container) in (self._searched | self.containers).items():
            if key in self._whole and key not in filled:
                outlines.append(Outline(name, container))
                if not isinstance(container, set):
                    slots += [Slot(f"{name}.{k}", container, k) for k in items_of(container)]
            elif isinstance(container, Mapping):
                own = {k for place, k in changed if place == key}
                outlines.append(Outline(name, container, self._words - own if own else self._words))
        slots = [slot for slot in slots if slot.place not in changed]
        absent = [s for s in slots if s.get() is ABSENT and isinstance(s.container, dict)]
        outlines += [Outline(slot.name, slot.container, {slot.key}) for slot in absent]
        slots = [
            s for s in slots if s.get() is not ABSENT and not isinstance(s.get(), torch.Tensor)
        ]
        return Watched(slots, outlines)

    def _is_new(self, purpose: str, *things: object) -> bool:
        key = (purpose, *map(id, things))
        return self._seen.setdefault(key, things) is things

    def _note(self, name: str, container: Any, key: Any) -> Slot:
        slot = Slot(name, container, key, is_outside=True)
        return self.slots.setdefault(slot.place, slot)

    def _note_attribute(self, name: str, owner: object, key: str) -> Slot:
        return self._note(name, self._adapters.setdefault(id(owner), _Attributes(owner)), key)

    def _note_whole(self, name: str, container: object) -> None:
        self.containers.setdefault(id(container), (name, container))
        self._whole.add(id(container))

    def _note_module(self, name: str, module: nn.Module) -> None:
        """Its settings count whether named or not, since a library may read them unseen."""
        attributes = vars(module)
        for key in (*_PARTS, *_HOOKS):
            if isinstance(table := attributes[key], dict):  # TorchScript's are not.
                self._note_whole(name if key in _PARTS else f"{name}.{key}", table)
        if module._modules:
            self._note(f"{name}._modules", attributes, "_modules")
        for key, value in attributes.items():
            if key not in BOOKKEEPING and _is_setting(value):
                self._note(f"{name}.{key}", attributes, key)

    def _use(self, thing: _Named) -> None:
        """The code may call it, or pass it on."""
        value = thing.value
        if isinstance(value, (*PLAIN, torch.Tensor)) or value is ABSENT:
            return
        if isinstance(value, ModuleType) and is_installed(vars(value)):
            return
        if isinstance(value, type) and not _is_own(value):
            return
        if not isinstance(value, FunctionType | MethodType):
            word = thing.word if isinstance(value, dict | UserDict) else None
            self._passed_on.setdefault((id(value), word), thing)
        if self._is_new("use", value):
            self.objects[id(value)] = value
            self._call(thing)

    def _call(self, callee: _Named, args: Sequence[_Named] = (), /, **kwargs: _Named) -> None:
        name, value, _ = callee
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
        elif isinstance(value, type):
            self._call_method(callee, "__init__")
            self._call_method(callee, "__call__")
        elif isinstance(value, nn.Module):
            self._note_module(name, value)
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
            if isinstance(member, FunctionType | property | staticmethod | classmethod):
                self._methods.append(Slot(f"{base.__name__}.{key}", self._class_dicts(base), key))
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
        self._used_whole |= used_whole(code)
        reads_all = is_own and not words.isdisjoint(_READS_ALL_ATTRIBUTES)
        for name in imports_of(code) if is_own else ():
            self._use(_Named(name, sys.modules.get(name)))
        for chain in chains:
            name = chain.variable
            start: Slot | _Named
            if is_own and chain.is_global and name in function.__globals__:
                start = self._note(name, function.__globals__, name)
            elif not chain.is_global and name in known:
                start = known[name]._replace(word=name)
            elif is_own and not chain.is_global and name in cells and name != "__class__":
                start = self._note_attribute(name, cells[name], "cell_contents")
            else:
                continue
            end = self._follow(start, chain)
            if reads_all and not callable(end.value) and not isinstance(end.value, ModuleType):
                for table in _dicts_of(end.value):
                    self._use(_Named(end.name, table))

    def _follow(self, start: Slot | _Named, chain: Reference) -> _Named:
        """Gives the last stored value on the way."""
        link, end = start, _held_in(start) if isinstance(start, Slot) else start
        for key in chain.attributes:
            if (following := self._attribute(end, key)) is None:
                break
            link, end = following, _held_in(following)
        else:
            self._use(end)
        if isinstance(link, Slot) and not chain.is_assigned:
            self.read.add(link.place)
        return end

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
        for table in _dicts_of(value)[:1]:  # An entry here would hide whatever follows.
            self._note(name, table, key)
        member = inspect.getattr_static(value, key, ABSENT)
        if isinstance(member, FunctionType | property | staticmethod | classmethod):
            self._call_method(owner, key)
            # Their methods lead into a framework, whose code is not followed.
            if isinstance(value, nn.Module | UserDict | UserList) or key == "apply":
                self._use(owner)
        elif member is not ABSENT and (
            isinstance(member, MemberDescriptorType) or not hasattr(type(member), "__get__")
        ):
            return self._note_attribute(name, value, key)
        else:
            self._use(owner)
        return None

    def _open_all(self) -> None:
        """Opening one object may lead to code that has more words for another."""
        opened: dict[object, tuple[int, int]] = {}
        while True:
            known = len(self._words), len(self._used_whole)
            due = [key for key in self._passed_on if opened.get(key) != known]
            if not due:
                return
            for key in due:
                opened[key] = known
                self._open_object(self._passed_on[key])
                self._open_container(self._passed_on[key])

    def _open_object(self, thing: _Named) -> None:
        name, value, _ = thing
        kind = value if isinstance(value, type) else type(value)
        classes = [self._class_dicts(base) for base in kind.__mro__ if _is_own(base)]
        for table in (*_dicts_of(value), *classes):
            self._searched.setdefault(id(table), (name, table))
            for key in [key for key in table if key in self._words and key not in _NEVER_OPENED]:
                if self._is_new(f"open {key}", value) and (slot := self._attribute(thing, key)):
                    self._use(_held_in(slot))

    def _open_container(self, thing: _Named) -> None:
        name, value, word = thing
        if isinstance(value, UserDict | UserList):
            value = self._note(f"{name}.data", vars(value), "data").get()
        is_container = isinstance(value, dict | list | tuple | deque | set | frozenset)
        if not is_container or len(value) > _LARGEST_CONTAINER:
            return
        if isinstance(value, dict):
            self.containers.setdefault(id(value), (name, value))
            for key in [key for key in value if key in self._words]:
                self._use(_held_in(self._note(f"{name}.{key}", value, key))._replace(word=key))
            if word is not None and word not in self._used_whole:
                return
        if not isinstance(value, tuple | frozenset):
            self._note_whole(name, value)
        for key, entry in items_of(value).items():
            self._use(_Named(f"{name}.{key}", entry))
