"""One rank of a data-parallel benchmark. It reads a Plan as JSON, and rank 0 writes Figures."""

import json
import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist

import contenders
import models
import stepc_run
from timing import CHECKED_STEPS, Batch, TrainStep, interleave_on_ranks, require_same_losses

ALONE = "alone"
DDP = "ddp"


@dataclass
class Plan:
    workload: str
    rounds: int
    variants: dict[str, dict[str, Any]]
    """Keywords of `stepc.compile`, by a name. The first variant is saved for stepc-run."""
    folder: str

    def command(self) -> list[str]:
        return [__file__, json.dumps(asdict(self))]

    def figures(self) -> dict[str, "Figures"]:
        written = json.loads(Path(self.folder, "figures.json").read_text())
        return {name: Figures(**fields) for name, fields in written.items()}


@dataclass
class Figures:
    ms: float
    noise_ms: float
    losses: list[float]
    report: dict[str, Any]


def main(plan: Plan) -> None:
    torch.set_num_threads(1)
    # Made before there is a process group, so it does not communicate.
    alone = contenders.compiled(plan.workload)
    dist.init_process_group("gloo")
    rank, ranks = dist.get_rank(), dist.get_world_size()
    ours = {name: contenders.compiled(plan.workload, **kw) for name, kw in plan.variants.items()}
    batch = models.batches(plan.workload)
    if rank == 0:
        batches = [batch(i) for i in range(CHECKED_STEPS * ranks)]
        stepc_run.save(next(iter(ours.values())), batches, Path(plan.folder))
    steps: dict[str, TrainStep] = {DDP: contenders.eager(plan.workload, ddp=True), **ours}

    def share(i: int) -> Batch:
        return batch(i * ranks + rank)

    timings = interleave_on_ranks({**steps, ALONE: alone}, share, plan.rounds)
    # DDP's loss is the rank's own.
    summed = torch.tensor(timings[DDP].losses)
    dist.all_reduce(summed)
    timings[DDP].losses = (summed / ranks).tolist()
    require_same_losses({name: timings[name].losses for name in steps})
    if rank == 0:
        figures = {
            name: asdict(
                Figures(t.ms, t.noise_ms, t.losses, ours[name].report() if name in ours else {})
            )
            for name, t in timings.items()
        }
        Path(plan.folder, "figures.json").write_text(json.dumps(figures))
    dist.destroy_process_group()


if __name__ == "__main__":
    main(Plan(**json.loads(sys.argv[1])))
