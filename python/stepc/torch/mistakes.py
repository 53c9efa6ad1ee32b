"""Says what to do about the usual mistakes in a first call of `stepc.compile`."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from torch import nn

from stepc.errors import Error

_EXAMPLE = "loss_fn=lambda model, x, y: criterion(model(x), y)"


def refuse_lazy(model: nn.Module) -> None:
    for name, tensor in (*model.named_parameters(), *model.named_buffers()):
        if nn.parameter.is_lazy(tensor):
            raise Error(
                f"'{name}' belongs to a lazy module and has no shape yet; call the model once "
                "before compiling"
            )


def _takes(function: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> bool:
    try:
        signature = inspect.signature(getattr(function, "forward", function))
        signature.bind(*args, **kwargs)
    except TypeError:
        return False
    except ValueError:  # It has no signature to go by.
        pass
    return True


@contextmanager
def explaining_call(
    model: nn.Module,
    loss_fn: Callable[..., Any] | None,
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
) -> Iterator[None]:
    """Adds to a failure only, since hooks and decorators can make a signature misleading."""
    try:
        yield
    except Error as error:
        is_criterion = str(getattr(loss_fn, "__module__", "")).startswith("torch.")
        if loss_fn is None and not _takes(model, args, kwargs):
            advice = f"Without a loss_fn, model(*batch) must give the loss; pass {_EXAMPLE}"
        elif loss_fn and (is_criterion or not _takes(loss_fn, (model, *args), kwargs)):
            advice = f"loss_fn is called as loss_fn(model, *batch), as in {_EXAMPLE}"
        else:
            raise
        raise Error(f"{error}\n{advice}") from error.__cause__
