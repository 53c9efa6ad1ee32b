"""The step that `stepc.paddle.compile` returns."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import paddle

from stepc.errors import Error
from stepc.paddle import layers, optimizers, ranks, tensors
from stepc.paddle.batch import Batch
from stepc.paddle.tensors import Tensor
from stepc.paddle.tracing import Objective
from stepc.paddle.variant import Options, Variant
from stepc.profile import Profile
from stepc.recent import Recent


class Step:
    """One whole update of the layer's own parameters and buffers, and of the optimizer's state."""

    grad_norm: Tensor | None = None
    """The last step's norm before clipping, if one `ClipGradByGlobalNorm` takes one."""

    def __init__(
        self,
        objective: Objective,
        optimizer: paddle.optimizer.Optimizer,
        options: Options,
        args: Sequence[Any],
        kwargs: Mapping[str, Any],
    ) -> None:
        self._objective, self._optimizer, self._options = objective, optimizer, options
        self._names = objective.positional_names()
        self._own_states: dict[str, Tensor] = {}
        self._variants = Recent[tuple[object, Variant]]()
        self._choose(Batch(args, kwargs, self._names))
        if options.ranks > 1:
            ranks.copy_from_first_rank(self._latest.held)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        """Gives the loss, or `(loss, extras)` if the loss function does."""
        batch = Batch(args, kwargs, self._names)
        result, self.grad_norm = self._choose(batch).run(batch)
        return result

    def _choose(self, batch: Batch) -> Variant:
        structure = layers.structure_of(self._objective.layer)
        key = (batch.types, batch.outline, structure, optimizers.recipes_of(self._optimizer))
        if not self._variants.find(lambda known: known[0] == key):
            variant = Variant(
                self._objective, self._optimizer, self._options, batch, self._own_states
            )
            self._variants.add((key, variant), "other shapes, arguments or attributes")
        return self._latest

    @property
    def _latest(self) -> Variant:
        return self._variants.latest[1]

    def profile(self, /, *args: Any, **kwargs: Any) -> Profile:
        """Takes a step, as a call does, and gives the time of each of its commands on all ranks."""
        program = self._choose(Batch(args, kwargs, self._names)).program
        return program.profile(lambda: self(*args, **kwargs))

    @property
    def skipped(self) -> bool:
        """Whether the last step's gradients overflowed in f16, and it changed only the scale."""
        return bool(self._own_states.get("amp.skipped", False))

    @property
    def loss_scale(self) -> float:
        """What the next step will multiply the loss by. 1 without f16."""
        return float(self._own_states.get("amp.loss_scale", 1))

    def ir(self, after: str | None = None) -> str:
        """The program as it was imported, or as it is after the pass of that name."""
        return self._latest.program.ir(after)

    def report(self) -> dict[str, Any]:
        """What the compiler knows about the step, and whether it came from the cache."""
        return self._latest.program.report()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the artifact, which `stepc-run` can run."""
        self._latest.program.save(path)

    def state_dict(self) -> dict[str, Tensor]:
        """A copy of every state of the program, by the names that `stepc-run --state` reads."""
        return {name: tensor.detach().clone() for name, tensor in self._latest.states().items()}

    def load_state_dict(self, state_dict: Mapping[str, Any], strict: bool = True) -> None:
        """Copies tensors or NumPy arrays into the layer, the optimizer and the step, or nothing.

        Without `strict`, names that only the step or only the dict has are passed over. The
        learning rate and the seed stay the optimizer's and Paddle's to decide.
        """
        states = self._latest.states()
        if strict and (odd := sorted(states.keys() ^ state_dict.keys())):
            raise Error(f"only the step or only the dict has {', '.join(odd)}; see strict=False")
        loaded = {}
        for slot in self._latest.program.states:
            if slot.name in state_dict:
                value = state_dict[slot.name]
                if not isinstance(value, paddle.Tensor | np.ndarray):
                    raise Error(f"'{slot.name}' must be a tensor, not {type(value).__name__}")
                if isinstance(value, np.ndarray):
                    value = paddle.to_tensor(value, place="cpu")
                loaded[slot.name] = value.cpu().clone()
                tensors.check_fits(slot, loaded[slot.name])
        for name, value in loaded.items():
            states[name].set_value(value)
