"""The commands that a wheel installs. Each hands its process over to the native program."""

import os
import signal
import sys
from typing import NoReturn

from stepc.native.library import PREFIX


def _become(name: str) -> NoReturn:
    # Python ignores these, and a program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    program = str(PREFIX / "bin" / name)
    try:
        os.execv(program, [program, *sys.argv[1:]])
    except OSError as error:
        sys.exit(f"error: cannot run {program}: {error.strerror}")


def stepc() -> NoReturn:
    _become("stepc")


def stepc_opt() -> NoReturn:
    _become("stepc-opt")


def stepc_run() -> NoReturn:
    _become("stepc-run")
