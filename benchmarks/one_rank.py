"""A step in one process, beside eager PyTorch with fused AdamW."""

import contenders
import models
from tables import ms, table
from timing import TrainStep, interleave, require_same_losses

# Rounds, and steps in each.
SCHEDULES = {"gpt-tiny": (10, 30), "gpt-small": (10, 1), "gpt-wide": (10, 3), "moe-tiny": (10, 10)}


def measure() -> str:
    rows = []
    for workload, schedule in SCHEDULES.items():
        steps: dict[str, TrainStep] = {
            "eager": contenders.eager(workload),
            "stepc": contenders.compiled(workload),
        }
        timings = interleave(steps, models.build(workload)[1], *schedule)
        require_same_losses({name: timing.losses for name, timing in timings.items()})
        eager, ours = timings["eager"].ms, timings["stepc"].ms
        rows.append([workload, ms(eager), ms(ours), f"{eager / ours:.2f}x"])
    return table(["Workload", "Eager, ms", "stepc, ms", "Speed-up"], rows)
