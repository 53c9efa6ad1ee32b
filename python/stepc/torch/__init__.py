"""The PyTorch front end."""

from stepc.torch.entry import compile
from stepc.torch.mesh import Position, position
from stepc.torch.step import Step

__all__ = ["Position", "Step", "compile", "position"]
