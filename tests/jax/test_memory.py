"""Which results a donated array becomes, and which memory a step may write to."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from stepc.jax.arrays import Allocator, reader
from stepc.jax.donation import pair_donations


def like(*shape, dtype="float32"):
    return jax.ShapeDtypeStruct(shape, dtype)


def pairs_of(fn, *args, donate_argnums=0):
    return pair_donations(jax.jit(fn, donate_argnums=donate_argnums).trace(*args))


def test_a_donated_count_is_not_paired_with_the_loss():
    state = {"count": like(), "w": like(2)}
    assert pairs_of(lambda state: (state["w"].sum(), state), state) == {0: 1, 1: 2}


def test_parts_of_one_structure_are_paired_in_order():
    assert pairs_of(lambda w, m: (w, m), like(2), like(2), donate_argnums=(0, 1)) == {0: 0, 1: 1}


def test_an_array_with_no_result_of_its_type_is_not_paired():
    assert pairs_of(lambda w: w.sum(), like(2)) == {}


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "bool"])
def test_a_donated_buffer_is_handed_on_without_a_copy(dtype):
    allocate = Allocator([like(64, dtype=dtype)], donated=1)
    old = jnp.ones(64, dtype)
    reader(old)(old)
    address = old.unsafe_buffer_pointer()
    (new,) = allocate([old])
    assert new.unsafe_buffer_pointer() == address
    assert old.is_deleted()


def aligned_ones():
    """JAX takes such memory without a copy."""
    memory = np.ones(128, "f")
    return memory[-memory.ctypes.data % 64 // 4 :][:64]


def test_memory_that_numpy_can_see_is_never_handed_on():
    allocate = Allocator([like(64)], donated=1)
    host, viewed = aligned_ones(), jnp.ones(64)
    view = np.asarray(viewed)
    for donated in (host, jax.device_put(host), jnp.from_dlpack(host), viewed):
        (new,) = allocate([donated])
        assert new.unsafe_buffer_pointer() not in (host.ctypes.data, view.ctypes.data)


def test_results_share_no_memory():
    allocate = Allocator([like(), like(), like(64), like(64)], donated=0)
    arrays = allocate([]) + allocate([])
    assert len({array.unsafe_buffer_pointer() for array in arrays}) == len(arrays)
