"""stepc compiles a whole training step into one cached file, and runs it."""

import importlib
from importlib.util import find_spec
from typing import TYPE_CHECKING

from stepc.errors import Error, StepWarning
from stepc.precision import AMP, FP8
from stepc.profile import Profile
from stepc.version import __version__

if TYPE_CHECKING:
    from stepc.torch import Position, Step, compile, position
else:

    def __getattr__(name: str) -> object:
        """Each framework is imported on first use, so that the others can do without it."""
        if name in ("jax", "paddle"):
            return importlib.import_module(f"stepc.{name}")
        if name not in ("Position", "Step", "compile", "position"):
            raise AttributeError(f"module 'stepc' has no attribute {name!r}")
        if find_spec("torch") is None:
            raise Error(f"stepc.{name} needs PyTorch, which `pip install torch` installs")
        return getattr(importlib.import_module("stepc.torch"), name)


__all__ = [
    "AMP",
    "FP8",
    "Error",
    "Position",
    "Profile",
    "Step",
    "StepWarning",
    "__version__",
    "compile",
    "position",
]
