"""Makes an installed prefix or a wheel out of a build, for ./dev and for pip."""

import sys
from pathlib import Path

if sys.version_info < (3, 11):  # noqa: UP036, as pip imports this before it knows the requirement.
    sys.exit("stepc needs Python 3.11 or later")

ROOT = Path(__file__).resolve().parent.parent


class DistributionError(Exception):
    """The build cannot be distributed as it is."""
