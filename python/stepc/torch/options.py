"""The keywords of `stepc.compile` that shape a program."""

import math
import os
from collections.abc import Iterable
from dataclasses import dataclass, field

from stepc.errors import Error
from stepc.native import compiler
from stepc.precision import AMP, FP8
from stepc.torch.checks import require_positive
from stepc.torch.mesh import Position

_DEFAULT_TIMEOUT = 600.0


def resolve_timeout(timeout: float | None) -> float:
    if timeout is None:
        text = os.environ.get("STEPC_TIMEOUT") or _DEFAULT_TIMEOUT
        try:
            timeout = float(text)
        except ValueError:
            raise Error(f"STEPC_TIMEOUT must be a number of seconds, not {text!r}") from None
    require_positive("timeout", timeout, (int, float))
    if not math.isfinite(timeout):
        raise Error("timeout must be finite")
    return timeout


@dataclass(frozen=True)
class Options:
    target: str
    tf32: bool = False
    position: Position = field(default_factory=Position)
    schedule: str | None = None
    shard_optimizer: bool = False
    amp: AMP | None = None
    fp8: FP8 | None = None
    accumulate: int = 1
    combine: str = "whole-batch"
    clip_grad_norm: float | None = None
    disable: Iterable[str] = ()
    bucket_bytes: int | None = None
    bucket_count: int | None = None
    link: str | os.PathLike[str] | None = None
    timeout: float = _DEFAULT_TIMEOUT

    def __post_init__(self) -> None:
        require_positive("accumulate", self.accumulate, int)
        if self.clip_grad_norm is not None:
            require_positive("clip_grad_norm", self.clip_grad_norm, (int, float))
        if not isinstance(self.shard_optimizer, bool):
            raise Error(f"shard_optimizer must be True or False, not {self.shard_optimizer!r}")

    @property
    def is_sharded(self) -> bool:
        return self.shard_optimizer and self.position.data_size > 1

    @property
    def parts_of_loss(self) -> int:
        """Into how many parts one loss is split."""
        return self.position.data_size * self.accumulate if self.combine == "whole-batch" else 1

    def for_compiler(self) -> compiler.Options:
        given = compiler.as_options(
            self.disable,
            target=self.target,
            tf32="true" if self.tf32 else None,
            ranks=self.position.ranks,
            stages=self.position.stages,
            schedule=self.schedule,
            shard_optimizer="true" if self.is_sharded else None,
            accumulate=self.accumulate,
            combine=self.combine,
            bucket_bytes=self.bucket_bytes,
            bucket_count=self.bucket_count,
            link=self.link,
        )
        for recipe in (self.amp, self.fp8):
            given += recipe.for_compiler() if recipe else []
        return given
