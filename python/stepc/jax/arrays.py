"""The memory of JAX's arrays.

JAX's arrays are immutable, and several may share a buffer with each other or with NumPy. So a step
writes only to arrays that XLA has just made, and that no one else has seen.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy
from jax.extend.core.primitives import convert_element_type_p

from stepc.errors import Error


def _refuse_tracer(value: Any) -> None:
    if isinstance(value, jax.core.Tracer):
        raise Error("a compiled step cannot be traced by jax.jit, jax.grad or the like")


def is_key(value: Any) -> bool:
    return bool(jax.dtypes.issubdtype(value.dtype, jax.dtypes.prng_key))


def storage_of(like: Any) -> Any:
    """The shape and type of the numbers that are stored, which differ for a PRNG key."""
    return jax.eval_shape(jax.random.key_data, like) if is_key(like) else like


def byte_count(like: Any) -> int:
    stored = storage_of(like)
    return int(math.prod(stored.shape) * stored.dtype.itemsize)


def reader(like: Any) -> Callable[[Any], Any]:
    """Gives a dense NumPy array of an argument, which is a view wherever it can be."""
    dtype = storage_of(like).dtype

    def read(value: Any) -> Any:
        _refuse_tracer(value)
        view = numpy.asarray(value, dtype, order="C")
        return view if view.flags.aligned else view.copy()

    return (lambda key: read(jax.random.key_data(key))) if is_key(like) else read


def _typed_like(value: Any, like: Any) -> Any:
    if is_key(like) or jax.typeof(value).weak_type == like.weak_type:
        return value
    return convert_element_type_p.bind(
        value, new_dtype=like.dtype, weak_type=like.weak_type, sharding=None
    )


class Allocator:
    """Makes a step's results, for it to fill. The first ones start as the donated arrays."""

    def __init__(self, results: Sequence[Any], donated: int) -> None:
        # XLA hands a donated buffer on as it is, and deletes the old array. It copies one that
        # something else can still see.
        def allocate(*arrays: Any) -> list[Any]:
            fresh = (jax.lax.empty(like.shape, like.dtype) for like in results[donated:])
            return list(map(_typed_like, [*arrays, *fresh], results))

        self._allocate = jax.jit(allocate, donate_argnums=tuple(range(donated)), keep_unused=True)
        self._has_one_device = jax.local_device_count() == 1
        self._home = jax.sharding.SingleDeviceSharding(jax.local_devices()[0])

    def __call__(self, donated: list[Any]) -> list[Any]:
        # Without jit, the caller's own arrays would come back.
        with jax.disable_jit(False):
            if self._has_one_device:
                arrays: list[Any] = self._allocate(*donated)
            else:
                with jax.set_mesh(None):
                    arrays = self._allocate(*map(self._on_one_device, donated))
        if arrays:
            _refuse_tracer(arrays[0])
            # The results of one computation become ready together.
            arrays[0].block_until_ready()
        return arrays

    def _on_one_device(self, value: Any) -> Any:
        """An array on a mesh or on another device is copied. The step's results never are."""
        _refuse_tracer(value)
        is_elsewhere = isinstance(value, jax.Array) and value.sharding != self._home
        return jax.device_get(value) if is_elsewhere else value
