"""The JAX front end. It needs no PyTorch."""

from stepc.jax.entry import compile, rank, rank_count
from stepc.jax.step import Step

__all__ = ["Step", "compile", "rank", "rank_count"]
