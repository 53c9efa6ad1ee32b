"""Seeded programs of StableHLO's ops. Their values stay small integers, so results are exact."""

import math
import random

import jax
import jax.numpy as jnp
import numpy
from jax import lax

TYPES = ["float32", "float16", "bfloat16", "int32", "int8", "uint32"]
BOUND = 8
RAW = "promise_in_bounds"


def inputs(seed):
    rng = numpy.random.default_rng(seed)
    return [rng.integers(-BOUND, BOUND, rng.integers(1, 6, rank), "int32") for rank in (1, 2, 3, 3)]


class Program:
    """Each `op_` method makes a new value of an old one."""

    def __init__(self, seed, values):
        self.rng = random.Random(seed)
        self.values = [self.op_convert(value) for value in values]

    def run(self, length):
        """Gives the values that nothing else uses, and a smooth function of the last one."""
        ops = [getattr(self, name) for name in dir(self) if name.startswith("op_")]
        for _ in range(length):
            x = self.values.pop(self.rng.randrange(len(self.values)))
            y = self.rng.choice(ops)(x)
            usable = 1 <= y.size <= 400 and 1 <= y.ndim <= 5
            self.values.append(self.bounded(y) if usable else x)
        smooth = self.rng.choice([lax.exp, lax.tanh, lax.sin, lax.erf, lax.logistic, lax.expm1])
        return self.values, smooth(self.values[-1].astype("float32"))

    def bounded(self, x):
        return lax.rem(x, jnp.full_like(x, BOUND + 1))

    def other(self, shape, dtype):
        """Another value's elements, repeated or cut to a shape."""
        source = self.rng.choice(self.values).astype("int32")
        x = jnp.resize(source, tuple(shape))
        return (abs(x) if dtype == "uint32" else x).astype(dtype)

    def some_axes(self, rank, least=0):
        return self.rng.sample(range(rank), self.rng.randint(min(least, rank), rank))

    def box(self, x):
        return [self.rng.randint(1, extent) for extent in x.shape]

    def starts(self, x):
        return [self.rng.choice([self.other((), "int32"), jnp.int32(1)]) for _ in x.shape]

    def op_convert(self, x):
        dtype = self.rng.choice(TYPES)
        return (jnp.abs(x) if dtype == "uint32" else x).astype(dtype)

    def op_arithmetic(self, x):
        shape = [self.rng.choice([1, extent]) for extent in x.shape]
        op = self.rng.choice([jnp.add, jnp.subtract, jnp.multiply, jnp.maximum, jnp.minimum])
        return op(x, self.other(shape, x.dtype))

    def op_choose(self, x):
        y = self.other(x.shape, x.dtype)
        holds = self.rng.choice([lax.lt, lax.le, lax.eq, lax.ne])(x, y)
        return jnp.where(holds, lax.clamp(y[(0,) * x.ndim], x, y), -x)

    def op_transpose(self, x):
        return x.transpose(self.rng.sample(range(x.ndim), x.ndim))

    def op_reshape(self, x):
        divisors = [n for n in range(1, x.size + 1) if x.size % n == 0]
        return x.reshape(self.rng.choice(divisors), -1)

    def op_broadcast(self, x):
        axis = self.rng.randint(0, x.ndim)
        shape = (*x.shape[:axis], 3, *x.shape[axis:])
        spread = lax.broadcast_in_dim(x, shape, [a for a in range(x.ndim + 1) if a != axis])
        return spread + lax.broadcasted_iota(x.dtype, shape, axis)

    def op_slice(self, x):
        starts = [self.rng.randrange(extent) // 2 for extent in x.shape]
        return lax.slice(x, starts, x.shape, [self.rng.randint(1, 2) for _ in x.shape])

    def op_pad(self, x):
        edges = [(self.rng.randint(-1, 2), self.rng.randint(-(n > 1), 1)) for n in x.shape]
        config = [(low, high, self.rng.randint(0, 1)) for low, high in edges]
        return lax.pad(x, self.other((), x.dtype), config)

    def op_concatenate(self, x):
        axis = self.rng.randrange(x.ndim)
        return lax.concatenate([lax.rev(x, self.some_axes(x.ndim)), x[...] + 1], axis)

    def op_dynamic_slice(self, x):
        return lax.dynamic_slice(x, self.starts(x), self.box(x))

    def op_dynamic_update_slice(self, x):
        return lax.dynamic_update_slice(x, self.other(self.box(x), x.dtype), self.starts(x))

    def op_reduce(self, x):
        op = self.rng.choice([jnp.sum, jnp.max, jnp.min])
        return op(x.astype("float32"), self.some_axes(x.ndim, 1)[:2], keepdims=x.ndim < 3)

    def op_along_an_axis(self, x):
        axis = self.rng.randrange(x.ndim)
        op = self.rng.choice([jnp.argmax, jnp.argsort, lax.cummax, lax.cumsum])
        return op(x.astype("int32"), axis)

    def op_dot_general(self, x):
        shared = self.some_axes(x.ndim, 1)
        batches = self.rng.randrange(len(shared))
        extents = [x.shape[axis] for axis in shared] + [self.rng.randint(1, 4)]
        order = self.rng.sample(range(len(extents)), len(extents))
        y = self.other([extents[i] for i in order], x.dtype)
        theirs = [order.index(i) for i in range(len(shared))]
        numbers = (shared[batches:], theirs[batches:]), (shared[:batches], theirs[:batches])
        wide = "float32" if jnp.issubdtype(x.dtype, jnp.floating) else "int32"
        return self.op_transpose(lax.dot_general(x, y, numbers, preferred_element_type=wide))

    def op_pool(self, x):
        window = [min(size, 3) for size in self.box(x)]
        strides = [self.rng.randint(1, 2) for _ in x.shape]
        start, op = self.rng.choice([(-numpy.inf, lax.max), (0.0, lax.add)])
        padding = self.rng.choice(["SAME", "VALID"])
        return lax.reduce_window(x.astype("float32"), start, op, window, strides, padding)

    def op_convolution(self, x):
        if x.ndim < 2:
            return x
        image, filters, result = (tuple(self.rng.sample(range(x.ndim), x.ndim)) for _ in range(3))
        channels, *spatial = (x.shape[axis] for axis in image[1:])
        groups = self.rng.choice([1, channels])
        extents = [2 * groups, channels // groups, *(self.rng.randint(1, 2) for _ in spatial)]
        y = self.other([extents[filters.index(axis)] for axis in range(x.ndim)], "float32")
        strides, spread, dilations = ([self.rng.randint(1, 2) for _ in spatial] for _ in range(3))
        padding = [(self.rng.randint(-1, 1), 3) for _ in spatial]
        numbers = lax.ConvDimensionNumbers(image, filters, result)
        return lax.conv_general_dilated(
            x.astype("float32"), y, strides, padding, spread, dilations, numbers, groups
        )

    def windows(self, x):
        """Indices, dimension numbers in a gather's order, and slice sizes."""
        roles = [self.rng.choice(["offset", "offset", "collapsed", "batching"]) for _ in x.shape]
        offset, collapsed, batching = (
            tuple(axis for axis, each in enumerate(roles) if each == role)
            for role in ("offset", "collapsed", "batching")
        )
        indexed = self.rng.sample(offset + collapsed, self.rng.randint(0, len(offset + collapsed)))
        sizes = [size if axis in offset else 1 for axis, size in enumerate(self.box(x))]
        extents = [x.shape[axis] for axis in batching] + [2, 3][: self.rng.randint(0, 2)]
        order = self.rng.sample(range(len(extents)), len(extents))
        indices = self.other([*(extents[i] for i in order), len(indexed)], "int32")
        offset_dims = sorted(self.rng.sample(range(len(offset) + len(extents)), len(offset)))
        paired = tuple(order.index(i) for i in range(len(batching)))
        return indices, (tuple(offset_dims), collapsed, tuple(indexed), batching, paired), sizes

    def op_gather(self, x):
        indices, numbers, sizes = self.windows(x)
        return lax.gather(x, indices, lax.GatherDimensionNumbers(*numbers), sizes, mode=RAW)

    def op_scatter(self, x):
        indices, numbers, sizes = self.windows(x)
        if not numbers[2]:  # With empty vectors of indices, XLA applies only one of the updates.
            return x
        # XLA drops all of a window that is partly outside, and the specification only that part.
        places = numpy.array([x.shape[axis] - sizes[axis] + 1 for axis in numbers[2]], "int32")
        indices = jnp.where(indices == 3, 99, indices % places)
        gathered = jax.eval_shape(
            lambda: lax.gather(x, indices, lax.GatherDimensionNumbers(*numbers), sizes)
        )
        op = self.rng.choice([lax.scatter_add, lax.scatter_add, lax.scatter_max, lax.scatter])
        updates = self.other(gathered.shape, x.dtype)
        if op is lax.scatter:  # Which of two updates wins is left open.
            updates = jnp.full_like(updates, math.prod(sizes) % BOUND)
        return op(x, indices, updates, lax.ScatterDimensionNumbers(*numbers), mode=RAW)
