"""Reads from a function's bytecode which variables and attributes it refers to."""

import dis
import functools
from collections.abc import Iterator, Sequence
from types import CodeType
from typing import NamedTuple

_GLOBAL = ("LOAD_GLOBAL", "STORE_GLOBAL")
_LOCAL = ("LOAD_FAST", "STORE_FAST_LOAD_FAST", "LOAD_DEREF", "STORE_DEREF")
_ATTRIBUTE = ("LOAD_ATTR", "LOAD_METHOD", "STORE_ATTR")


class Reference(NamedTuple):
    """An expression such as `args.loss.beta`."""

    variable: str
    attributes: tuple[str, ...]
    is_global: bool
    is_assigned: bool
    """True on the left of `=` or `+=`."""


class References(NamedTuple):
    chains: tuple[Reference, ...]
    words: frozenset[str]
    """Every name and string in the code, which may be an attribute or a key of anything."""


def _is_assigned(last: dis.Instruction, following: Sequence[dis.Instruction]) -> bool:
    if last.opname in ("STORE_GLOBAL", "STORE_DEREF", "STORE_ATTR"):
        return True
    return any(x.opname == "BINARY_OP" and x.argrepr.endswith("=") for x in following[1:2])


@functools.lru_cache(maxsize=64)
def _instructions(code: CodeType) -> list[dis.Instruction]:
    return [x for x in dis.get_instructions(code) if x.opname not in ("COPY", "EXTENDED_ARG")]


def _chains(code: CodeType) -> Iterator[Reference]:
    ops = _instructions(code)
    for start, first in enumerate(ops):
        if first.opname.startswith(_GLOBAL + _LOCAL):
            end = start + 1
            while ops[end].opname in _ATTRIBUTE and ops[end - 1].opname != "STORE_ATTR":
                end += 1
            # Since Python 3.13, one instruction may load two variables.
            *others, variable = first.argval if isinstance(first.argval, tuple) else [first.argval]
            yield from (Reference(other, (), False, False) for other in others)
            yield Reference(
                variable,
                tuple(x.argval for x in ops[start + 1 : end]),
                first.opname in _GLOBAL,
                _is_assigned(ops[end - 1], ops[end : end + 2]),
            )


@functools.lru_cache(maxsize=1024)
def references_of(code: CodeType) -> References:
    """Those of its lambdas, comprehensions and inner functions too."""
    inner = [references_of(x) for x in code.co_consts if isinstance(x, CodeType)]
    chains = [*_chains(code), *(chain for each in inner for chain in each.chains)]
    words = frozenset([*code.co_names, *(x for x in code.co_consts if isinstance(x, str))])
    return References(tuple(dict.fromkeys(chains)), words.union(*(each.words for each in inner)))


def _is_string(op: dis.Instruction) -> bool:
    return op.opname == "LOAD_CONST" and isinstance(op.argval, str)


def _is_subscript(op: dis.Instruction) -> bool:
    return op.opname in ("BINARY_SUBSCR", "STORE_SUBSCR") or op.argrepr == "[]"


def _is_looked_into(ops: Sequence[dis.Instruction], at: int) -> bool:
    """Whether what is loaded here is the `x` of `x["a"]`, `x.get("a")`, `x.a` or `"a" in x`."""
    first, second, third = (ops[min(at + i, len(ops) - 1)] for i in (1, 2, 3))
    if first.opname in _ATTRIBUTE and first.argval == "get":
        ends_key = third.opname.startswith(("LOAD", "CALL", "PRECALL"))
        return _is_string(second) and ends_key and third.opname not in _ATTRIBUTE
    if first.opname in _ATTRIBUTE:
        return not hasattr(dict, first.argval)
    if first.opname == "CONTAINS_OP":
        while ops[at].opname in _ATTRIBUTE:
            at -= 1
        return _is_string(ops[at - 1]) and not isinstance(ops[at].argval, tuple)
    return _is_string(first) and _is_subscript(second)


def _codes_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes_in(constant)


@functools.lru_cache(maxsize=1024)
def used_whole(code: CodeType) -> frozenset[str]:
    """The variables, attributes and keys whose values serve for more than a constant's look-up."""
    words = set()
    for ops in map(_instructions, _codes_in(code)):
        for at, op in enumerate(ops):
            if _is_string(op) or op.opname.startswith((*_LOCAL, "LOAD_GLOBAL", "LOAD_ATTR")):
                *others, word = op.argval if isinstance(op.argval, tuple) else [op.argval]
                end = at + (_is_string(op) and _is_subscript(ops[at + 1]))
                words.update(others if _is_looked_into(ops, end) else [*others, word])
    return frozenset(words)


@functools.lru_cache(maxsize=1024)
def imports_of(code: CodeType) -> tuple[str, ...]:
    ops = (op for inner in _codes_in(code) for op in _instructions(inner))
    return tuple(op.argval for op in ops if op.opname == "IMPORT_NAME")
