"""The GPU bundle's checks, on the simulated device."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from simulated_gpu import simulator_environment

import amax
import make_gpu_bundle
from gpu import prebuilt, timings
from gpu.cases import TIMED
from gpu.checks import CHECKS
from stepc.native import compiler


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundle")
    make_gpu_bundle.make(folder, "sm_90", timed=False)
    return folder


def run(bundle, *arguments):
    """With nothing of the checkout's but the simulated device."""
    settings = {**os.environ, **simulator_environment(), "PYTHONPATH": str(Path(__file__).parent)}
    del settings["STEPC_LIBRARY_PATH"]
    command = [sys.executable, bundle / make_gpu_bundle.SCRIPT, *arguments]
    return subprocess.run(command, env=settings, capture_output=True, text=True, timeout=600)


@pytest.fixture(scope="module")
def outcome(bundle):
    return run(bundle, "--simulate", "simulated_gpu:install")


@pytest.mark.parametrize("name", [name for name in CHECKS if name not in TIMED])
def test_check(outcome, name):
    assert f"\nok      {name}: " in outcome.stdout, outcome.stdout + outcome.stderr


def test_the_run_says_that_it_is_simulated_and_ends_cleanly(outcome):
    assert outcome.stdout.startswith("A simulated device")
    assert (outcome.returncode, outcome.stderr) == (0, "")


def test_the_runtime_finds_its_libraries_in_the_bundle(bundle):
    command = ["ldd", bundle / "stepc/lib/libstepc_runtime.so"]
    listing = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    assert "libabsl" in listing and "not found" not in listing
    assert os.environ["STEPC_TOOLCHAIN"] not in listing


def test_a_wrong_step_fails_its_check(bundle, tmp_path):
    subprocess.run(["cp", "-r", bundle, tmp_path / "copy"], check=True)
    artifacts = tmp_path / "copy/artifacts"
    (artifacts / "gpt-bf16.stepc").replace(artifacts / "gpt-f32.stepc")
    outcome = run(tmp_path / "copy", "--simulate", "simulated_gpu:install", "gpt-f32")
    assert outcome.returncode == 1
    assert re.search(r"FAILED  gpt-f32: AssertionError: \d+ of \d+ gradients", outcome.stdout)
    assert outcome.stdout.endswith("Failed: gpt-f32\n")


def test_a_word_that_chooses_nothing_fails(bundle):
    outcome = run(bundle, "--simulate", "simulated_gpu:install", "gtp")
    assert (outcome.returncode, outcome.stderr) == (1, "the bundle has no such task\n")


def use_cpu_artifacts(monkeypatch, sources):
    data = {name: compiler.compile_text(*source).data for name, source in sources.items()}
    monkeypatch.setattr(prebuilt, "artifact_data", data.__getitem__)


@pytest.mark.parametrize("contender", ["stepc", "eager"])
def test_a_training_is_timed(monkeypatch, contender):
    use_cpu_artifacts(monkeypatch, {"gpt-bf16": make_gpu_bundle.source_of("gpt-bf16", "cpu")})
    line = timings.training("gpt-bf16", contender, torch.device("cpu"))
    assert re.match(r"[\d.]+ ms a step, [\d,]+ tokens/s; first losses 5\.5", line)


def test_the_amax_update_is_timed(monkeypatch):
    text = amax.program(1, tensors=3, history=8)
    options = {"amax-fused": [], "amax-unfused": [("disable", "fuse-amax-updates")]}
    use_cpu_artifacts(monkeypatch, {name: (text, each) for name, each in options.items()})
    line = timings.amax_update(torch.device("cpu"))
    assert re.fullmatch(r"[\d.]+ µs in 1 launches; [\d.]+ µs in \d+ launches", line)


def test_without_a_gpu_it_says_so(bundle):
    outcome = run(bundle)
    assert outcome.returncode == 1 and outcome.stderr.endswith("finds no GPU\n")
