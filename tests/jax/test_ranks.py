"""Steps for several ranks, beside JAX on as many devices."""

import functools
import json
import os
import pickle
import struct
import subprocess
import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import training
from jax import lax
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P
from training import assert_close

import stepc
from stepc.native.runtime import Artifact

DTYPES = {"F32": "float32", "BF16": "bfloat16", "I32": "int32", "U32": "uint32", "BOOL": "bool"}


def write_tensors(path, tensors):
    names = {dtype: name for name, dtype in DTYPES.items()}
    header, data = {}, b""
    for name, array in tensors.items():
        offsets = [len(data), len(data) + array.nbytes]
        header[name] = {
            "dtype": names[array.dtype.name],
            "shape": array.shape,
            "data_offsets": offsets,
        }
        data += np.asarray(array).tobytes()
    text = json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(text)) + text + data)


def read_tensors(path):
    content = path.read_bytes()
    start = 8 + struct.unpack_from("<Q", content)[0]
    header = json.loads(content[8:start])
    header.pop("__metadata__", None)
    return {
        name: jnp.frombuffer(
            content[start:][slice(*each["data_offsets"])], DTYPES[each["dtype"]]
        ).reshape(each["shape"])
        for name, each in header.items()
    }


class Job:
    """A step that only the command line compiles and runs."""

    def __init__(self, folder, *options):
        self.folder = folder
        self.call("stepc", "compile", "step.mlir", "-o", "step.stepc", *options)
        self.description = Artifact((folder / "step.stepc").read_bytes()).description
        self.report = self.description["report"]

    @classmethod
    def of(cls, folder, fn, *examples, donate_argnums=(), options=()):
        lowered = jax.jit(fn, donate_argnums=donate_argnums, keep_unused=True).lower(*examples)
        module = lowered.compiler_ir("stablehlo").operation
        (folder / "step.mlir").write_text(module.get_asm(print_generic_op_form=True))
        return cls(folder, *options)

    def call(self, *command):
        process = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        assert process.returncode == 0 and "warning" not in process.stderr, process.stderr

    def names(self, role):
        return [each["name"] for each in self.description[role]]

    def run(self, inputs, state=(), steps=1):
        """Gives the last state and results."""
        leaves, tree = jax.tree.flatten(state)
        write_tensors(self.folder / "data", dict(zip(self.names("inputs"), inputs, strict=True)))
        write_tensors(self.folder / "state", dict(zip(self.names("states"), leaves, strict=True)))
        options = "--data data --state state --save last --results results --threads 1 --quiet"
        launcher = ["mpiexec", "-n", str(self.report["ranks"]), "stepc-run", "step.stepc"]
        self.call(*launcher, *options.split(), "--timeout", "30", "--steps", str(steps))
        last, results = read_tensors(self.folder / "last"), read_tensors(self.folder / "results")
        return (
            tree.unflatten([last[name] for name in self.names("states")]),
            [results[name] for name in self.names("results")],
        )


def mapped(fn, in_specs, out_specs, **sizes):
    sizes = sizes or {"data": 2}
    devices = np.array(jax.devices()[: np.prod([*sizes.values()])]).reshape(*sizes.values())
    return jax.shard_map(
        fn,
        mesh=Mesh(devices, tuple(sizes)),
        in_specs=in_specs,
        out_specs=out_specs,
        check_vma=False,
    )


def numbers(*shape):
    return np.random.default_rng(0).normal(size=shape).astype("f")


def test_a_psum_for_each_gradient_is_fused_hoisted_and_overlapped(tmp_path):
    update = functools.partial(training.update, axis_name="data")
    update = mapped(update, (P(), P("data"), P("data")), P())
    start = training.first_state()
    options = ["--bucket-bytes", "8192"]
    job = Job.of(tmp_path, update, start, *training.batch(0), donate_argnums=0, options=options)

    assert sum(bucket["tensors"] for bucket in job.report["buckets"]) == len(start[0]) + 1
    assert job.report["collectives"] <= 5
    assert job.report["bucket_copy_bytes"] == 0
    timeline = job.report["timeline"]["collectives"]
    assert timeline[0]["before_start"]["flops"] < 0.75 * timeline[-1]["before_start"]["flops"]
    assert all(each["before_wait"]["flops"] > each["before_start"]["flops"] for each in timeline)

    data = np.stack([training.batch(index) for index in range(training.STEPS)], axis=1)
    first, (first_loss,) = job.run(data, start)
    last, (last_loss,) = job.run(data, start, training.STEPS)
    expected = training.reference()
    expected = expected._replace(losses=expected.losses[:: training.STEPS - 1])
    training.assert_matches(training.summarize([first_loss, last_loss], first, last), expected)


@pytest.mark.parametrize("sizes", [{"data": 2, "other": 1}, {"stage": 2, "other": 2}], ids=str)
def test_every_collective_along_every_set_of_axes(tmp_path, sizes):
    first, second = both = tuple(sizes)

    def exchange(x):
        results = []
        for axes in (first, second, both, both[::-1]):
            large = (x > 0).astype("uint32") << 31 | 5
            results += [
                lax.psum(x, axes),
                lax.psum(x.round().astype("bfloat16"), axes),
                lax.pmax(large, axes),
                lax.pmin(x > 0, axes),
                lax.all_gather(x, axes),
                lax.all_gather(x > 0, axes, axis=1, tiled=True),
                lax.psum_scatter(x, axes, scatter_dimension=1, tiled=True),
                lax.axis_index(axes)[None],
            ]
        return results

    fn = mapped(exchange, P(first, second), P(both), **sizes)
    x = numbers(6, 8)
    assert_close(Job.of(tmp_path, fn, x).run([x])[1], jax.jit(fn)(x))


def test_the_gradient_of_a_shard_map_gathers_no_activations(tmp_path):
    loss = mapped(lambda w, x: lax.pmean(jnp.tanh(x @ w).sum(), "data"), (P(), P("data")), P())
    w, x = numbers(3, 5), numbers(4, 3)
    job = Job.of(tmp_path, jax.grad(loss), w, x)
    assert {bucket["kind"] for bucket in job.report["buckets"]} == {"allreduce"}
    assert_close(job.run([np.tile(w, (2, 1)), x])[1], [jax.jit(jax.grad(loss))(w, x)])


def test_a_batch_that_is_changed_before_it_is_split(tmp_path):
    def fn(x):
        return mapped(lambda x: x * lax.axis_index("data"), P("data"), P("data"))(x[::-1, 1:])

    x = numbers(4, 3)
    assert_close(Job.of(tmp_path, fn, x).run([x])[1], [jax.jit(fn)(x)])


def test_state_that_is_split_stays_split(tmp_path):
    def descend(w, x):
        gradient = x.T @ (x @ lax.all_gather(w, "data", tiled=True))
        return w - 0.1 * lax.psum_scatter(gradient, "data", tiled=True)

    fn = mapped(descend, P("data"), P("data"))
    w, x = numbers(6, 2), numbers(4, 6)
    job = Job.of(tmp_path, fn, w, x, donate_argnums=0)
    assert job.description["states"][0]["sharded"]
    assert job.report["collectives"] == 2
    assert_close(job.run([x], w, steps=2)[0], jax.jit(lambda: fn(fn(w, x), x))())


def test_check_interprets_every_rank():
    fn = mapped(lambda w, x: w - lax.psum(x.T @ x, "data"), (P(), P("data")), P())
    examples = numbers(3, 3), numbers(4, 3)
    with pytest.warns(stepc.StepWarning, match="leaves out jax.jit"):
        check = stepc.jax.compile(fn, examples, donate_argnums=0).check(*examples)
    assert "fuse-allreduce" in dict(check.verdicts)


def test_groups_that_are_no_axis_are_refused():
    def pairs(x):
        return lax.all_gather(x, "data", axis_index_groups=[[0, 3], [1, 2]])

    with pytest.raises(stepc.Error, match=r"test_ranks.py:\d+.*whole axes"):
        stepc.jax.compile(mapped(pairs, P("data"), P("data"), data=4), (numbers(4),))


def test_a_step_for_two_ranks_compiles_on_one_and_keeps_its_arguments():
    x = jnp.ones(2)
    step = stepc.jax.compile(
        lambda x: lax.psum(x, "i"), (x,), donate_argnums=0, axis_name="i", ranks=2
    )
    with pytest.raises(stepc.Error, match="mpiexec -n 2"):
        step(x)
    alone = stepc.jax.compile(lambda x: lax.psum(x, "i"), (x,), axis_name="i")
    assert_close(alone(x), x)


def test_from_python_on_two_ranks(tmp_path):
    (tmp_path / "reference").write_bytes(pickle.dumps(training.reference()))
    variables = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "STEPC_TIMEOUT": "60"}
    script = Path(__file__).with_name("two_ranks.py")
    command = ["mpiexec", "-n", "2", sys.executable, script, tmp_path / "reference"]
    subprocess.run(command, env=variables, check=True, timeout=200)
