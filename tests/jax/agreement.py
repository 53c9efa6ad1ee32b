"""Compares functions under stepc and under jax.jit, many of them in one program."""

import jax
import jax.numpy as jnp
import numpy

import stepc.jax

TOLERANCES = {"float64": 1e-12, "float32": 4e-6, "float16": 2e-3, "bfloat16": 1.6e-2}


def _differs(actual, expected, scale):
    """With a scale of 0 even the sign of a zero counts. A NaN equals only a NaN."""
    if not jnp.issubdtype(expected.dtype, jnp.floating):
        return actual != expected
    tolerance = scale * TOLERANCES[expected.dtype.name]
    with numpy.errstate(all="ignore"):
        actual, expected = actual.astype(float), expected.astype(float)
        close = numpy.isclose(actual, expected, tolerance, tolerance * 1e-2, equal_nan=True)
    if scale == 0:
        close &= (numpy.signbit(actual) == numpy.signbit(expected)) | numpy.isnan(expected)
    return ~close


def assert_same(actual, expected, scale=0):
    """Takes two trees of arrays, and names every leaf that differs."""
    problems = []
    for (path, wanted), got in zip(
        jax.tree.leaves_with_path(expected), jax.tree.leaves(actual), strict=True
    ):
        name, got, wanted = jax.tree_util.keystr(path), numpy.asarray(got), numpy.asarray(wanted)
        assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape), name
        if (bad := _differs(got, wanted, scale)).any():
            places = numpy.argwhere(bad)[:4].tolist()
            problems.append(f"{name} at {places}: {got[bad][:4]}, not {wanted[bad][:4]}")
    assert not problems, "\n".join(problems)


def run(fn, *args):
    return stepc.jax.compile(fn, args)(*args)


def reference(fn, *args):
    """Without XLA's optimisations, which take most of the time and may skip a rounding."""
    options = {"xla_backend_optimization_level": 0, "xla_allow_excess_precision": False}
    return jax.jit(fn, compiler_options=options)(*args)


def assert_agrees(fn, *args, scale=0):
    assert_same(run(fn, *args), reference(fn, *args), scale)
