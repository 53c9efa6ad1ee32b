"""A GPT on two stages under torch.distributed.pipelining's 1F1B."""

import torch
import torch.distributed as dist
import torch.nn.functional as F
from torch import Tensor, nn
from torch.distributed.pipelining import PipelineStage, Schedule1F1B

import contenders
import models
from timing import TrainStep


class _Embeddings(nn.Module):
    def __init__(self, model: models.GPT) -> None:
        super().__init__()
        self.tokens, self.positions = model.tokens, model.positions

    def forward(self, tokens: Tensor) -> Tensor:
        embedded: Tensor = self.tokens(tokens) + self.positions(torch.arange(tokens.size(1)))
        return embedded


def _loss(logits: Tensor, labels: Tensor) -> Tensor:
    return F.cross_entropy(logits.flatten(0, 1), labels.flatten())


def one_f_one_b(workload: str, first_blocks: int, micro_batches: int) -> TrainStep:
    """The step gives the loss on the last rank, and zero on the first."""
    model, _ = models.build(workload)
    assert isinstance(model, models.GPT)
    blocks, rank = list(model.blocks), dist.get_rank()
    part = (
        nn.Sequential(_Embeddings(model), *blocks[:first_blocks]),
        nn.Sequential(*blocks[first_blocks:], model.norm, model.head),
    )[rank]
    stage = PipelineStage(part, rank, num_stages=2, device=torch.device("cpu"))
    schedule = Schedule1F1B(stage, micro_batches, loss_fn=_loss)
    optimizer = contenders.adamw(part)

    def step(tokens: Tensor, labels: Tensor) -> Tensor:
        optimizer.zero_grad()
        losses: list[Tensor] = []
        if stage.is_first:
            schedule.step(tokens)
        else:
            schedule.step(target=labels, losses=losses, return_outputs=False)
        # Each stage has a copy of the tied weight, and a part of its gradient.
        dist.all_reduce(model.tokens.weight.grad)
        optimizer.step()
        return torch.stack(losses).detach().mean() if losses else torch.zeros(())

    return step
