"""Progress and Ctrl-C. A compilation is made long by holding its lock in the cache."""

import fcntl
import os
import pty
import select
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

SPIRALS = Path(__file__).parents[2] / "examples/spirals.mlir"
FROM_PYTHON = f"""
from stepc.native import compiler
compiler.compile_text(open({str(SPIRALS)!r}).read(), [])
"""
COMMANDS = {
    "command": ["stepc", "compile", SPIRALS, "-o", "step.stepc"],
    "python": [sys.executable, "-c", FROM_PYTHON],
}
ERASE = b"\r\033[K"
WAITING = b"waiting for another process"


@pytest.fixture
def lock(empty_cache, tmp_path, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.chdir(tmp_path)
    for command in COMMANDS.values():  # The command and the library are different builds.
        subprocess.run(command, check=True)
    files = []
    for entry in (tmp_path / "cache").glob("*.stepc-cached"):
        files.append(entry.rename(entry.with_suffix(".stepc-lock")).open("rb"))
        fcntl.flock(files[-1], fcntl.LOCK_EX)

    def release():
        for file in files:
            file.close()

    yield release
    release()


@contextmanager
def on_terminal(command):
    """Gives the process, and a function that reads what it shows up to some text, or to its end."""
    screen, terminal = pty.openpty()
    process = subprocess.Popen(command, stderr=terminal)
    os.close(terminal)

    def read(until=None):
        shown = b""
        with suppress(OSError):  # That is how a terminal ends.
            while until is None or until not in shown:
                assert select.select([screen], [], [], 60)[0], shown
                shown += os.read(screen, 4096)
        return shown

    try:
        yield process, read
    finally:
        process.kill()
        process.wait()
        os.close(screen)


@pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)
def test_only_a_terminal_is_shown_progress_and_ctrl_c_stops_it(command, lock):
    piped = subprocess.Popen(command, stderr=subprocess.PIPE)
    with on_terminal(command) as (process, read):
        assert ERASE + b"stepc: compiling, " in read(until=WAITING)
        process.send_signal(signal.SIGINT)
        read()
        assert process.wait() == -signal.SIGINT

    with on_terminal(command) as (process, read):
        read(until=WAITING)
        lock()
        assert b"compiling" not in read().rpartition(ERASE)[2]
        assert process.wait() == 0
    _, said = piped.communicate(timeout=60)
    assert piped.returncode == 0
    assert b"compiling" not in said and b"\r" not in said
