"""The PyTorch front end."""

from stepc.torch.step import Step, compile

__all__ = ["Step", "compile"]
