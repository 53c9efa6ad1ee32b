"""StableHLO as files that reach the tools, sound and damaged."""

import random
import re
import subprocess

import jax
import jax.numpy as jnp
import pytest
from doc_examples import examples_of, run_examples


def generic(fn, *args, **options):
    module = jax.jit(fn).lower(*args).compiler_ir().operation
    return module.get_asm(print_generic_op_form=True, **options)


def refusal(content, folder):
    source = folder / "step.mlir"
    source.write_bytes(content.encode() if isinstance(content, str) else bytes(content))
    command = ["stepc", "compile", source, "-o", folder / "step.stepc"]
    process = subprocess.run(command, capture_output=True, text=True)
    assert process.returncode == 1
    return process.stderr


def test_the_docs_examples(tmp_path):
    run_examples(list(examples_of("docs/stablehlo.md")), tmp_path)


def test_unsupported_ops_are_named_at_their_python_lines(tmp_path):
    def fn(x):
        spectrum = jnp.fft.rfft(x)
        return spectrum, jax.lax.lgamma(x)

    message = refusal(generic(fn, jnp.ones(4), enable_debug_info=True), tmp_path)
    line = fn.__code__.co_firstlineno
    assert re.search(rf"files.py:{line + 1}:.*complex<f32>, chlo.lgamma, stablehlo.fft", message)
    assert re.search(rf"files.py:{line + 2}:.* chlo.lgamma", message)
    assert re.search(rf"files.py:{line + 1}:.* use of stablehlo.fft", message)


@pytest.mark.parametrize("share", [0.3, 0.99])
def test_a_truncated_file(share, tmp_path):
    text = generic(lambda x: jnp.sin(x).sum(), jnp.ones(4), enable_debug_info=True)
    whole_lines = text[: int(len(text) * share)].rpartition("\n")[0]
    assert "truncated" in refusal(whole_lines, tmp_path)


def test_other_forms_and_dynamic_shapes(tmp_path):
    fn = jax.jit(jnp.sin)
    assert "print_generic_op_form" in refusal(fn.lower(1.0).as_text(), tmp_path)
    rows = jax.ShapeDtypeStruct(jax.export.symbolic_shape("n"), "float32")
    assert "--deserialize" in refusal(jax.export.export(fn)(rows).mlir_module_serialized, tmp_path)
    assert "dynamic shapes" in refusal(generic(fn, rows), tmp_path)


def damaged(text, rng):
    """Changes one number or value name, everywhere or in one place."""
    tokens = list(re.finditer(r"%\w+|(?<=[ <\[x])-?\d+|[fi]32", text))
    token = rng.choice(tokens)
    if token[0].startswith("%"):
        new = rng.choice([other[0] for other in tokens if other[0].startswith("%")])
    elif token[0].endswith("32"):
        new = rng.choice(["i1", "ui64", "bf16", "i32"])
    else:
        new = str(rng.choice([-1, 0, 1, 2, 3, 7, 2**40, 2**63 - 1]))
    start, end = text.rfind("tensor<", 0, token.start()), text.find(">", token.start())
    if start < 0 or ">" in text[start : token.start()]:
        return text[: token.start()] + new + text[token.end() :]
    return text.replace(
        text[start : end + 1], text[start : token.start()] + new + text[token.end() : end + 1]
    )


def test_damaged_programs_are_refused_or_converted():
    x, i = jnp.ones((3, 4)), jnp.ones(2, "int32")
    functions = [
        lambda x, i: x.at[i].max(x[i] @ x.T @ x),
        lambda x, i: jax.lax.dynamic_update_slice(x, jnp.pad(x[::2, :1], 1)[1:], i).argmax(1),
        lambda x, i: jax.lax.top_k(jnp.concatenate([x.cumsum(0), x[::-1]]), 2),
        lambda x, i: jax.grad(
            lambda x: jax.lax.reduce_window(x, -jnp.inf, jax.lax.max, (2, 2)).sum()
        )(x),
        lambda x, i: jax.lax.conv(x[None], x[:2, :3, None], (2,), "SAME"),
    ]
    rng = random.Random(0)
    texts = [generic(fn, x, i) for fn in functions]
    cases = "\n// -----\n".join(damaged(text, rng) for text in texts for _ in range(200))
    command = ["stepc-opt", "--split-input-file"]
    process = subprocess.run(command, input=cases, capture_output=True, text=True, timeout=120)
    assert process.returncode == 1
    assert process.stdout.count("train.step") > 50
    assert process.stderr.count("is malformed") > 50
