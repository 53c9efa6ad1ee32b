"""Notices ranks that update their copies of the weights with different hyperparameters."""

import hashlib

from stepc.errors import Error
from stepc.signals import Held
from stepc.torch.states import Hyperparameter
from stepc.torch.variants import Variant

# Comparing costs a collective. No rank can tell whether another's values have changed, so they
# compare at fixed steps.
_STEPS_BETWEEN_CHECKS = 100


def _dissenter(variant: Variant, message: str) -> tuple[int, str, str] | None:
    """The first rank whose message is not rank 0's, its message, and rank 0's."""
    first, *others = variant.executable.exchange(message, "this step")
    return next(((rank, x, first) for rank, x in enumerate(others, 1) if x != first), None)


def _compare(variant: Variant) -> None:
    states = (state for state in variant.program.states if isinstance(state, Hyperparameter))
    values = {state.name: repr(state.find().item()) for state in states}
    if not _dissenter(variant, hashlib.blake2b(repr(values).encode()).hexdigest()):
        return
    for name, value in values.items():
        if difference := _dissenter(variant, value):
            rank, theirs, first = difference
            raise Error(
                f"the optimizer's {name} is {theirs} on rank {rank} but {first} on rank 0, so "
                "their weights drift apart; give every rank's scheduler the same numbers"
            )


class SharedSettings:
    def __init__(self) -> None:
        self._steps_taken = self._step = 0

    def before_step(self, variant: Variant) -> None:
        """Collective."""
        self._step = self._steps_taken
        if self._step % _STEPS_BETWEEN_CHECKS == 0:
            with Held():
                _compare(variant)

    def after_step(self) -> None:
        """May be repeated."""
        self._steps_taken = self._step + 1
