"""gpt-wide on two ranks of one thread on one machine, beside PyTorch's DDP with Gloo."""

import os
import re
import statistics
import subprocess
import tempfile

import stepc_run
from rank_worker import ALONE, DDP, Plan
from tables import ms, table
from timing import WARM_UP_STEPS, require_same_losses

ONE_THREAD = {"OMP_NUM_THREADS": "1"}


def torchrun(script: list[str]) -> None:
    launcher = ["torchrun", "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2"]
    subprocess.run([*launcher, *script], env=os.environ | ONE_THREAD, check=True)


def _run_under_mpi(folder: str) -> tuple[float, list[float]]:
    """The median milliseconds, and the losses, from stepc-run's line for each step."""
    output = subprocess.run(
        ["mpiexec", "-n", "2", *stepc_run.COMMAND],
        cwd=folder,
        env=os.environ | ONE_THREAD,
        check=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ).stdout
    lines = re.findall(r"^step .* loss (\S+) +(\S+) ms/step", output, re.MULTILINE)
    times = [float(time) for _, time in lines[WARM_UP_STEPS:]]
    return statistics.median(times), [float(loss) for loss, _ in lines]


def measure() -> str:
    with tempfile.TemporaryDirectory() as folder:
        plan = Plan("gpt-wide", rounds=15, variants={"stepc": {}}, folder=folder)
        torchrun(plan.command())
        figures = plan.figures()
        mpi, losses = _run_under_mpi(folder)
    require_same_losses({DDP: figures[DDP].losses, "MPI": losses})
    times = {
        "PyTorch DDP, Gloo": figures[DDP].ms,
        "stepc under `torchrun`, Gloo": figures["stepc"].ms,
        "`stepc-run` under MPI": mpi,
        "stepc with no communication": figures[ALONE].ms,
    }
    rows = [[name, ms(time), f"{figures[DDP].ms / time:.2f}x"] for name, time in times.items()]
    return table(["", "ms", "Against DDP"], rows)
