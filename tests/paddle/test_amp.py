"""Each op's type under `--amp bf16`, against the one that Paddle's `auto_cast` gives it.

Paddle places its casts in any static program, but a build for CPUs has few kernels in f16.
"""

import re

import paddle
import pytest
from paddle.amp.auto_cast import amp_initialize
from paddle.static import InputSpec
from paddle_models import GPT, LENGTH
from paddle_support import run

SPEC = [InputSpec([2, LENGTH], "int64", "tokens"), InputSpec([2, LENGTH], "int64", "labels")]
TYPES = {paddle.float32: "f32", paddle.bfloat16: "bf16"}
# These only move data, in whatever type it has on the way to its user.
UNTYPED = {"cast", "constant", "reshape", "split", "transpose"}
RESULT = re.compile(r"= train\.(\w+) .*[<x](\w+)>\)? loc\(\"[^\"]*, op (\d+)")


def computations(program):
    """Each op but for casts, with its position, and the type of its first result."""
    ops = enumerate(program.global_block().ops)
    named = [(position, op.name().partition(".")[2], op.result(0)) for position, op in ops]
    return [
        (position, name, TYPES.get(result.dtype) if result.is_dense_tensor_type() else None)
        for position, name, result in named
        if name not in ("cast", "parameter", "fetch")
    ]


def without_kernel(function, refused):
    """Where Paddle chooses bf16 and then finds no kernel for it, this notes that and goes on."""

    def call(x, *args, **kwargs):
        try:
            return function(x, *args, **kwargs)
        except TypeError as error:
            refused.add(re.search(r"for op: (\w+), .*dtype: bfloat16", str(error))[1])
        with paddle.amp.auto_cast(enable=False):
            results = function(x.astype("float32"), *args, **kwargs)
            return paddle.utils.map_structure(lambda result: result.astype("bfloat16"), results)

    return call


def by_paddle(layer, level, promote, monkeypatch):
    if level == "O2":  # What `paddle.amp.decorate` does on a GPU.
        amp_initialize([layer], "bfloat16", None)
    refused = set()
    for owner, name in [(paddle, "triu"), (paddle._C_ops, "cross_entropy_with_softmax")]:
        monkeypatch.setattr(owner, name, without_kernel(getattr(owner, name), refused))

    @paddle.jit.not_to_static
    def forward(tokens, labels):
        with paddle.amp.auto_cast(level=level, dtype="bfloat16", use_promote=promote):
            return layer(tokens, labels)

    traced = paddle.jit.to_static(forward, input_spec=SPEC, full_graph=True)
    built = computations(traced.concrete_program.main_program)
    return [(name, "bf16" if name in refused else type) for _, name, type in built]


def by_stepc(layer, level, promote, folder):
    """The type of an op that becomes nothing, or no float, is None."""
    forward = paddle.jit.not_to_static(
        lambda tokens, labels: paddle._C_ops.fetch(layer(tokens, labels), "loss", 0)
    )
    traced = paddle.jit.to_static(forward, input_spec=SPEC, full_graph=True)
    program = traced.concrete_program.main_program
    paddle.base.core.serialize_pir_program(program, str(folder / "model.json"))
    text = run(
        "stepc-opt",
        folder / "model.json",
        "--mlir-print-debuginfo",
        "--mlir-print-local-scope",
        f"--amp-insert-casts=type=bf16 level={level} promote={promote}",
    )
    types = {
        int(position): type
        for name, type, position in RESULT.findall(text)
        if name not in UNTYPED and type in TYPES.values()
    }
    return [(name, types.get(position)) for position, name, _ in computations(program)]


def deliberate_differences(attention, level, promote):
    """The ops that stepc keeps in f32 and Paddle does not, in order. docs/paddle.md says why."""
    promotes = level == "O1" or promote
    makes_mask = attention == "fused"
    block = ["triu"] * makes_mask
    if promotes and (makes_mask or level == "O2"):
        block += ["add", "softmax"] if level == "O2" else ["add"]
    return 2 * block + (["sum", "sum", "add", "divide"] if level == "O2" else [])


@pytest.mark.parametrize("attention", ["written", "fused"])
@pytest.mark.parametrize("promote", [True, False])
@pytest.mark.parametrize("level", ["O1", "O2"])
def test_types_agree(attention, level, promote, tmp_path, monkeypatch):
    ours = by_stepc(GPT(attention, dropout=0.1), level, promote, tmp_path)
    theirs = by_paddle(GPT(attention, dropout=0.1), level, promote, monkeypatch)
    assert [name for name, _ in ours] == [name for name, _ in theirs]
    typed = [
        (name, own, other) for (name, own), (_, other) in zip(ours, theirs, strict=True) if own
    ]
    assert len(typed) >= 45
    expected = deliberate_differences(attention, level, promote)
    assert [op for op in typed if op[1] != op[2]] == [(name, "f32", "bf16") for name in expected]
