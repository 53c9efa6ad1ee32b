"""A program, compiled and ready to run on every rank."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import torch

from stepc.errors import warn
from stepc.native import compiler
from stepc.native.runtime import Artifact
from stepc.torch.devices import Device
from stepc.torch.distributed import Ranks, await_compilations
from stepc.torch.options import Options
from stepc.torch.program import Program
from stepc.torch.runner import Runner


class Compiled(NamedTuple):
    program: Program
    options: Options
    output: compiler.Output
    artifact: Artifact


def _compile(program: Program, options: Options) -> Compiled:
    output = compiler.compile_text(program.text, options.for_compiler())
    return Compiled(program, options, output, Artifact(output.data))


def compile_program(
    program: Program, options: Options, rewrite: Callable[[Options], Program]
) -> Compiled:
    """A loss that turns out to be averaged is rewritten, so that `len(x)` is one part's length."""
    first = _compile(program, options)
    if not first.artifact.description["report"]["loss_is_averaged"]:
        return first
    options = replace(options, combine="average")
    second = _compile(rewrite(options), options)
    return second._replace(output=second.output._replace(warnings=first.output.warnings))


class Executable(Runner):
    def __init__(self, compiled: Compiled, device: Device) -> None:
        self.compiled = _, options, output, artifact = compiled
        self._ranks = None
        if options.position.ranks > 1:
            await_compilations(options.timeout)
            self._ranks = Ranks(options.timeout)
        super().__init__(artifact, device, self._ranks)
        if self._ranks:
            self._ranks.connect(artifact.description["mesh"])
        for message in output.warnings:
            warn(message)

    def all_gather(self, tensor: torch.Tensor, occasion: str) -> list[torch.Tensor]:
        """Every rank's tensor. Collective."""
        return self._ranks.all_gather(tensor, occasion) if self._ranks else [tensor]

    def exchange(self, message: str, occasion: str) -> list[str]:
        """Every rank's message. Collective."""
        return self._ranks.exchange(message, occasion) if self._ranks else [message]
