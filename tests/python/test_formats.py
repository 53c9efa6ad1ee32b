"""Files of format 1 keep their meaning, which PyTorch states here.

Those in tests/formats/1 are never made again; a new format gets a new folder. They came from:

    stepc compile step.mlir -o step.stepc --target x86-64 \\
        --ranks 4 --stages 2 --accumulate 2 --shard-optimizer
    mpiexec -n 4 stepc-run step.stepc --data BATCHES --save state.safetensors
    stepc-opt step.mlir -o commands.mlir --mlir-print-ir-after=fuse-kernels 2>kernels.mlir \\
        --stepc-pipeline='target=x86-64 ranks=4 stages=2 accumulate=2 shard-optimizer'

where BATCHES held `batches(5, seed=0)`.
"""

import json
import subprocess
from pathlib import Path

import pytest
import torch
import torch.nn.functional as F
from safetensors.torch import load_file, save_file

FROZEN = Path(__file__).parents[1] / "formats/1"
PARAMETERS = ["table", "norm.scale", "norm.bias", "qkv", "up weight", "up bias"]
MOMENTS = ["exp_avg", "exp_avg_sq", "step"]
ROWS, STEPS = 8, 3


def batches(steps, seed):
    generator = torch.Generator().manual_seed(seed)
    tokens, labels = torch.randint(16, (2, steps, ROWS, 4), generator=generator)
    lengths = torch.randint(1, 5, (steps, ROWS, 1), generator=generator)
    return {"tokens": tokens.clone(), "labels": labels.clone(), "keep": torch.arange(4) < lengths}


def loss_of(state, tokens, labels, keep):
    x = state["table"][tokens] + torch.arange(32.0).sin().reshape(4, 8)
    normal = F.layer_norm(x, [8], state["norm.scale"], state["norm.bias"])
    heads = F.linear(normal, state["qkv"]).reshape(ROWS, 4, 6, 4).transpose(1, 2).chunk(3, dim=1)
    visible = keep[:, None, None] & torch.ones(4, 4, dtype=torch.bool).tril()
    x = x + F.scaled_dot_product_attention(*heads, visible).transpose(1, 2).flatten(2)
    hidden = F.linear(F.rms_norm(x, [8], eps=1e-6), state["up weight"], state["up bias"])
    x = x + F.gelu(hidden[..., ::2], approximate="tanh") * F.silu(hidden[..., 1::2])
    return F.cross_entropy((x @ state["table"].T / 1.5)[keep], labels[keep])


def resume_in_pytorch(state, data):
    """Updates `state`, and returns the last loss."""
    weights = [state[name].requires_grad_() for name in PARAMETERS]
    optimizer = torch.optim.AdamW(weights, lr=1e-2, betas=(0.9, 0.99), weight_decay=0.1)
    for name in PARAMETERS:
        optimizer.state[state[name]] = {moment: state[f"{name}.{moment}"] for moment in MOMENTS}
    for step in range(STEPS):
        optimizer.zero_grad()
        loss = loss_of(state, **{name: batch[step] for name, batch in data.items()})
        loss.backward()
        optimizer.step()
        state["signs"], state["odd"] = state["signs"].flip(0), ~state["odd"]
    state["steps"] = torch.tensor(state["steps"].item() + STEPS, dtype=torch.uint32)
    return loss


def run(*command, status=0):
    process = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert process.returncode == status, process.stderr
    return process.stdout if status == 0 else process.stderr


def assert_resumes_as_pytorch(ranks, artifact, folder):
    data = batches(STEPS, seed=1)
    save_file(data, folder / "data")
    files = [f"--{name}={folder / name}" for name in ("data", "save", "results")]
    run(
        "mpiexec", "-n", ranks, "stepc-run", artifact, f"--state={FROZEN}/state.safetensors", *files
    )
    state = {name: saved.clone() for name, saved in load_file(FROZEN / "state.safetensors").items()}
    loss = resume_in_pytorch(state, data)
    torch.testing.assert_close(load_file(folder / "results")["0"], loss)
    torch.testing.assert_close(load_file(folder / "save"), state, rtol=1e-4, atol=1e-6)


def test_the_artifact_resumes_from_the_state(tmp_path):
    assert_resumes_as_pytorch("4", FROZEN / "step.stepc", tmp_path)


def test_the_ir_resumes_from_the_state_on_another_mesh(tmp_path):
    run("stepc", "compile", FROZEN / "step.mlir", "--accumulate=4", "-o", tmp_path / "step")
    assert_resumes_as_pytorch("1", tmp_path / "step", tmp_path)


@pytest.mark.parametrize("name", ["kernels.mlir", "commands.mlir"])
def test_the_ir_that_passes_wrote_resumes_from_the_state(tmp_path, name):
    run("stepc", "compile", FROZEN / name, "-o", tmp_path / "step")
    assert_resumes_as_pytorch("4", tmp_path / "step", tmp_path)


def test_the_artifact_is_reported():
    report = json.loads(run("stepc", "report", "--json", FROZEN / "step.stepc"))
    assert (report["ranks"], len(report["stages"])) == (4, 2)
    assert "1f1b" in run("stepc", "report", FROZEN / "step.stepc")


def test_the_artifacts_faults_name_their_source(tmp_path):
    data = batches(1, seed=1)
    data["tokens"][0, -1, 0] = 16
    save_file(data, tmp_path / "data")
    command = [
        "mpiexec",
        "-n",
        "4",
        "stepc-run",
        FROZEN / "step.stepc",
        "--data",
        tmp_path / "data",
    ]
    assert "model.py:12:9" in run(*command, status=1)


@pytest.mark.parametrize(
    ("name", "version"),
    [("step.stepc", b"STEPC\r\n\x01"), ("state.safetensors", b'"stepc_format":"1')],
)
def test_a_later_format_is_refused(tmp_path, name, version):
    files = {path.name: path for path in FROZEN.iterdir()} | {name: tmp_path / name}
    later = version[:-1] + bytes([version[-1] + 1])
    files[name].write_bytes((FROZEN / name).read_bytes().replace(version, later))
    command = ["stepc-run", files["step.stepc"], "--state", files["state.safetensors"], "--steps=0"]
    refusal = run("mpiexec", "-n", "4", *command, status=1)
    assert "format version 2, and this stepc reads up to version 1" in refusal
