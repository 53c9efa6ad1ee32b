"""stepc compiles a whole training step into one cached file, and runs it."""

import importlib
from importlib.util import find_spec
from typing import TYPE_CHECKING

from stepc.checking import Check
from stepc.errors import Error, StepWarning
from stepc.precision import AMP, FP8
from stepc.profile import Profile
from stepc.version import __version__

_FRAMEWORKS = {
    "torch": ("PyTorch", "torch"),
    "jax": ("JAX", "jax"),
    "paddle": ("Paddle", "paddlepaddle"),
}

if TYPE_CHECKING:
    from stepc import jax as jax
    from stepc import paddle as paddle
    from stepc.torch import Position, Step, compile, position
else:

    def __getattr__(name: str) -> object:
        """Each framework is imported on first use, so that the others can do without it."""
        if name not in ("jax", "paddle", "Position", "Step", "compile", "position"):
            raise AttributeError(f"module 'stepc' has no attribute {name!r}")
        module = name if name in _FRAMEWORKS else "torch"
        if find_spec(module) is None:
            framework, package = _FRAMEWORKS[module]
            raise Error(f"stepc.{name} needs {framework}, which `pip install {package}` installs")
        front_end = importlib.import_module(f"stepc.{module}")
        return front_end if name == module else getattr(front_end, name)


__all__ = [
    "AMP",
    "FP8",
    "Check",
    "Error",
    "Position",
    "Profile",
    "Step",
    "StepWarning",
    "__version__",
    "compile",
    "position",
]
