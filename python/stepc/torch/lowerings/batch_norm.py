"""Batch norm and instance norm, with their running statistics."""

import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.modules.batchnorm import _BatchNorm

from stepc.errors import Error
from stepc.ir import Value, ops
from stepc.source import user_location
from stepc.torch.lowerings.convolution import refuse_empty
from stepc.torch.lowerings.registry import Op, lowers

# The positions of the running statistics among either op's arguments.
_MEAN, _VARIANCE = 3, 4


def _per_channel(op: Op, x: Value, vector: Value) -> Value:
    return ops.reshape(op.promote(vector), (x.shape[1], *[1] * (x.rank - 2)))


def _scale_and_shift(op: Op, y: Value, scale: Value | None, bias: Value | None) -> Value:
    y = y if scale is None else y * _per_channel(op, y, scale)
    return y if bias is None else y + _per_channel(op, y, bias)


def _by_running_statistics(op: Op, x: Value, mean: Value, variance: Value, eps: float) -> Value:
    mean, variance = (_per_channel(op, x, ops.stop_gradient(v)) for v in (mean, variance))
    return (op.promote(x) - mean) * (variance + eps).apply("rsqrt")


def _track(
    op: Op, x: Value, axes: Sequence[int], running: Sequence[Value | None], momentum: float
) -> None:
    """The statistics are spelled as `train.batch_norm` spells them, so they are computed once."""
    x = op.promote(ops.stop_gradient(x))
    count = math.prod(x.shape[axis] for axis in axes)
    mean = ops.reduce("mean", x, axes, keep=True)
    centered = x - mean
    variance = ops.reduce("mean", centered * centered, axes, keep=True)
    unbiased = variance * (count / (count - 1) if count > 1 else math.nan)
    for position, old, new in zip((_MEAN, _VARIANCE), running, (mean, unbiased), strict=True):
        if old is not None:
            by_sample = ops.reshape(new, new.shape[:2])
            new = ops.reduce("mean", by_sample, [0]) if by_sample.shape[0] > 1 else by_sample
            new = ops.reshape(new, old.shape)
            op.overwrite(position, op.promote(old) * (1 - momentum) + new * momentum)


@lowers("batch_norm")
def batch_norm(
    op: Op,
    x: Value,
    scale: Value | None,
    bias: Value | None,
    mean: Value | None,
    variance: Value | None,
    training: bool,
    momentum: float,
    eps: float,
    cudnn_enabled: bool,
) -> Value:
    refuse_empty(x)
    if not training and mean is not None and variance is not None:
        return _scale_and_shift(op, _by_running_statistics(op, x, mean, variance, eps), scale, bias)
    y = ops.normalize("batch_norm", x, scale, bias, eps)
    if mean is not None or variance is not None:
        _track(op, x, [0, *range(2, x.rank)], (mean, variance), momentum)
    return y


@lowers("instance_norm")
def instance_norm(
    op: Op,
    x: Value,
    scale: Value | None,
    bias: Value | None,
    mean: Value | None,
    variance: Value | None,
    use_input_stats: bool,
    momentum: float,
    eps: float,
    cudnn_enabled: bool,
) -> Value:
    refuse_empty(x)
    if not use_input_stats and mean is not None and variance is not None:
        return _scale_and_shift(op, _by_running_statistics(op, x, mean, variance, eps), scale, bias)
    rows = ops.reshape(op.promote(x), (*x.shape[:2], math.prod(x.shape[2:])))
    y = ops.reshape(ops.normalize("layer_norm", rows, None, None, eps), x.shape)
    if mean is not None or variance is not None:
        _track(op, rows, [2], (mean, variance), momentum)
    return _scale_and_shift(op, y, scale, bias)


class _Counter:
    """Hooks that let a trace follow a module's `num_batches_tracked`."""

    def __init__(self, module: _BatchNorm) -> None:
        self._module = module
        self._earlier: list[torch.Tensor] = []
        """The running statistics, during a call of a module that has no momentum."""

    def _statistics(self) -> list[torch.Tensor]:
        module = self._module
        assert module.running_mean is not None and module.running_var is not None
        return [module.running_mean, module.running_var]

    def before(self, *_: object) -> None:
        # With no momentum the module would read the count in Python. With one of 1 it leaves the
        # batch's own statistics, for `after` to average.
        if self._module.momentum is None and self._module.training:
            self._earlier = [statistic.clone() for statistic in self._statistics()]
            self._module.momentum = 1.0

    def after(self, *_: object) -> None:
        count = self._module.num_batches_tracked
        if count is None or not self._module.training:
            return
        for statistic, earlier in zip(self._statistics(), self._earlier, strict=False):
            statistic.copy_(earlier + (statistic - earlier) / count)
        self.restore()
        # This adds 0. But only what depends on the batch is repeated for each micro-batch.
        witness = self._statistics()[0][0]
        count.add_(witness < witness)

    def restore(self) -> None:
        if self._earlier:
            self._module.momentum, self._earlier = None, []


def _counts_batches(module: _BatchNorm) -> bool:
    buffers = (module.running_mean, module.running_var, module.num_batches_tracked)
    return module.track_running_stats and all(buffer is not None for buffer in buffers)


def _refuse_synchronising(module: nn.SyncBatchNorm, _: object) -> None:
    """PyTorch's own complaint would be that the trace is not on a GPU."""
    if module.training and dist.is_initialized() and dist.get_world_size(module.process_group) > 1:
        raise Error(
            f"{user_location()}: SyncBatchNorm on several ranks is not supported; "
            "BatchNorm takes each rank's own statistics"
        )


@contextmanager
def counting_batches(model: nn.Module) -> Iterator[None]:
    """While it lasts, the model's batch norms can be traced whatever their momentum."""
    with ExitStack() as undo:
        for module in model.modules():
            if isinstance(module, nn.SyncBatchNorm):
                undo.enter_context(module.register_forward_pre_hook(_refuse_synchronising))
            if isinstance(module, _BatchNorm) and _counts_batches(module):
                counter = _Counter(module)
                undo.callback(counter.restore)
                undo.enter_context(module.register_forward_pre_hook(counter.before))
                undo.enter_context(module.register_forward_hook(counter.after, prepend=True))
        yield
