"""gpt-small on two stages with four micro-batches, beside torch.distributed.pipelining's 1F1B."""

import statistics
import sys
import tempfile
from pathlib import Path

import torch
import torch.distributed as dist

import contenders
import models
import stepc
from tables import against, table, with_noise
from timing import TrainStep, interleave_on_ranks, require_same_losses
from torch_pipeline import one_f_one_b
from two_ranks import torchrun

WORKLOAD = "gpt-small"
STAGES = 2
MICRO_BATCHES = 4
ROUNDS = 8
PROFILED_STEPS = 5
# The head and the loss cost about two of the six blocks, so the best cut is one of these.
PEERS = {f"PyTorch, cut after block {blocks}": blocks for blocks in (3, 4)}
KEPT = "stepc"
REBUILT = "stepc, rebuilt on every call"
TARGET = 1.2
IDEAL_IDLE = (STAGES - 1) / (MICRO_BATCHES + STAGES - 1)
IDLE_TOLERANCE = 0.05


def _rebuilt_on_every_call() -> TrainStep:
    model, _ = models.build(WORKLOAD)
    optimizer = contenders.adamw(model)

    def step(*batch: torch.Tensor) -> torch.Tensor:
        trainer = stepc.compile(model, optimizer, batch, stages=STAGES, accumulate=MICRO_BATCHES)
        loss: torch.Tensor = trainer(*batch)
        return loss

    return step


def _describe_idle_time(step: stepc.Step) -> str:
    shares: list[list[float]] = [[] for _ in range(STAGES)]
    for batch in map(models.batches(WORKLOAD), range(PROFILED_STEPS)):
        dist.barrier()
        profile = step.profile(*batch)
        # A rank that ends early is idle too.
        whole = max(profile.seconds("step", rank) for rank in range(STAGES))
        for rank, own in enumerate(shares):
            own.append(1 - (profile.seconds("step", rank) - profile.seconds("wait", rank)) / whole)
    medians = [statistics.median(own) for own in shares]
    idle, each = statistics.mean(medians), " and ".join(f"{share:.1%}" for share in medians)
    verdict = against(f"{100 * IDLE_TOLERANCE:.0f} points", idle <= IDEAL_IDLE + IDLE_TOLERANCE)
    return (
        f"stepc's stages are idle for {each} of a step:"
        f" {idle:.1%} on average, where the schedule's ideal is {IDEAL_IDLE:.0%}"
        f" (target: no more above it than {verdict})."
    )


def _compare_on_this_rank() -> str:
    kept = contenders.compiled(WORKLOAD, stages=STAGES, accumulate=MICRO_BATCHES)
    steps = {name: one_f_one_b(WORKLOAD, blocks, MICRO_BATCHES) for name, blocks in PEERS.items()}
    steps |= {KEPT: kept, REBUILT: _rebuilt_on_every_call()}
    timings = interleave_on_ranks(steps, models.batches(WORKLOAD), ROUNDS)
    for name in PEERS:
        losses = torch.tensor(timings[name].losses)
        dist.broadcast(losses, src=STAGES - 1)
        timings[name].losses = losses.tolist()
    require_same_losses({name: timing.losses for name, timing in timings.items()})

    fastest = min(timings[name].ms for name in PEERS)
    verdict = against(f"{TARGET}x", fastest / timings[KEPT].ms >= TARGET)
    rows = [
        [name, with_noise(each), f"{fastest / each.ms:.2f}x", verdict if name == KEPT else ""]
        for name, each in timings.items()
    ]
    header = ["", "ms", "Against PyTorch's faster cut", "Target"]
    return f"{table(header, rows)}\n\n{_describe_idle_time(kept)}"


def measure() -> str:
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder, "result")
        torchrun([__file__, str(result)])
        return result.read_text()


if __name__ == "__main__":
    dist.init_process_group("gloo")
    text = _compare_on_this_rank()
    if dist.get_rank() == 0:
        Path(sys.argv[1]).write_text(text)
    dist.destroy_process_group()
