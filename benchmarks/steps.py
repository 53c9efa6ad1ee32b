"""A step in one process, beside eager PyTorch, torch.compile and JAX."""

from collections.abc import Sequence

from contest import JAX, Contest
from tables import against, table, with_noise
from torch_worker import EAGER, INDUCTOR, STEPC

PEERS = (EAGER, INDUCTOR, JAX)
TARGETS = {
    "gpt-tiny": 3,
    "gpt-small": 1.3,
    "gpt-wide": 1.4,
    "moe-tiny": 2,
    "hf-gpt2": 1.25,
    "hf-llama": 1.25,
}
HEADER = ["Workload", "Eager", "`torch.compile`", "JAX", "stepc", "Against the fastest", "Target"]


def _row(contest: Contest) -> list[str]:
    results, target = contest.cold, TARGETS[contest.workload]
    gain = min(results[name].ms for name in PEERS if name in results) / results[STEPC].ms
    times = [with_noise(results[name]) if name in results else "" for name in (*PEERS, STEPC)]
    return [contest.workload, *times, f"{gain:.2f}x", against(f"{target}x", gain >= target)]


def measure(contests: Sequence[Contest]) -> str:
    return table(HEADER, map(_row, contests))
