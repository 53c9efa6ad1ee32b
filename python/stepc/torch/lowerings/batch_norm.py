"""Batch norm and instance norm, with their running statistics."""

import math
from collections.abc import Sequence

from stepc.ir import Value, ops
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
