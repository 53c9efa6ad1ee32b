"""stepc compiles a whole training step into one cached file, and runs it."""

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
        """PyTorch is imported on first use, so that other frameworks can do without it."""
        if name not in ("Position", "Step", "compile", "position"):
            raise AttributeError(f"module 'stepc' has no attribute {name!r}")
        if find_spec("torch") is None:
            raise Error(f"stepc.{name} needs PyTorch, which `pip install torch` installs")
        import stepc.torch

        return getattr(stepc.torch, name)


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
