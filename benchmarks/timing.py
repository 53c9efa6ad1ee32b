"""Times training steps side by side, so that a noisy machine treats them alike."""

import math
import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import torch
import torch.distributed as dist
from torch import Tensor

Batch = tuple[Tensor, Tensor]
TrainStep = Callable[[Tensor, Tensor], Tensor]

WARM_UP_STEPS = 2
# OpenMP's threads spin for 0.2 s after their work, which would count against the next contender.
SETTLE_SECONDS = 0.25
CHECKED_STEPS = 10
LOSS_TOLERANCE = 1e-4


@dataclass
class Timing:
    seconds: list[float] = field(default_factory=list)
    losses: list[float] = field(default_factory=list)

    @property
    def ms(self) -> float:
        return 1000 * statistics.median(self.seconds[WARM_UP_STEPS:])

    @property
    def noise_ms(self) -> float:
        """Half of the interquartile range."""
        low, _, high = statistics.quantiles(self.seconds[WARM_UP_STEPS:], n=4)
        return 500 * (high - low)


def interleave(
    steps: Mapping[str, TrainStep],
    batch: Callable[[int], Batch],
    rounds: int,
    steps_per_round: int = 1,
    before_each: Callable[[], object] = lambda: None,
) -> dict[str, Timing]:
    """Gives each contender the same batches, in turns."""
    timings = {name: Timing() for name in steps}
    done = 0
    for count in [WARM_UP_STEPS, *[steps_per_round] * rounds]:
        batches = [batch(done + i) for i in range(count)]
        done += count
        for name, step in steps.items():
            time.sleep(SETTLE_SECONDS)
            for inputs in batches:
                before_each()
                start = time.perf_counter()
                loss = step(*inputs)
                timings[name].seconds.append(time.perf_counter() - start)
                timings[name].losses.append(loss.item())
    return timings


def interleave_on_ranks(
    steps: Mapping[str, TrainStep], batch: Callable[[int], Batch], rounds: int
) -> dict[str, Timing]:
    """The ranks start each step together, and its time is the slowest one's."""
    timings = interleave(steps, batch, rounds, before_each=dist.barrier)
    for timing in timings.values():
        slowest = torch.tensor(timing.seconds)
        dist.all_reduce(slowest, dist.ReduceOp.MAX)
        timing.seconds = slowest.tolist()
    return timings


def require_same_losses(
    losses: Mapping[str, list[float]], tolerance: float = LOSS_TOLERANCE
) -> None:
    """A time counts only if the step did the same work as the first contender's."""
    (reference_name, reference), *others = losses.items()
    for name, values in others:
        for step, (ours, theirs) in enumerate(zip(values[:CHECKED_STEPS], reference, strict=False)):
            if not math.isclose(ours, theirs, rel_tol=tolerance):
                raise RuntimeError(
                    f"step {step + 1}: {name} has the loss {ours}, {reference_name} has {theirs}"
                )
