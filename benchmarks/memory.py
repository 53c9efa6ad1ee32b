"""Peak resident memory beside eager PyTorch's, and the report's peak beside stepc-run's."""

from collections.abc import Sequence

import stepc_run
from contest import Contest
from tables import against, mib, table
from torch_worker import EAGER, INDUCTOR, STEPC

TARGET_WORKLOAD = "gpt-small"
TARGET_SHARE = 0.75
REPORT_TOLERANCE = 0.1
HEADER = ["Above the model, MiB", "Eager", "`torch.compile`", "stepc", "Share of eager", "Target"]


def _row(contest: Contest) -> list[str]:
    results = contest.cold[EAGER], contest.warm[INDUCTOR], contest.warm[STEPC]
    eager, inductor, ours = (result.peak_bytes for result in results)
    share = ours / eager
    verdict = against(f"{TARGET_SHARE:.0%}", share <= TARGET_SHARE)
    return [
        contest.workload,
        *map(mib, (eager, inductor, ours)),
        f"{share:.0%}",
        verdict if contest.workload == TARGET_WORKLOAD else "",
    ]


def _describe_report() -> str:
    ((_, resident, reported),) = stepc_run.first_steps(TARGET_WORKLOAD, runs=1)
    error = reported / resident - 1
    verdict = against(f"{REPORT_TOLERANCE:.0%}", abs(error) <= REPORT_TOLERANCE)
    return (
        f"For {TARGET_WORKLOAD} the report's peak is {mib(reported)} MiB and `stepc-run`'s is"
        f" {mib(resident)} MiB: {error:+.1%} (target {verdict})."
    )


def measure(contests: Sequence[Contest]) -> str:
    return f"{table(HEADER, map(_row, contests))}\n\n{_describe_report()}"
