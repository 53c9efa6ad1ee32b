"""Residual networks with batch norm, beside eager PyTorch in both of its memory formats."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

import contenders
import stepc
from tables import mib, table, with_noise
from timing import Batch, TrainStep, interleave, require_same_losses


def _normed(inputs: int, outputs: int, size: int, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs))


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = 1 if inputs == outputs else 2
        self.first = _normed(inputs, outputs, 3, stride)
        self.second = _normed(outputs, outputs, 3)
        self.shortcut = nn.Identity() if stride == 1 else _normed(inputs, outputs, 1, stride)

    def forward(self, x: Tensor) -> Tensor:
        y = self.second(F.relu(self.first(x), inplace=True))
        y += self.shortcut(x)
        return F.relu(y, inplace=True)


class ResNet(nn.Module):
    """`depth` blocks of each width. The pooled stem is ImageNet's, and the other CIFAR's."""

    def __init__(self, widths: Sequence[int], depth: int, classes: int, pooled_stem: bool) -> None:
        super().__init__()
        layers: list[nn.Module] = [_normed(3, widths[0], 3), nn.ReLU(inplace=True)]
        if pooled_stem:
            layers = [_normed(3, widths[0], 7, 2), nn.ReLU(inplace=True), nn.MaxPool2d(3, 2, 1)]
        outputs = [width for width in widths for _ in range(depth)]
        layers += map(Block, [widths[0], *outputs], outputs)
        head = nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(widths[-1], classes)
        self.layers = nn.Sequential(*layers, *head)

    def forward(self, images: Tensor, labels: Tensor) -> Tensor:
        return F.cross_entropy(self.layers(images), labels)


class Workload(NamedTuple):
    widths: tuple[int, ...]
    depth: int
    classes: int
    pooled_stem: bool
    samples: int
    size: int

    def model(self) -> ResNet:
        torch.manual_seed(0)
        return ResNet(self.widths, self.depth, self.classes, self.pooled_stem)

    def batch(self, i: int) -> Batch:
        generator = torch.Generator().manual_seed(i)
        images = torch.randn(self.samples, 3, self.size, self.size, generator=generator)
        return images, torch.randint(self.classes, (self.samples,), generator=generator)


WORKLOADS = {
    "ResNet-20, 64 images of 32²": Workload((16, 32, 64), 3, 10, False, samples=64, size=32),
    "ResNet-18, 8 images of 224²": Workload(
        (64, 128, 256, 512), 2, 1000, True, samples=8, size=224
    ),
}
ROUNDS, STEPS_PER_ROUND = 4, 2
# An activation that rounding puts on the other side of a ReLU's kink changes a gradient, and AdamW
# magnifies that, so that PyTorch's own two formats part after a few steps.
CHECKED_STEPS = 2
LOSS_TOLERANCE = 1e-3

HEADER = ["Workload", "Eager", "Eager, channels last", "stepc", "Against the faster", "Arena, MiB"]


def _eager(workload: Workload, memory_format: torch.memory_format) -> TrainStep:
    model = workload.model().to(memory_format=memory_format)  # type: ignore[call-overload]
    return contenders.torch_step(model, contenders.adamw(model))


def _row(name: str, workload: Workload) -> list[str]:
    model = workload.model()
    compiled = stepc.compile(model, contenders.adamw(model), workload.batch(0))
    steps: dict[str, TrainStep] = {
        "eager": _eager(workload, torch.contiguous_format),
        "channels last": _eager(workload, torch.channels_last),
        "stepc": compiled,
    }
    timings = interleave(steps, workload.batch, ROUNDS, STEPS_PER_ROUND)
    losses = {contender: timing.losses[:CHECKED_STEPS] for contender, timing in timings.items()}
    require_same_losses(losses, LOSS_TOLERANCE)
    *peers, ours = timings.values()
    gain = min(peer.ms for peer in peers) / ours.ms
    arena = compiled.report()["memory"]["arena"]
    return [name, *map(with_noise, timings.values()), f"{gain:.2f}x", mib(arena)]


def measure() -> str:
    return table(HEADER, (_row(name, workload) for name, workload in WORKLOADS.items()))
