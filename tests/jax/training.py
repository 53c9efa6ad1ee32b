"""A small GPT written in JAX, and what it means for a run to match JAX's."""

import functools
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

import jax_worker

VOCABULARY, WIDTH, SEQUENCE, BATCH = 40, 16, 8, 4
STEPS = 10

update = functools.partial(jax_worker.update, heads=2)


def first_state():
    shapes = {"tokens.weight": (VOCABULARY, WIDTH), "positions.weight": (SEQUENCE, WIDTH)}
    norms = ["norm"]
    for block in ("blocks.0", "blocks.1"):
        norms += [f"{block}.norm1", f"{block}.norm2"]
        for name, m, n in [("qkv", 1, 3), ("out", 1, 1), ("ffn.0", 1, 4), ("ffn.2", 4, 1)]:
            shapes[f"{block}.{name}.weight"] = (m * WIDTH, n * WIDTH)
            shapes[f"{block}.{name}.bias"] = (n * WIDTH,)
    shapes |= {f"{norm}.{part}": (WIDTH,) for norm in norms for part in ("weight", "bias")}
    random = np.random.default_rng(0)
    return jax_worker.first_state(
        {name: jnp.array(random.normal(0, 0.3, s).astype("f")) for name, s in shapes.items()}
    )


def batch(index):
    return tuple(
        np.random.default_rng(index).integers(VOCABULARY, size=(2, BATCH, SEQUENCE), dtype="i")
    )


class Run(NamedTuple):
    losses: list
    gradients: dict
    changes: dict


def summarize(losses, first, last):
    """From the states after the first and last steps. AdamW's first mean gives the gradient."""
    start = first_state()[0]
    return Run(
        [float(loss) for loss in losses],
        {name: np.asarray(mean) / (1 - jax_worker.BETA1) for name, mean in first[1].items()},
        {name: np.asarray(value) - np.asarray(start[name]) for name, value in last[0].items()},
    )


def train(step):
    state, losses, first = first_state(), [], None
    for index in range(STEPS):
        state, loss = step(state, *batch(index))
        losses.append(loss)
        first = first or jax.tree.map(np.array, state)
    return summarize(losses, first, state)


@functools.cache
def reference():
    return train(jax.jit(update))


def assert_matches(actual, expected):
    """Each test is of the form `error <= bound`, which NaN fails."""
    norm = np.linalg.norm
    for index, (loss, wanted) in enumerate(zip(actual.losses, expected.losses, strict=True)):
        assert abs(loss - wanted) <= 1e-4 * abs(wanted), f"loss {index}: {loss}, not {wanted}"
    largest = max(map(norm, expected.gradients.values()))
    for name, gradient in expected.gradients.items():
        assert norm(actual.gradients[name] - gradient) <= 1e-4 * norm(gradient), name
        # The keys' part of a bias has a gradient that is zero but for rounding.
        is_real = abs(gradient) > 1e-7 * largest if name.endswith("qkv.bias") else ...
        change = expected.changes[name][is_real]
        assert norm(actual.changes[name][is_real] - change) <= 1e-2 * norm(change), name


def assert_close(actual, expected):
    """The same structure, types and values."""
    assert jax.tree.structure(actual) == jax.tree.structure(expected)
    for ours, theirs in zip(jax.tree.leaves(actual), jax.tree.leaves(expected), strict=True):
        assert isinstance(ours, jax.Array)
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        if jnp.issubdtype(ours.dtype, jax.dtypes.prng_key):
            ours, theirs = jax.random.key_data(ours), jax.random.key_data(theirs)
        tolerance = 1e-5 if jnp.issubdtype(ours.dtype, jnp.floating) else 0
        ours, theirs = np.asarray(ours, "d"), np.asarray(theirs, "d")
        np.testing.assert_allclose(ours, theirs, tolerance, tolerance, equal_nan=False)
