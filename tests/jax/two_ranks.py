"""`mpiexec -n 2 python two_ranks.py REFERENCE`, where the file has JAX's run on whole batches."""

import functools
import pickle
import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import training
from jax import lax
from jax.sharding import PartitionSpec as P
from training import assert_close

import stepc


def each_rank_passes_its_own_share(reference):
    def share(batch):
        return [np.split(part, 2)[stepc.jax.rank()] for part in batch]

    update = functools.partial(training.update, axis_name="batch")
    examples = (training.first_state(), *share(training.batch(0)))
    step = stepc.jax.compile(update, examples, donate_argnums=0, axis_name="batch")
    training.assert_matches(training.train(lambda s, *batch: step(s, *share(batch))), reference)
    assert step.report()["collectives"] <= 3
    assert step.report()["bucket_copy_bytes"] == 0


def what_is_not_combined_is_a_ranks_own():
    def count(total):
        return total + lax.axis_index("i"), total * 2

    step = stepc.jax.compile(count, (1.0,), donate_argnums=0, axis_name="i")
    assert step(step(1.0)[0]) == (1 + 2 * stepc.jax.rank(), 2 + 2 * stepc.jax.rank())


def descend(w, x):
    return w - 0.1 * lax.pmean(x.T @ (x @ w), "data"), (x @ w).sum(keepdims=True)


def assert_trains_as_jax(fn, first, x):
    step = stepc.jax.compile(fn, (first(), x))
    ours, theirs = first(), first()
    for _ in range(2):
        old, actual, expected = ours, step(ours, x), fn(theirs, x)
        assert_close(actual, expected)
        ours, theirs = actual[0], expected[0]
    assert old.is_deleted()


def a_shard_map_takes_whole_arrays():
    mesh = jax.make_mesh((2,), ("data",))
    with jax.set_mesh(mesh):
        fn = jax.jit(jax.shard_map(descend, out_specs=(P(), P("data"))), donate_argnums=0)
        x = jax.device_put(np.linspace(0, 1, 12, dtype="f").reshape(4, 3), P("data"))
        assert_trains_as_jax(fn, lambda: jnp.ones(3), x)


def a_pmap_takes_an_array_for_each_rank():
    fn = jax.pmap(descend, "data", donate_argnums=0)
    x = np.linspace(0, 1, 12, dtype="f").reshape(2, 2, 3)
    assert_trains_as_jax(fn, lambda: np.arange(6, dtype="f").reshape(2, 3), x)


if __name__ == "__main__":
    jax.config.update("jax_num_cpu_devices", 2)
    each_rank_passes_its_own_share(pickle.loads(Path(sys.argv[1]).read_bytes()))
    what_is_not_combined_is_a_ranks_own()
    a_shard_map_takes_whole_arrays()
    a_pmap_takes_an_array_for_each_rank()
