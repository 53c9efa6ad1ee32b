"""Hands a step over to stepc-run."""

import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors.torch import save_file

import contenders
import models
import stepc
from timing import SETTLE_SECONDS, Batch
from worker import peak_resident_bytes

COMMAND = ["stepc-run", "step.stepc", "--state", "state.safetensors", "--data", "data.safetensors"]


class FirstStep(NamedTuple):
    seconds: float
    """From the start of the process."""
    resident_bytes: int
    reported_bytes: int


def save(step: stepc.Step, batches: Sequence[Batch], folder: Path) -> None:
    """Writes the files that COMMAND reads."""
    tokens, labels = (torch.cat(parts) for parts in zip(*batches, strict=True))
    step.save(folder / "step.stepc")
    save_file(step.state_dict(), folder / "state.safetensors")
    save_file({"tokens": tokens, "labels": labels}, folder / "data.safetensors")


def _run(folder: str) -> tuple[float, int]:
    start = time.perf_counter()
    # It is kept going, since a process that has ended no longer shows its memory.
    endless = [*COMMAND, "--steps", "1000000"]
    with subprocess.Popen(endless, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout is not None
        try:
            if not any(line.startswith("step") for line in process.stdout):
                raise RuntimeError(f"stepc-run ended with status {process.wait()}")
            return time.perf_counter() - start, peak_resident_bytes(process.pid)
        finally:
            process.kill()


def first_steps(workload: str, runs: int) -> list[FirstStep]:
    step = contenders.compiled(workload)
    with tempfile.TemporaryDirectory() as folder:
        save(step, [models.batches(workload)(0)], Path(folder))
        time.sleep(SETTLE_SECONDS)
        return [FirstStep(*_run(folder), step.report()["peak_bytes"]) for _ in range(runs)]
