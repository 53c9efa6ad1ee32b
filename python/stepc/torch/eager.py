"""Runs a step in eager PyTorch, and leaves no trace of it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
import torch.nn.functional as F
from torch import nn
from torch.optim import Optimizer
from torch.overrides import TorchFunctionMode

from stepc.signals import Held
from stepc.torch.attributes import Snapshot
from stepc.torch.capture import Objective, split_result, without_ddp
from stepc.torch.optimizers import parameters_of
from stepc.torch.substitutes import RECURRENCES
from stepc.torch.surroundings import Surroundings

# The position and the name of each function's probability of dropout. A trace has only the few ops
# that these come down to, but eager PyTorch runs each as a whole.
_PROBABILITIES: dict[object, tuple[int, str]] = {
    **dict.fromkeys((F.dropout, F.dropout1d, F.dropout2d, F.dropout3d), (1, "p")),
    **dict.fromkeys((torch.dropout, torch.dropout_, torch.feature_dropout), (1, "p")),
    **dict.fromkeys((F.alpha_dropout, F.feature_alpha_dropout), (1, "p")),
    **dict.fromkeys(RECURRENCES, (5, "dropout")),
    F.scaled_dot_product_attention: (4, "dropout_p"),
    F.multi_head_attention_forward: (10, "dropout_p"),
}


class _WithoutDropout(TorchFunctionMode):
    def __torch_function__(
        self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        args, kwargs = list(args), dict(kwargs or {})
        if func in _PROBABILITIES:
            position, name = _PROBABILITIES[func]
            if position < len(args):
                args[position] = 0.0
            else:
                kwargs[name] = 0.0
        return func(*args, **kwargs)


def without_dropout(objective: Objective) -> Objective:
    def loss_fn(model: nn.Module, /, *args: Any, **kwargs: Any) -> Any:
        with _WithoutDropout():
            return original(model, *args, **kwargs) if original else model(*args, **kwargs)

    original = vars(loss_fn)["__wrapped__"] = objective.loss_fn
    return objective._replace(loss_fn=loss_fn)


def blank_twin(optimizer: Optimizer) -> Optimizer:
    """It has the same parameters and options, no state, and PyTorch's plainest implementation."""
    plain = {"foreach": False, "fused": False, "capturable": False}
    kind: Callable[..., Optimizer] = type(optimizer)
    return kind([group | plain for group in optimizer.param_groups])


@contextmanager
def sandbox(objective: Objective, tensors: Sequence[torch.Tensor]) -> Iterator[None]:
    """Inside it the tensors have other memory and no gradients. Afterwards all is as it was."""
    around = Surroundings(objective.model, objective.loss_fn, objective.batch.others)
    tensors = tuple(tensor for tensor in tensors if not tensor.is_inference())
    saved = [(tensor, tensor.data, tensor.grad) for tensor in tensors]
    preserving_versions: Any = torch.autograd.grad_mode._unsafe_preserve_version_counter
    with (
        Held(),
        torch.inference_mode(False),
        torch.random.fork_rng(devices=[]),
        preserving_versions(tensors),
        without_ddp(objective.model),
    ):
        snapshot = Snapshot(objective.model, around.slots.values(), around.containers.values())
        try:
            for tensor, data, _ in saved:
                tensor.data, tensor.grad = data.clone(), None
            yield
        finally:
            snapshot.restore()
            for tensor, data, gradient in saved:
                tensor.data, tensor.grad = data, gradient


def train(
    objective: Objective, optimizer: Optimizer, inputs: Sequence[torch.Tensor], clip: float | None
) -> list[torch.Tensor]:
    """Gives what a program does: the loss, the extras and, if it clips, the gradients' norm."""
    model, loss_fn = objective.model, objective.loss_fn
    args, kwargs = objective.batch.arguments(inputs)
    trained = [p for p in parameters_of(optimizer) if p.requires_grad]
    with torch.enable_grad():
        result = loss_fn(model, *args, **kwargs) if loss_fn else model(*args, **kwargs)
        loss, _, extras = split_result(result)
        gradients = torch.autograd.grad(loss, trained, allow_unused=True)
    results = [tensor.detach().clone() for tensor in (loss, *extras)]
    for parameter, gradient in zip(trained, gradients, strict=True):
        parameter.grad = None if gradient is None else gradient.clone()
    if clip is not None:
        results.append(nn.utils.clip_grad_norm_(trained, clip))
    optimizer.step()
    return results
