"""Trains a workload's PyTorch model in one way: `torch_worker.py CONTENDER WORKLOAD OPTIONS`."""

import json
import sys
from typing import Any

import torch

import contenders
import models
from timing import TrainStep
from worker import serve

EAGER = "eager"
INDUCTOR = "torch.compile"
STEPC = "stepc"


def command(contender: str, workload: str, **options: Any) -> list[str]:
    """The options are `stepc.compile`'s or Inductor's."""
    return [sys.executable, __file__, contender, workload, json.dumps(options)]


def main(contender: str, workload: str, options: dict[str, Any]) -> None:
    model, batch = models.build(workload)
    optimizer = contenders.adamw(model)

    def prepare() -> TrainStep:
        if contender == STEPC:
            import stepc  # Its time counts, as that of Inductor's imports does.

            return stepc.compile(model, optimizer, batch(0), **options)
        if contender == INDUCTOR:
            whole = torch.compile(model, fullgraph=True, dynamic=False, options=options)
            return contenders.torch_step(whole, optimizer)
        return contenders.torch_step(model, optimizer)

    serve(prepare, batch)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], json.loads(sys.argv[3]))
