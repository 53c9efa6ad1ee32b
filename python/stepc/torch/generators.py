"""Sources of numbers that differ from call to call, which a trace would take for constants."""

import functools
import pickle
import random
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from types import BuiltinFunctionType
from typing import Any, NamedTuple

import torch


class _Generator(NamedTuple):
    get_state: Callable[[], Any]
    set_state: Callable[[Any], None]


def _generators_among(objects: Iterable[Any]) -> Iterator[_Generator]:
    numpy: Any = sys.modules.get("numpy.random")
    for thing in (random, numpy, *objects):
        if isinstance(thing, random.SystemRandom):  # It has no state.
            continue
        if thing is random or isinstance(thing, random.Random):
            yield _Generator(thing.getstate, thing.setstate)
        elif numpy and (thing is numpy or isinstance(thing, numpy.RandomState)):
            yield _Generator(functools.partial(thing.get_state, legacy=False), thing.set_state)
        elif numpy and isinstance(thing, numpy.Generator):
            place = (thing.bit_generator, "state")
            yield _Generator(functools.partial(getattr, *place), functools.partial(setattr, *place))


def may_vary(thing: object) -> bool:
    """Whether it is an iterator or a clock, which have no state that could be compared."""
    is_clock = thing is time or (isinstance(thing, BuiltinFunctionType) and thing.__self__ is time)
    return is_clock or isinstance(thing, Iterator | random.SystemRandom)


class Generators:
    """The state of the global generators, and of Python's and NumPy's among `objects`."""

    def __init__(self, objects: Iterable[object]) -> None:
        self._saved = [(each, each.get_state()) for each in _generators_among(objects)]
        self._pytorch = torch.get_rng_state()

    def have_moved(self) -> bool:
        """A state may hold arrays, which `==` cannot compare."""
        return any(pickle.dumps(each.get_state()) != pickle.dumps(old) for each, old in self._saved)

    def was_reseeded(self) -> bool:
        """Fake tensors draw nothing, so only seeding moves PyTorch's generator."""
        with torch._C.DisableTorchFunction(), torch._C._DisableTorchDispatch():
            return not torch.equal(torch.get_rng_state(), self._pytorch)

    def restore(self) -> None:
        torch.set_rng_state(self._pytorch)
        for generator, state in self._saved:
            generator.set_state(state)
