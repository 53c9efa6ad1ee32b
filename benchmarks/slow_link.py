"""What each data-parallel pass gains for gpt-small, on a link that makes communication matter."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import torch

import contenders
import models
from network import INTERFACE, Host, linked_hosts
from rank_worker import ALONE, DDP, Figures, Plan
from tables import ms, table
from timing import interleave
from two_ranks import ONE_THREAD

WORKLOAD = "gpt-small"
PASSES = ["fuse-allreduce", "hoist-coalesce-tensor", "overlap-communication"]
LADDER = ["None of the three passes", *(f"+ `{name}`" for name in PASSES)]
SWEEP_MIB = [1, 4, 16, 64]
BACKWARD_SHARE_OF_STEP = 2 / 3
LAUNCH_SECONDS = 900


def _rate_for_half_of_backward() -> float:
    """In bits a second. On two ranks, each sends as many bytes as the gradients have."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    model, batch = models.build(WORKLOAD)
    step_ms = interleave({ALONE: contenders.compiled(WORKLOAD)}, batch, rounds=3)[ALONE].ms
    torch.set_num_threads(threads)
    bits = 8 * sum(weight.nbytes for weight in model.parameters())
    return bits / (step_ms / 1000 * BACKWARD_SHARE_OF_STEP / 2)


def _calibrate(hosts: tuple[Host, Host], profile: Path) -> None:
    # MPICH would use shared memory between ranks of one machine.
    over_tcp = {"MPIR_CVAR_NOLOCAL": "1", "MPIR_CVAR_CH4_NETMOD": "ofi", "FI_PROVIDER": "tcp"}
    first, second = (host.command("stepc", "calibrate", "-o", str(profile)) for host in hosts)
    subprocess.run(
        ["mpiexec", "-n", "1", *first, ":", "-n", "1", *second],
        env=os.environ | ONE_THREAD | over_tcp | {"FI_TCP_IFACE": INTERFACE},
        check=True,
        timeout=LAUNCH_SECONDS,
    )


def _train(hosts: tuple[Host, Host], plan: Plan) -> dict[str, Figures]:
    job = {"MASTER_ADDR": hosts[0].address, "MASTER_PORT": "29500", "WORLD_SIZE": "2"}
    environment = os.environ | ONE_THREAD | job | {"GLOO_SOCKET_IFNAME": INTERFACE}
    ranks = [
        subprocess.Popen(
            host.command(sys.executable, *plan.command()), env=environment | {"RANK": str(rank)}
        )
        for rank, host in enumerate(hosts)
    ]
    try:
        if any(rank.wait(LAUNCH_SECONDS) for rank in ranks):
            raise RuntimeError("a rank failed")
    finally:
        for rank in ranks:
            rank.kill()
    return plan.figures()


def _describe(figures: dict[str, Figures], rate: float) -> str:
    rows = []
    for name, each in figures.items():
        label = {DDP: "PyTorch DDP", ALONE: "stepc with no communication"}.get(name, name)
        predicted = each.report.get("prediction", {}).get("step_seconds")
        rows.append(
            [
                label,
                each.report.get("collectives", ""),
                f"{ms(each.ms)} ± {each.noise_ms:.0f}",
                ms(1000 * predicted) if predicted else "",
            ]
        )
    alone, serial, overlapped = (figures[name].ms for name in (ALONE, *LADDER[-2:]))
    return (
        table(["", "Collectives", "ms", "Predicted ms"], rows)
        + f"\n\nThe link carried {rate / 1e9:.2f} Gbit/s."
        + f" Communication took {ms(serial - alone)} ms,"
        + f" and overlap hid {(serial - overlapped) / (serial - alone):.0%} of it."
    )


def measure() -> str:
    rate = _rate_for_half_of_backward()
    with tempfile.TemporaryDirectory() as folder, linked_hosts(rate) as hosts:
        profile = Path(folder, "link.json")
        _calibrate(hosts, profile)
        variants: dict[str, dict[str, Any]] = {
            **{name: {"disable": PASSES[enabled:]} for enabled, name in enumerate(LADDER)},
            **{f"All three, {mib} MiB buckets": {"bucket_bytes": mib << 20} for mib in SWEEP_MIB},
        }
        on_link = {name: {**options, "link": str(profile)} for name, options in variants.items()}
        return _describe(_train(hosts, Plan(WORKLOAD, 11, on_link, folder)), rate)
