"""From the call that compiles to the end of step 1, with a cold cache and a warm one."""

import statistics
from collections.abc import Sequence

import stepc_run
from contest import JAX, Contest
from tables import against, table
from torch_worker import INDUCTOR, STEPC

COLD_TARGET = 1 / 5
WARM_TARGET = 1 / 2
COLD_HEADER = ["Cold, s", "JAX", "`torch.compile`", "stepc", "Share", "Target"]
WARM_HEADER = ["Warm, less a step, s", "`torch.compile`", "stepc", "Share", "Target"]


def _compare(theirs: float, ours: float, target: float) -> list[str]:
    share = ours / theirs
    verdict = against(f"{target:.0%}", share <= target)
    return [f"{theirs:.2f}", f"{ours:.2f}", f"{share:.0%}", verdict]


def _cold_row(contest: Contest) -> list[str]:
    seconds = {name: result.start_up_seconds for name, result in contest.cold.items()}
    start = [contest.workload, f"{seconds[JAX]:.2f}" if JAX in seconds else ""]
    if not contest.inductor_starts_cold:
        return [*start, "its cache was kept", f"{seconds[STEPC]:.2f}", "", ""]
    return start + _compare(seconds[INDUCTOR], seconds[STEPC], COLD_TARGET)


def _warm_row(contest: Contest) -> list[str]:
    theirs, ours = (
        contest.warm[name].start_up_seconds - contest.cold[name].ms / 1000
        for name in (INDUCTOR, STEPC)
    )
    return [contest.workload, *_compare(theirs, ours, WARM_TARGET)]


def measure(contests: Sequence[Contest]) -> str:
    cold = table(COLD_HEADER, map(_cold_row, contests))
    warm = table(WARM_HEADER, map(_warm_row, contests))
    alone = statistics.median(run.seconds for run in stepc_run.first_steps("gpt-tiny", runs=5))
    return f"{cold}\n\n{warm}\n\n`stepc-run` ends step 1 of gpt-tiny {alone:.3f} s after its start."
