"""Compiles the training step of a Paddle layer. It needs no PyTorch."""

from importlib.util import find_spec

from stepc.errors import Error

if find_spec("paddle") is None:
    raise Error("stepc.paddle needs Paddle, which `pip install paddlepaddle` installs")

from stepc.native.mpi import rank, rank_count
from stepc.paddle.entry import compile
from stepc.paddle.step import Step

__all__ = ["Step", "compile", "rank", "rank_count"]
