"""Runs stepc and its peers on one workload, each in a new process.

A cold `torch.compile` is slow, so one run of each serves the tables of steps, start-up and memory.
"""

import functools
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy

import models
from timing import CHECKED_STEPS, WARM_UP_STEPS, Timing, require_same_losses
from torch_worker import EAGER, INDUCTOR, STEPC, command
from worker import workers

JAX = "JAX"
JAX_WORKLOADS = ("gpt-tiny", "gpt-small", "gpt-wide")
ROOT = Path(__file__).resolve().parent.parent

# Rounds, and steps in each.
SCHEDULES = {
    "gpt-tiny": (10, 30),
    "gpt-small": (CHECKED_STEPS - WARM_UP_STEPS, 1),
    "gpt-wide": (8, 3),
    "moe-tiny": (10, 10),
    "hf-gpt2": (CHECKED_STEPS - WARM_UP_STEPS, 1),
    "hf-llama": (CHECKED_STEPS - WARM_UP_STEPS, 1),
}

HELD_TO_AVX2 = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "TORCHINDUCTOR_CPP_MARCH": "x86-64-v3",
    # YNNPACK's kernels ignore the limit, so XLA has to do without them.
    "XLA_FLAGS": "--xla_cpu_max_isa=AVX2 --xla_cpu_experimental_ynn_fusion_type=",
    "STEPC_MATMUL": "avx2",
}


@dataclass
class Result(Timing):
    peak_bytes: int = 0
    """Resident in the warm-up steps, above the built model."""

    @property
    def start_up_seconds(self) -> float:
        """From the call that compiles to the end of step 1."""
        return self.seconds[0]


def race(
    commands: Mapping[str, Sequence[str]], variables: Mapping[str, str], rounds: int, steps: int
) -> dict[str, Result]:
    """Gives each contender the same batches, in turns."""
    with workers(commands, variables) as contenders:
        results = {name: Result(*each.run(WARM_UP_STEPS)) for name, each in contenders.items()}
        for _ in range(rounds):
            for name, each in contenders.items():
                turn = each.run(steps)
                results[name].seconds += turn.seconds
                results[name].losses += turn.losses
    return results


def jax_command(workload: str, folder: Path) -> list[str]:
    """All but the worker's last argument. Installs JAX on first use, and saves the data for it."""
    install = 'root=$0; source "$root/scripts/environment.sh"; environment jax'
    prefix = subprocess.check_output(["bash", "-c", install, ROOT], text=True).strip()
    model, batch = models.build(workload)
    rounds, steps = SCHEDULES[workload]
    arrays = {name: weight.detach().numpy() for name, weight in model.named_parameters()}
    arrays["heads"] = numpy.array(models.SHAPES[workload].heads)
    arrays["batches"] = numpy.array(
        [[part.numpy() for part in batch(i)] for i in range(WARM_UP_STEPS + rounds * steps)]
    )
    path = folder / f"{workload}.npz"
    numpy.savez(path, allow_pickle=False, **arrays)
    return [f"{prefix}/bin/python", str(ROOT / "benchmarks" / "jax_worker.py"), str(path)]


class Contest:
    def __init__(self, workload: str, scratch: Path, kept: Path | None, *, avx2: bool) -> None:
        """`kept` is a folder for Inductor's cache that outlives the run."""
        self.workload = workload
        name = workload + ("-avx2" if avx2 else "")
        self._folder = scratch / name
        inductor_cache = (kept or scratch) / name / "inductor"
        self.inductor_starts_cold = not inductor_cache.exists()
        self._variables = {
            "TORCHINDUCTOR_CACHE_DIR": str(inductor_cache),
            "STEPC_CACHE_DIR": str(self._folder / "stepc"),
            **(HELD_TO_AVX2 if avx2 else {}),
        }
        self._compilers = {
            INDUCTOR: command(INDUCTOR, workload),
            STEPC: command(STEPC, workload, **({"target": "x86-64-v3"} if avx2 else {})),
        }

    @functools.cached_property
    def cold(self) -> dict[str, Result]:
        """Every contender, from empty caches, for all the steps."""
        if self._folder.exists():
            raise RuntimeError(f"{self.workload} failed earlier, and its caches are no longer cold")
        self._folder.mkdir()
        commands = {EAGER: command(EAGER, self.workload), **self._compilers}
        if self.workload in JAX_WORKLOADS:
            commands[JAX] = [*jax_command(self.workload, self._folder), "jit"]
        results = race(commands, self._variables, *SCHEDULES[self.workload])
        times = ", ".join(f"{name} {result.ms:.4g} ms" for name, result in results.items())
        print(f"{self.workload}: {times}", file=sys.stderr)
        require_same_losses({name: result.losses for name, result in results.items()})
        return results

    @functools.cached_property
    def warm(self) -> dict[str, Result]:
        """The two compilers again, with the caches that they have left, for the warm-up steps."""
        reference = {EAGER: self.cold[EAGER].losses}
        results = race(self._compilers, self._variables, rounds=0, steps=0)
        require_same_losses(reference | {name: result.losses for name, result in results.items()})
        return results
