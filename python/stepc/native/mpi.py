"""The ranks that `mpiexec` started, joined by the runtime's own MPI."""

import atexit
import functools
import os
import sys

from stepc.native.runtime import MpiCommunicator


def rank() -> int:
    """This process's number among those that `mpiexec` started, for it to choose its share by."""
    return world().rank if rank_count() > 1 else 0


def rank_count() -> int:
    """How many processes `mpiexec` started, or 1."""
    # From the launcher, so that a single rank need not load MPI to ask.
    sizes = (os.environ.get(name, "") for name in ("PMI_SIZE", "OMPI_COMM_WORLD_SIZE"))
    return next((int(size) for size in sizes if size.isdigit()), 1)


@functools.cache
def world() -> MpiCommunicator:
    """The first call is collective. MPI cannot start twice, so this lasts until the exit."""
    communicator = MpiCommunicator()

    @atexit.register
    def leave() -> None:
        # An orderly end would wait for the other ranks. Without one, the launcher stops them.
        # `sys.exit` leaves no trace here. A rank that still needs this one then gets an error.
        if not hasattr(sys, "last_value"):
            communicator.close()

    return communicator
