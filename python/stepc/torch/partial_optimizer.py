"""Says which part of its state an optimizer has, when it has only one rank's.

The label is an entry of the first parameter group, so it is saved and loaded with the state.
"""

from torch.optim import Optimizer

from stepc.errors import Error, warn
from stepc.torch.stale import HOW_TO_GATHER

_KEY = "stepc_part"


def part_of(optimizer: Optimizer) -> str | None:
    """None for the whole."""
    return optimizer.param_groups[0].get(_KEY) if optimizer.state else None


def label(optimizer: Optimizer, part: str | None) -> None:
    if part:
        optimizer.param_groups[0][_KEY] = part
    else:
        optimizer.param_groups[0].pop(_KEY, None)


def _before_saving(optimizer: Optimizer) -> None:
    if part_of(optimizer):
        warn(f"this state dict has only this rank's part of the optimizer's state; {HOW_TO_GATHER}")


def before_stepping(optimizer: Optimizer, args: object, kwargs: object) -> None:
    if part_of(optimizer):
        raise Error(f"the optimizer has only this rank's part of its state; {HOW_TO_GATHER}")
    label(optimizer, None)  # The state has been cleared, or is whole.


def watch(optimizer: Optimizer) -> None:
    if before_stepping not in optimizer._optimizer_step_pre_hooks.values():
        optimizer.register_state_dict_pre_hook(_before_saving)
        optimizer.register_step_pre_hook(before_stepping)
