"""A contender in a process of its own. JAX's environment runs this too, so it needs no packages."""

import contextlib
import json
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple


class Turn(NamedTuple):
    seconds: list[float]
    losses: list[float]
    peak_bytes: int
    """Resident memory so far, above that of the built model."""


def peak_resident_bytes(process: int) -> int:
    (kib,) = re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{process}/status").read_text())
    return 1024 * int(kib)


def serve(prepare: Callable[[], Callable[..., Any]], batch: Callable[[int], Sequence[Any]]) -> None:
    """Runs as many steps as each line of input asks for. The first one's time includes `prepare`.

    A step gives its loss, and returns only when its work is done.
    """
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w", buffering=1)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    Path("/proc/self/clear_refs").write_text("5")  # Brings the peak down to the present size.
    built = peak_resident_bytes(os.getpid())
    print(json.dumps(Turn([], [], 0)), file=replies)
    step, done = None, 0
    for line in sys.stdin:
        seconds, losses = [], []
        for inputs in [batch(done + i) for i in range(int(line))]:
            start = time.perf_counter()
            step = step or prepare()
            loss = step(*inputs)
            seconds.append(time.perf_counter() - start)
            losses.append(float(loss))
        done += len(seconds)
        peak = peak_resident_bytes(os.getpid()) - built
        print(json.dumps(Turn(seconds, losses, peak)), file=replies)


class Worker:
    """It is stopped between its turns, so that its spinning threads take nothing from the rest."""

    def __init__(self, name: str, process: "subprocess.Popen[str]") -> None:
        self._name, self._process = name, process

    def run(self, steps: int) -> Turn:
        self._process.send_signal(signal.SIGCONT)
        print(steps, file=self._process.stdin, flush=True)
        return self.await_reply()

    def await_reply(self) -> Turn:
        assert self._process.stdout is not None
        reply = self._process.stdout.readline()
        if not reply:
            raise RuntimeError(f"{self._name} ended with status {self._process.wait()}")
        self._process.send_signal(signal.SIGSTOP)
        return Turn(*json.loads(reply))


@contextlib.contextmanager
def workers(
    commands: Mapping[str, Sequence[str]], variables: Mapping[str, str]
) -> Iterator[dict[str, Worker]]:
    """Starts them together, and waits until each has built its model."""
    with contextlib.ExitStack() as stack:
        started = {}
        for name, command in commands.items():
            process = subprocess.Popen(
                command,
                env={**os.environ, **variables},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            started[name] = Worker(name, process)
        for worker in started.values():
            worker.await_reply()
        yield started
