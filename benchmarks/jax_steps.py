"""One function written in JAX, compiled by jax.jit and by stepc.jax.compile."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from contest import JAX_WORKLOADS, SCHEDULES, Contest, jax_command, race
from tables import against, table, with_noise
from timing import require_same_losses

HEADER = [
    "Workload",
    "`jax.jit`",
    "`stepc.jax`",
    "Against it",
    "Target",
    "Cold start of `jax.jit`, s",
    "Of `stepc.jax`, s",
]


def _row(workload: str) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        worker = jax_command(workload, Path(folder))
        commands = {compiler: [*worker, compiler] for compiler in ("jit", "stepc")}
        results = race(commands, {"STEPC_CACHE_DIR": f"{folder}/cache"}, *SCHEDULES[workload])
    require_same_losses({name: result.losses for name, result in results.items()})
    gain = results["jit"].ms / results["stepc"].ms
    return [
        workload,
        *map(with_noise, results.values()),
        f"{gain:.2f}x",
        against("1x", gain >= 1),
        *(f"{result.start_up_seconds:.2f}" for result in results.values()),
    ]


def measure(contests: Sequence[Contest]) -> str:
    return table(HEADER, (_row(c.workload) for c in contests if c.workload in JAX_WORKLOADS))
