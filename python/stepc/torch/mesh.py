"""Where this rank is among the others, and which ranks hold each state."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import torch
import torch.distributed as dist

from stepc.errors import Error
from stepc.ir import Shape
from stepc.torch.checks import require_positive


class Position(NamedTuple):
    """A rank's place in the mesh. Ranks with the same `data_rank` pass the same share."""

    stage: int = 0
    stages: int = 1
    data_rank: int = 0
    data_size: int = 1

    @property
    def ranks(self) -> int:
        return self.stages * self.data_size


def position(stages: int | Sequence[object] = 1) -> Position:
    """This rank's place in a step that is compiled with these `stages`. It is not collective."""
    count = len(stages) + 1 if isinstance(stages, list | tuple) else stages
    if not isinstance(count, int):
        raise Error(f"stages must be a count, or a list of submodules or names, not {stages!r}")
    require_positive("stages", count, int)
    is_distributed = dist.is_available() and dist.is_initialized()
    rank, ranks = (dist.get_rank(), dist.get_world_size()) if is_distributed else (0, 1)
    if ranks % count:
        remedy = "" if is_distributed else "; start them with torchrun and init_process_group"
        raise Error(f"{count} stages need a multiple of {count} ranks, not {ranks}{remedy}")
    data_size = ranks // count
    return Position(rank // data_size, count, rank % data_size, data_size)


class Placement(NamedTuple):
    """Which ranks hold a state, as one of them sees it."""

    position: Position = Position()
    stages: tuple[int, ...] = (0,)
    is_sharded: bool = False

    @classmethod
    def of(cls, described: Mapping[str, Any], position: Position) -> "Placement":
        """From an entry of an artifact's description."""
        return cls(position, tuple(described["stages"]), described["sharded"])

    @property
    def is_held(self) -> bool:
        return self.position.stage in self.stages

    @property
    def is_everywhere(self) -> bool:
        return len(self.stages) == self.position.stages and not self.is_sharded

    def local_shape(self, shape: Shape) -> Shape:
        return (-(-math.prod(shape) // self.position.data_size),) if self.is_sharded else shape

    def copy_local_part(self, whole: torch.Tensor, local: torch.Tensor) -> None:
        if not self.is_sharded:
            local.copy_(whole)
            return
        start = self.position.data_rank * len(local)
        piece = whole.reshape(-1)[start : start + len(local)]
        local[: len(piece)] = piece
        local[len(piece) :] = 0

    def __str__(self) -> str:
        return f"{'in pieces' if self.is_sharded else 'whole'} on the stages {list(self.stages)}"
