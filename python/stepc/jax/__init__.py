"""The JAX front end. It needs no PyTorch."""

from stepc.jax.entry import compile
from stepc.jax.step import Step
from stepc.native.mpi import rank, rank_count

__all__ = ["Step", "compile", "rank", "rank_count"]
