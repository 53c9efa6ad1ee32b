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


def _chains(code: CodeType) -> Iterator[Reference]:
    ops = [x for x in dis.get_instructions(code) if x.opname not in ("COPY", "EXTENDED_ARG")]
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
