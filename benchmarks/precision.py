"""Mixed precision with and without promotion, beside f32 and PyTorch's autocast."""

import time
from collections.abc import Callable

import contenders
import models
import stepc
from tables import ms, table
from timing import Batch, TrainStep, interleave, require_same_losses
from traffic import Traffic

BLACK_LIST = ("reduce_sum", "c_softmax_with_cross_entropy", "elementwise_div")
F32 = "stepc, f32"
RECIPES: dict[str, dict[str, object]] = {
    F32: {},
    "bf16": {"amp": stepc.AMP("bf16", black=BLACK_LIST)},
    "bf16, promoting": {"amp": stepc.AMP("bf16", black=BLACK_LIST, promote=True)},
    "f16": {"amp": stepc.AMP("fp16", black=BLACK_LIST)},
    "bf16 and FP8": {"amp": stepc.AMP("bf16", black=BLACK_LIST), "fp8": stepc.FP8()},
}

# Rounds, and steps in each.
SCHEDULES = {"gpt-small": (10, 1), "moe-tiny": (10, 5)}
# Later, rounding sends FP8 down another path, and single losses no longer compare.
CHECKED_STEPS = 5
LOSS_TOLERANCE = 0.01
# A contender whose first step takes longer is timed by that step alone.
PATIENCE_SECONDS = 5

HEADER = ["Casts", "Moved, MB", "Activations, MB", "Arena, MB", "ms", "Against f32"]


def _mb(size: int) -> str:
    return f"{size / 1e6:.{1 if size < 1e8 else 0}f}"


def _planned(step: stepc.Step) -> list[object]:
    report = step.report()
    sizes = report["bytes_moved"], report["arena_peaks"]["activations"], report["memory"]["arena"]
    return [report["casts"], *map(_mb, sizes)]


def _watched(step: TrainStep, batch: Batch) -> tuple[list[object], float, float]:
    """The figures, loss and seconds of an eager step."""
    start = time.perf_counter()
    with Traffic() as traffic:
        loss = step(*batch)
    seconds = time.perf_counter() - start
    return [traffic.casts, _mb(traffic.bytes_moved), "", ""], loss.item(), seconds


def _table(workload: str, batch: Callable[[int], Batch]) -> str:
    compiled = {name: contenders.compiled(workload, **recipe) for name, recipe in RECIPES.items()}
    figures = {name: _planned(step) for name, step in compiled.items()}
    steps: dict[str, TrainStep] = dict(compiled)
    times, losses = {}, {}
    for name, autocast in {"PyTorch, f32": False, "PyTorch, bf16 autocast": True}.items():
        watched = contenders.eager(workload, autocast=autocast)
        figures[name], loss, seconds = _watched(watched, batch(0))
        if seconds > PATIENCE_SECONDS:
            times[name], losses[name] = 1000 * seconds, [loss]
        else:
            steps[name] = contenders.eager(workload, autocast=autocast)

    timings = interleave(steps, batch, *SCHEDULES[workload])
    times |= {name: timing.ms for name, timing in timings.items()}
    losses = {name: timing.losses[:CHECKED_STEPS] for name, timing in timings.items()} | losses
    require_same_losses(losses, LOSS_TOLERANCE)
    rows = [
        [name, *row, ms(times[name]), f"{times[name] / times[F32]:.2f}x"]
        for name, row in figures.items()
    ]
    return table([workload, *HEADER], rows)


def measure() -> str:
    return "\n\n".join(_table(workload, models.batches(workload)) for workload in SCHEDULES)
