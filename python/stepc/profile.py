"""Where the time of a step went."""

import json
import os
from typing import NamedTuple

from stepc.files import write_atomically


class Event(NamedTuple):
    """One command on one rank. docs/profiling.md lists the kinds."""

    rank: int
    kind: str
    name: str
    source: str
    micro_batch: int
    start: float
    seconds: float
    flops: float
    bytes: float


class Profile:
    """Printing it gives a table."""

    def __init__(self, table: str, trace: bytes) -> None:
        self._table, self._trace = table, trace
        self.events = [
            Event(
                each["pid"],
                each["cat"],
                each["name"],
                each["args"]["source"],
                each["args"]["micro_batch"],
                each["ts"] / 1e6,
                each["dur"] / 1e6,
                each["args"]["flops"],
                each["args"]["bytes"],
            )
            for each in json.loads(trace)["traceEvents"]
            if each["ph"] == "X"
        ]

    def __repr__(self) -> str:
        return self._table

    def seconds(self, kind: str = "step", rank: int = 0) -> float:
        """The time of all the events of a kind, such as "matmul" or "wait"."""
        return sum(each.seconds for each in self.events if (each.kind, each.rank) == (kind, rank))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a Chrome trace, which Perfetto and chrome://tracing open."""
        write_atomically(path, self._trace)
