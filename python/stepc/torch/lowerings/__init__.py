"""From ATen ops to the `train` dialect, in one small function each."""

from stepc.torch.lowerings import (
    activations,
    arithmetic,
    batch_norm,
    convolution,
    indexing,
    layers,
    logic,
    losses,
    making,
    moves,
    pooling,
    randomness,
    reductions,
    transcendental,
    views,
)
from stepc.torch.lowerings.registry import LOWERINGS, Op, Unsupported, lowering_name

__all__ = [
    "LOWERINGS",
    "Op",
    "Unsupported",
    "activations",
    "arithmetic",
    "batch_norm",
    "convolution",
    "indexing",
    "layers",
    "logic",
    "losses",
    "lowering_name",
    "making",
    "moves",
    "pooling",
    "randomness",
    "reductions",
    "transcendental",
    "views",
]
