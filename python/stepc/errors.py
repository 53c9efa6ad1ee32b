"""How stepc speaks to its user."""

import warnings

from stepc.source import user_location


class Error(Exception):
    """Anything that stepc refuses or that fails in it."""

    __module__ = "stepc"


class StepWarning(UserWarning):
    """Something that works, but perhaps not as its author meant."""

    __module__ = "stepc"


def warn(message: str) -> None:
    location = user_location()
    warnings.warn_explicit(message, StepWarning, location.file, location.line)
