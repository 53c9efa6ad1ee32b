"""`step.check`: the passes on real arguments, and the generated code beside `jax.jit`."""

import re
from collections.abc import Sequence
from typing import Any

import jax
import numpy
from jax.extend.core import jaxpr_as_fun

from stepc.checking import Check, Comparison, Precision, Tensors, Verdict, left_out
from stepc.jax.arrays import is_key, reader
from stepc.jax.variant import Variant

_JIT = "jax.jit"


def _widen(value: Any) -> Any:
    return numpy.asarray(jax.random.key_data(value) if is_key(value) else value, numpy.float64)


def _shake(start: Tensors, epsilon: float, seed: int) -> Tensors:
    random = numpy.random.default_rng(seed)
    shaken = dict(start)
    for name, value in start.items():
        if jax.dtypes.issubdtype(value.dtype, numpy.floating):
            x = _widen(value)
            moved = x * (1 + epsilon * random.choice([-1, 1], x.shape))
            shaken[name] = numpy.where(x == numpy.trunc(x), x, moved).astype(value.dtype)
    return shaken


def _check_passes(variant: Variant, leaves: Sequence[Any]) -> list[Verdict]:
    inputs, states = [], []
    for position, slot in variant.slots().items():
        data = reader(variant.arguments[position])(leaves[position]).tobytes()
        if position in variant.pairs:
            states.append((slot.name, data))
        elif len(data) == slot.nbytes:
            inputs.append((slot.name, data))
        else:
            starts = range(0, len(data), slot.nbytes)
            inputs += [(slot.name, data[start : start + slot.nbytes]) for start in starts]
    return variant.program.check_passes(inputs, states)


def _compare_with_jit(variant: Variant, leaves: Sequence[Any]) -> Verdict:
    if variant.program.ranks > 1:
        return left_out(_JIT, "the step is for several ranks")
    slots = variant.slots()
    names = [
        f"the {'state' if i in variant.pairs else 'input'} '{slots[i].name}'" for i in sorted(slots)
    ]
    next_values = {result: names[argument] for argument, result in variant.pairs.items()}
    jitted = jax.jit(jaxpr_as_fun(variant.jaxpr))

    def named(results: Any) -> Tensors:
        numbered = enumerate(jax.tree.leaves(results))
        return {next_values.get(i, f"result {i}"): value for i, value in numbered}

    start = {
        name: leaf if is_key(like) else reader(like)(leaf)
        for name, leaf, like in zip(names, leaves, variant.arguments, strict=True)
    }
    Comparison(
        _JIT,
        lambda given: named(jitted(*(given[name] for name in names))),
        lambda given: named(variant.run([given[name].copy() for name in names])),
        # Arrays in f32 may be computed in less.
        Precision.of(re.findall(r"(b?f\d+)>", variant.program.ir())),
        _shake,
        _widen,
    ).require_match(start)
    return _JIT, "matches the generated code"


def check_step(variant: Variant, leaves: Sequence[Any]) -> Check:
    return Check([*_check_passes(variant, leaves), _compare_with_jit(variant, leaves)])
