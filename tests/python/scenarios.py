"""Runs many scenarios in one launch of the ranks, which is slow, and reports each as a test."""

import os
import subprocess
import sys
import traceback
import warnings
from pathlib import Path

import pytest
import torch
import torch.distributed as dist
from simulated_gpu import simulator_environment

import models
import stepc


def share(batch, stages=1):
    position = stepc.position(stages)

    def part(tensor):
        return tensor.chunk(position.data_size)[position.data_rank]

    if isinstance(batch, dict):
        return {name: part(tensor) for name, tensor in batch.items()}
    return tuple(map(part, batch))


def of_every_rank(value):
    values = [None] * dist.get_world_size()
    dist.all_gather_object(values, value)
    return values


def write_outcome(folder, name, outcome):
    (folder / f"{name}.{dist.get_rank()}").write_text(outcome)


def run_scenarios(scenarios, folder, rank, ranks):
    warnings.simplefilter("error", stepc.StepWarning)
    store = dist.FileStore(f"{folder}/ranks", ranks)
    dist.init_process_group("gloo", store=store, rank=rank, world_size=ranks)
    for name, scenario in scenarios.items():
        torch.manual_seed(0)
        try:
            scenario()
            write_outcome(folder, name, "passed")
        except (Exception, pytest.fail.Exception):
            write_outcome(folder, name, traceback.format_exc())


def launch(*arguments):
    """Runs Python where the scenarios find the workloads and the simulated GPU."""
    path = os.pathsep.join([str(Path(models.__file__).parent), os.environ.get("PYTHONPATH", "")])
    settings = {"PYTHONPATH": path, "GLOO_SOCKET_IFNAME": "lo", "STEPC_TIMEOUT": "60"}
    settings["TORCH_DISABLE_SHARE_RDZV_TCP_STORE"] = "1"  # It would listen on every interface.
    environment = os.environ | settings | simulator_environment()
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)


def assert_passed(folder, name, ranks, process):
    for rank in range(ranks):
        path = folder / f"{name}.{rank}"
        outcome = path.read_text() if path.exists() else process.stderr
        if outcome != "passed":
            pytest.fail(f"rank {rank}:\n{outcome}", pytrace=False)
