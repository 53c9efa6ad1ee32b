"""`stepc.jax.compile` beside `jax.jit`."""

import functools
import inspect
import subprocess
import sys
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import training
from training import assert_close

import stepc
from stepc.host_program import HostProgram


def descend(w, x):
    loss, gradient = jax.value_and_grad(lambda w: jnp.mean((x @ w) ** 2))(w)
    return w - 0.1 * gradient, loss


def arguments(rows=3):
    return jnp.linspace(0, 1, 16), jnp.linspace(-1, 1, 16 * rows).reshape(rows, 16)


@pytest.fixture(scope="module")
def step():
    return stepc.jax.compile(descend, arguments(), donate_argnums=0)


def test_a_gpt_with_adamw_matches_jax():
    examples = (training.first_state(), *training.batch(0))
    step = stepc.jax.compile(training.update, examples, donate_argnums=0)
    training.assert_matches(training.train(step), training.reference())


def test_a_donated_array_is_updated_in_place_and_deleted(step):
    w, x = arguments()
    address = w.unsafe_buffer_pointer()
    results = step(w, x)
    assert_close(results, descend(*arguments()))
    assert w.is_deleted()
    assert results[0].unsafe_buffer_pointer() == address
    assert step.report()["copy_bytes"] == 0
    with pytest.raises(stepc.Error, match="deleted"):
        step(w, x)


def test_what_the_caller_holds_never_changes(step):
    w, x = arguments()
    view, host = np.asarray(w), np.array(w)
    w, loss = step(w, x)
    step(host, x)
    with jax.disable_jit():
        step(jax.device_put(view), x)
    step(w, 2 * x)
    assert (view == arguments()[0]).all()
    assert (host == view).all()
    assert_close(loss, descend(*arguments())[1])


def test_without_donation_the_arguments_stay():
    w, x = arguments()
    step = stepc.jax.compile(descend, (w, x))
    first = step(w, x)
    second = step(first[0], x)
    assert_close((first, second), (descend(w, x), descend(descend(w, x)[0], x)))


def test_an_array_may_be_both_donated_and_read():
    w = jnp.arange(64.0)
    step = stepc.jax.compile(lambda a, b: a + b[::-1], (w, w), donate_argnums=0)
    assert_close(step(w, w), jnp.full(64, 63.0))


def test_a_refused_call_keeps_the_donated_arrays(step):
    w, x = arguments()
    for bad in (x.T, "text"):
        with pytest.raises(stepc.Error):
            step(w, bad)
    assert not w.is_deleted()


class Moments(NamedTuple):
    mean: jax.Array
    count: jax.Array


def juggle(state, scale, unused, *, flip=np.False_):
    moments = Moments(state["moments"].mean * scale, state["moments"].count + 1)
    swapped = {**state, "moments": moments, "a": state["b"], "b": state["a"]}
    return {"loss": moments.mean.sum(), "none": None, "twice": [~flip, ~flip, 7]}, swapped, scale


def test_trees_scalars_and_keywords_come_back_as_from_jit():
    def first():
        return {
            "moments": Moments(jnp.ones(3, "bfloat16"), 0),
            "a": jnp.arange(4, dtype="uint8"),
            "b": np.full(4, 200, "uint8"),
            "kept": jnp.ones(2),
            "empty": jnp.ones((0, 2)),
        }

    jitted = jax.jit(juggle, donate_argnums=0)
    step = stepc.jax.compile(jitted, (first(), 0.5, 1))
    ours, theirs = first(), first()
    for scale in (0.5, 3.0, 0.25):
        actual, expected = step(ours, scale, 1, flip=True), jitted(theirs, scale, 1, flip=True)
        assert_close(actual, expected)
        assert [x.weak_type for x in jax.tree.leaves(actual)] == [
            x.weak_type for x in jax.tree.leaves(expected)
        ]
        ours, theirs = actual[1], expected[1]


def test_a_jitted_function_keeps_its_static_and_donated_arguments():
    @functools.partial(jax.jit, static_argnames="power", donate_argnames="x")
    def raised(power, x):
        return x**power

    step = stepc.jax.compile(raised, (2, jax.ShapeDtypeStruct((4,), "float32")))
    x = jnp.full(4, 2.0, "float32")
    assert_close(step(x=step(2, x), power=3), jnp.full(4, 64.0))
    assert x.is_deleted()


@pytest.mark.parametrize("make_key", [jax.random.key, jax.random.PRNGKey])
def test_keys_draw_what_jax_draws(make_key):
    def draw(key, fixed):
        key, now = jax.random.split(key)
        return key, jax.random.uniform(now, (5,)), jax.random.bernoulli(fixed, 0.5, (9,))

    step = stepc.jax.compile(draw, (make_key(0), make_key(1)), donate_argnums=0)
    ours, theirs = step(make_key(2), make_key(3)), draw(make_key(2), make_key(3))
    assert_close(step(ours[0], make_key(4)), draw(theirs[0], make_key(4)))


def test_other_shapes_and_numpy_layouts(step):
    w, x = arguments(rows=5)
    for given in (
        x,
        np.asfortranarray(x),
        np.asarray(x, "d"),
        np.repeat(np.asarray(x), 2, 1)[:, ::2],
    ):
        assert_close(step(w + 0, given), descend(w, x))


def test_ir_report_profile_and_save(step, tmp_path):
    results, profile = step.profile(*arguments())
    assert_close(results, descend(*arguments()))
    assert "test_compile.py" in str(profile)
    assert "train.commit" in step.ir()
    assert "train.kernel" in step.ir(after="fuse-kernels")
    step.save(tmp_path / "step.stepc")
    subprocess.run(["stepc", "report", tmp_path / "step.stepc"], check=True, capture_output=True)

    again = stepc.jax.compile(descend, arguments(), donate_argnums=0)
    assert again.report()["cache"] == "hit"
    plain = stepc.jax.compile(descend, arguments(), donate_argnums=0, disable=["fuse-kernels"])
    assert plain.report()["launches"] > again.report()["launches"]
    assert_close(plain(*arguments()), results)


def test_check_finds_nothing_in_a_good_step_and_donates_nothing():
    def noisy(state, x, rate):
        key, now = jax.random.split(state["key"])
        w, loss = descend(state["w"], x * jax.random.uniform(now, x.shape))
        return loss, {"key": key, "w": w * rate}

    w, x = arguments()
    examples = ({"key": jax.random.key(0), "w": w}, x, 0.5)
    verdicts = stepc.jax.compile(noisy, examples, donate_argnums=0).check(*examples).verdicts
    assert "fuse-kernels" in dict(verdicts)
    assert verdicts[-1] == ("jax.jit", "matches the generated code")
    assert_close(w, arguments()[0])


def test_check_finds_a_step_that_differs_from_jax(monkeypatch):
    step = stepc.jax.compile(descend, arguments(), donate_argnums=0)
    monkeypatch.setattr(HostProgram, "run", lambda *_: None)
    with pytest.raises(stepc.Error, match=r"differs from jax\.jit in the state 'w'"):
        step.check(*arguments())


def test_a_refusal_names_the_op_and_the_line():
    def noisy(x):
        return jax.pure_callback(np.sin, jax.ShapeDtypeStruct(x.shape, x.dtype), x)

    line = inspect.getsourcelines(noisy)[1] + 1
    with pytest.raises(stepc.Error, match=rf"(?s)test_compile.py:{line}\b.*custom_call"):
        stepc.jax.compile(noisy, (jnp.ones(2),))


@pytest.mark.parametrize(
    ("fn", "examples", "options", "message"),
    [
        (jnp.sin, np.ones(2), {}, "must be a tuple"),
        (None, (), {}, "must be a function"),
        (lambda x: x if x else -x, (1.0,), {}, "TracerBoolConversionError"),
        (jnp.sin, (1.0,), {"disable": "nothing"}, "cannot disable 'nothing'"),
        (jnp.sin, (1.0,), {"donate_argnums": 3}, "donate_argnums"),
        (jnp.sin, (1.0,), {"ranks": 2}, "ranks needs axis_name"),
        (lambda ref: ref[...], (jax.new_ref(jnp.ones(2)),), {}, "not a jax.Ref"),
    ],
)
def test_misuse_is_an_error(fn, examples, options, message):
    with pytest.raises(stepc.Error, match=message):
        stepc.jax.compile(fn, examples, **options)


@pytest.mark.parametrize("transform", [jax.jit, jax.vmap, jax.jacfwd])
def test_a_step_cannot_be_traced(transform):
    step = stepc.jax.compile(jnp.sin, (jnp.ones(2),))
    with pytest.raises(stepc.Error, match="cannot be traced"):
        transform(step)(jnp.ones(2))


def test_it_needs_no_further_import_and_no_pytorch():
    script = """
import sys, stepc
assert "jax" not in sys.modules
assert stepc.jax.compile(lambda x: x + 1, (1,), donate_argnums=0)(2) == 3
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_setting_of_jax_selects_another_program():
    def draw(key):
        return jax.random.uniform(key, (5,))

    key = jax.random.key(0)
    step = stepc.jax.compile(draw, (key,))
    for partitionable in (True, False):
        with jax.threefry_partitionable(partitionable):
            assert (step(key) == jax.jit(draw)(key)).all()
