"""The JAX front end. It needs no PyTorch."""

from stepc.jax.entry import compile
from stepc.jax.step import Step

__all__ = ["Step", "compile"]
