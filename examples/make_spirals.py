"""Writes spirals.safetensors, the data for spirals.mlir: noisy points on three spirals."""

import math
from pathlib import Path

import torch
from safetensors.torch import save_file

POINTS = 512

torch.manual_seed(0)
labels = torch.randint(3, (POINTS,))
radius = 0.1 + 0.9 * torch.rand(POINTS)
angle = 2 * math.pi * labels / 3 + 5 * radius + 0.2 * torch.randn(POINTS)
points = radius[:, None] * torch.stack([angle.cos(), angle.sin()], dim=1)
save_file({"points": points, "labels": labels}, Path(__file__).with_name("spirals.safetensors"))
