"""Seeded random programs give what they do under jax.jit."""

import pytest
from agreement import assert_agrees
from random_programs import Program, inputs


@pytest.mark.parametrize("seeds", [range(4), range(4, 8)], ids=str)
def test_random_programs(seeds):
    def fn(cases):
        return {seed: Program(seed, values).run(14) for seed, values in cases.items()}

    assert_agrees(fn, {seed: inputs(seed) for seed in seeds}, scale=1)
