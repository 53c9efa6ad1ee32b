"""StableHLO's ops on the values where implementations tend to differ."""

import functools

import jax
import jax.numpy as jnp
import numpy
import pytest
from agreement import assert_agrees, assert_same, run
from jax import lax

INF, NAN = numpy.inf, numpy.nan
REALS = [NAN, -INF, -300.0, -2.5, -1.0, -0.5, -0.0, 0.0, 0.25, 0.5, 1.0, 1.5, 2.0, 9.0, 7e3, INF]


@pytest.fixture(autouse=True)
def wide_types():
    with jax.enable_x64():
        yield


def edges(dtype):
    if dtype == "bool":
        return numpy.array([False, True])
    if jnp.issubdtype(dtype, jnp.floating):
        return numpy.array(REALS).astype(jnp.dtype(dtype))
    info = numpy.iinfo(dtype)
    near = [info.min, info.min + 1, info.max // 2 + 2, info.max - 1, info.max]
    small = numpy.array([-7, -2, -1, 0, 1, 2, 3, 7, info.bits - 1, info.bits]).astype(dtype)
    return numpy.concatenate([numpy.array(near, dtype), small])


def pairs(dtype):
    return numpy.meshgrid(edges(dtype), edges(dtype))


def each(names, *operands):
    """The functions of `lax`, stacked so that they make few kernels."""
    return jnp.stack([getattr(lax, name)(*operands) for name in names.split()])


def test_integers():
    def fn(x, y):
        shifts = each("shift_left shift_right_arithmetic shift_right_logical", x, y)
        arithmetic = each("add sub mul div rem max min bitwise_and bitwise_or bitwise_xor", x, y)
        unary = each("neg sign bitwise_not population_count clz", x[0])
        extremes = x.max(1), x.min(1), x.argmax(1)
        return shifts, arithmetic, unary, extremes, each("eq lt ge", x, y), lax.clamp(y, x, y.T)

    operands = {dtype: pairs(dtype) for dtype in ["int8", "uint16", "int32", "uint32", "uint64"]}
    assert_agrees(lambda cases: {name: fn(*xy) for name, xy in cases.items()}, operands)


def test_booleans():
    mask = numpy.tri(13, dtype=bool)  # Large enough to be printed in hexadecimal.

    def fn(x, y):
        logic = each("bitwise_and bitwise_or bitwise_xor max min eq ne lt le gt ge", x, y)
        return logic, ~x, x.any(0), x.all(1), x @ y, mask & x[0, 1], jnp.logical_xor.reduce(x)

    assert_agrees(fn, *pairs("bool"))


def test_exact_float_ops():
    def fn(x, y):
        rounded = [lax.round(x[0], method) for method in lax.RoundingMethod]
        unary = each("neg abs sign floor ceil", x[0]), lax.is_finite(x[0]), rounded
        total = lax.top_k(x[0], 16), jnp.argsort(x[0, ::-1]), x.argmax(1), y[::-1].argmin(0)
        narrowed = [lax.reduce_precision(x[0] * 1.3, *bits) for bits in [(3, 2), (8, 0), (5, 10)]]
        binary = each("add sub mul div rem", x, y), each("eq ne lt le gt ge", x, y)
        return unary, total, narrowed, binary, lax.nextafter(x + 3, y)

    operands = {dtype: pairs(dtype) for dtype in ["float32", "float16", "bfloat16", "float64"]}
    assert_agrees(lambda cases: {name: fn(*xy) for name, xy in cases.items()}, operands)


def test_what_the_specification_fixes_and_xla_does_not():
    def fn(x, y, base, window):
        numbers = lax.ScatterDimensionNumbers((0,), (), (0,))
        partly = lax.scatter_add(x, window, jnp.ones(3, x.dtype), numbers, mode="promise_in_bounds")
        return lax.max(x, y), lax.min(x, y), base**0.5, base**-0.5, partly

    reals = functools.partial(numpy.array, dtype="float32")
    x, y = reals([-0.0, 0.0, -0.0, NAN, 1]), reals([0.0, -0.0, -0.0, 1, NAN])
    expected = (
        reals([0.0, 0.0, -0.0, NAN, NAN]),
        reals([-0.0, -0.0, -0.0, NAN, NAN]),
        reals([INF, 0.0, NAN]),
        reals([0.0, INF, NAN]),
        reals([1, 1, -0.0, NAN, 1]),
    )
    assert_same(run(fn, x, y, reals([-INF, -0.0, -1]), numpy.array([-1])), expected)


def test_functions():
    names = (
        "sqrt rsqrt cbrt exp expm1 log log1p logistic tanh sin cos tan asin acos atan sinh cosh "
        "asinh acosh atanh erf square"
    )

    def fn(cases, grid):
        x, y = pairs("float32")
        return (
            {dtype: each(names, x) for dtype, x in cases.items()},
            each("pow atan2", x + grid[0] * 0, y),
            each("erfc erf_inv", jnp.concatenate([grid, grid / 9, cases["float32"]])),
        )

    cases = {dtype: edges(dtype) for dtype in ["float32", "bfloat16", "float64"]}
    assert_agrees(fn, cases, numpy.linspace(-8.99, 8.99, 99, dtype="float32"), scale=2)


def test_conversions():
    types = ["bool", "int8", "uint8", "int32", "uint32", "int64", "uint64"]
    types += ["float16", "bfloat16", "float32", "float64"]
    cases = {dtype: edges(dtype) for dtype in types}
    large = [-3e9, 255.5, 256.0, 2.0**31, 3e9, 2.0**32, 2.0**63, 1.5e19, 2.0**64, 1.00390625]
    cases["float32"] = numpy.append(cases["float32"], numpy.array(large, "float32"))
    del cases["int8"], cases["float16"]

    def fn(cases):
        bitcast, words = lax.bitcast_convert_type, cases["uint32"]
        casts = {name: {to: x.astype(to) for to in types} for name, x in cases.items()}
        narrow = bitcast(words, "uint8")
        there_and_back = cases["float32"].astype("bfloat16").astype("float32")
        return casts, narrow, bitcast(narrow.reshape(-1, 2), "int16"), there_and_back

    assert_agrees(fn, cases)


def test_empty_tensors():
    def fn(none, x, i):
        return (
            jnp.exp(none),
            [none.sum(0), none.prod(0), none.max(0, initial=-3), (none > 0).all(0)],
            none.T @ none,
            jnp.concatenate([none, x, none]),
            lax.pad(none, 7.0, [(1, 1, 2), (0, -1, 1)]),
            lax.pad(x, 7.0, [(-5, 6, 0), (0, 0, 0)]),
            [x[i], x.at[i].add(none), x.at[i].set(none)],
            lax.dynamic_update_slice(x, none, (1, 0)),
        )

    assert_agrees(fn, numpy.ones((0, 3)), numpy.ones((2, 3)), numpy.ones(0, "int32"))


@pytest.mark.parametrize("dtype", ["int64", "uint8"])
def test_indices_out_of_range(dtype):
    def fn(x, i):
        rows = jnp.arange(i.size * 3.0).reshape(-1, 3)
        box = functools.partial(lax.dynamic_slice, x, slice_sizes=(2, 2))
        return (
            [x.at[i].get(mode=mode) for mode in ["clip", "fill", "promise_in_bounds"]],
            [getattr(x.at[i], way)(rows) for way in ["set", "add", "max", "min"]],
            x.at[i].multiply(2),
            jnp.take_along_axis(x, i.reshape(5, 3), 1),
            [box((i[k], i[-k])) for k in (0, 4, 9)],
            [lax.dynamic_update_slice(x, rows[:2, :2], (i[k], i[-k])) for k in (0, 4, 9)],
        )

    assert_agrees(fn, numpy.arange(15.0).reshape(5, 3), edges(dtype))


def test_reductions_and_windows():
    def fn(x):
        window = functools.partial(lax.reduce_window, x, window_dimensions=(2, 3))
        return (
            [
                lax.reduce(x, 5.0, lax.max, (1,)),
                lax.reduce(x.astype(int), 0, lax.bitwise_or, (0, 1)),
            ],
            [x.argmax(), x.argmin(1), jnp.where(x > 3, NAN, x).argmax(1)],
            [lax.cumsum(x, 1), lax.cumsum(x, 0, True), lax.cummax(x, 1), lax.cummin(x, 1, True)],
            window(-INF, lax.max, window_strides=(2, 2), padding="SAME"),
            window(0.0, lax.add, padding=[(1, 0), (-1, 2)], base_dilation=(2, 1)),
            window(0.0, lax.add, window_dilation=(1, 3)),
            lax.sort((x, x.T.reshape(x.shape)), 1, num_keys=2),
        )

    assert_agrees(fn, numpy.random.default_rng(0).integers(1, 6, (5, 43)).astype(float))


def test_gradients_of_convolutions_and_pools():
    def loss(x, filters, depthwise):
        convolve = functools.partial(
            lax.conv_general_dilated, padding="SAME", dimension_numbers=("NHWC", "HWIO", "NHWC")
        )
        x = convolve(convolve(x, filters, (2, 1)), depthwise, (1, 1), feature_group_count=2)
        largest = lax.reduce_window(x, -INF, lax.max, (1, 3, 4, 1), (1, 2, 2, 1), "SAME")
        return (largest * lax.reduce_window(x, 0.0, lax.add, (1, 2, 2, 1), (1, 2, 2, 1))).sum()

    rng = numpy.random.default_rng(0)
    shapes = (2, 7, 6, 3), (3, 3, 3, 4), (2, 2, 2, 6)
    operands = (rng.integers(-1, 2, shape).astype("float32") for shape in shapes)
    assert_agrees(jax.value_and_grad(loss, (0, 1, 2)), *operands, scale=1)


def test_loops_and_branches():
    def loss(layers, x, choice):
        layer = jax.checkpoint(lambda x, w: (jax.nn.gelu(x @ w, approximate=False), x.sum()))
        x, sums = lax.scan(layer, x, layers)
        x = lax.fori_loop(0, 3, lambda i, x: x.at[i].multiply(i), x)
        return lax.switch(choice, [jnp.sin, jnp.log, jnp.negative], x).sum() + sums[1]

    def fn(layers, x, choices):
        return [jax.value_and_grad(loss)(layers, x, choice) for choice in choices]

    normal = numpy.random.default_rng(0).standard_normal
    assert_agrees(fn, normal((3, 4, 4), "f"), normal((5, 4), "f"), [0, 9], scale=20)


def test_random_numbers():
    def fn(data):
        first, second = jax.random.split(jax.random.wrap_key_data(data))
        return (
            jax.random.bernoulli(first, 0.9, (4, 9)),
            jax.random.normal(second, (99,), "float32"),
            jax.random.randint(first, (9,), -5, 1000, "int32"),
        )

    assert_agrees(fn, numpy.array([1, 0xDEADBEEF], "uint32"), scale=2)
