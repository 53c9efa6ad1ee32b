"""Losses. Each ends in a plain sum or mean, from which the compiler learns how to split it."""

from stepc.ir import Element, Value, ops
from stepc.torch.lowerings.activations import log_sigmoid
from stepc.torch.lowerings.indexing import take
from stepc.torch.lowerings.registry import Op, as_vector, lowers

_NONE, _MEAN, _SUM = range(3)


def _reduce(losses: Value, reduction: int) -> Value:
    if reduction == _NONE:
        return losses
    return ops.reduce("mean" if reduction == _MEAN else "sum", losses)


def _classes_last(x: Value) -> Value:
    return ops.transpose(x, [0, *range(2, x.rank), 1]) if x.rank > 2 else x


class _Labels:
    """Class indices, some of which may be ignored, and the classes' optional weights."""

    def __init__(self, op: Op, labels: Value, scores: Value, ignored: int, weight: Value | None):
        self._op = op
        self.values = ops.reshape(ops.cast(labels, Element.I64), scores.shape[:-1])
        self.counted = self.values.compare("ne", ignored)
        self._weights = None
        if weight is not None:
            self._weights = ops.select(self.counted, take(op.promote(weight), self.in_range()), 0)

    def in_range(self) -> Value:
        return ops.select(self.counted, self.values, 0)

    def weigh(self, losses: Value) -> Value:
        return losses if self._weights is None else losses * self._weights

    def reduce(self, losses: Value, reduction: int) -> Value:
        if reduction != _MEAN:
            return _reduce(losses, reduction)
        weights = self._weights or ops.cast(self.counted, Element.I64)
        return ops.reduce("sum", losses) / self._op.promote(ops.reduce("sum", weights))


def _weighted_surprise(op: Op, logits: Value, weight: Value | None) -> Value:
    surprise = -ops.along("log_softmax", op.promote(logits), logits.rank - 1)
    return surprise if weight is None else surprise * op.promote(weight)


@lowers("cross_entropy_loss")
def cross_entropy(
    op: Op,
    logits: Value,
    target: Value,
    weight: Value | None,
    reduction: int,
    ignored: int,
    smoothing: float,
) -> Value:
    logits = _classes_last(logits)
    classes, last = logits.shape[-1], [logits.rank - 1]
    if target.element.is_float:
        target = op.promote(_classes_last(target))
        target = target * (1 - smoothing) + smoothing / classes if smoothing else target
        losses = ops.reduce("sum", _weighted_surprise(op, logits, weight) * target, last)
        return _reduce(losses, reduction)

    labels = _Labels(op, target, logits, ignored, weight)
    losses = labels.weigh(op.promote(ops.cross_entropy(logits, labels.values, ignored)))
    if smoothing:
        uniform = ops.reduce("sum", _weighted_surprise(op, logits, weight), last)
        uniform = ops.select(labels.counted, uniform, 0)
        losses = losses * (1 - smoothing) + uniform * (smoothing / classes)
    return labels.reduce(losses, reduction)


@lowers("nll_loss_nd")
def nll(
    op: Op, scores: Value, target: Value, weight: Value | None, reduction: int, ignored: int
) -> Value:
    scores = _classes_last(op.promote(scores))
    labels = _Labels(op, target, scores, ignored, weight)
    column = ops.reshape(labels.in_range(), (*scores.shape[:-1], 1))
    chosen = ops.reshape(ops.gather(scores, column, scores.rank - 1), scores.shape[:-1])
    return labels.reduce(labels.weigh(ops.select(labels.counted, -chosen, 0)), reduction)


@lowers("mse_loss")
def mse(op: Op, x: Value, target: Value, reduction: int) -> Value:
    error = op.promote(x) - op.promote(target)
    return _reduce(error * error, reduction)


def _huber(op: Op, x: Value, target: Value, delta: float) -> Value:
    error = (op.promote(x) - op.promote(target)).apply("abs")
    return ops.select(error < delta, error * error * 0.5, (error - delta / 2) * delta)


@lowers("huber_loss")
def huber(op: Op, x: Value, target: Value, reduction: int, delta: float) -> Value:
    return _reduce(_huber(op, x, target, delta), reduction)


@lowers("smooth_l1_loss")
def smooth_l1(op: Op, x: Value, target: Value, reduction: int, beta: float) -> Value:
    """`torch.nn.functional` turns a `beta` of 0 into `l1_loss`."""
    return _reduce(_huber(op, x, target, beta) / beta, reduction)


@lowers("soft_margin_loss")
def soft_margin(op: Op, x: Value, target: Value, reduction: int) -> Value:
    return _reduce(-log_sigmoid(op, op.promote(x) * op.promote(target)), reduction)


@lowers("multi_margin_loss")
def multi_margin(
    op: Op, x: Value, target: Value, power: int, margin: float, weight: Value | None, reduction: int
) -> Value:
    x = op.promote(as_vector(x))
    last, column = x.rank - 1, ops.reshape(target, (*x.shape[:-1], 1))
    shortfall = (x - ops.gather(x, column, last) + margin).apply("relu")
    shortfall = shortfall * shortfall if power == 2 else shortfall
    if weight is not None:
        shortfall = shortfall * take(op.promote(weight), column)
    is_label = column.compare("eq", ops.iota(op.builder, x.shape[-1:]))
    losses = ops.reduce("mean", ops.select(is_label, 0, shortfall), [last])
    return ops.reshape(_reduce(losses, reduction), op.shape)


@lowers("multilabel_margin_loss")
def multilabel_margin(op: Op, x: Value, target: Value, reduction: int) -> Value:
    """A row of `target` lists classes up to its first negative number."""
    x, target = op.promote(as_vector(x)), as_vector(target)
    last, columns, rows = x.rank - 1, (*x.shape, 1), (*x.shape[:-1], 1, x.shape[-1])
    is_listed = ops.along("cumsum", ops.cast(target < 0, Element.I64), last).compare("eq", 0)
    listed = ops.reshape(ops.gather(x, ops.select(is_listed, target, 0), last), columns)
    is_listed = ops.reshape(is_listed, columns)
    names = ops.reshape(target, columns).compare("eq", ops.iota(op.builder, x.shape[-1:]))
    is_other = ~ops.reduce("max", names & is_listed, [last], keep=True)
    shortfall = (ops.reshape(x, rows) - listed + 1).apply("relu")
    losses = ops.reduce("sum", ops.select(is_listed & is_other, shortfall, 0), [last, last + 1])
    return _reduce(losses / x.shape[-1], reduction)


@lowers("binary_cross_entropy")
def binary_cross_entropy(
    op: Op, x: Value, target: Value, weight: Value | None, reduction: int
) -> Value:
    """PyTorch bounds the logarithms and, separately, the gradient's denominator."""
    x, target = op.promote(x), op.promote(target)
    fixed = ops.stop_gradient(x)
    log_yes, log_no = fixed.apply("log"), (-fixed).apply("log1p")
    losses = (target - 1) * log_no.apply("max", -100) - target * log_yes.apply("max", -100)
    slope = (fixed - ops.stop_gradient(target)) / ((1 - fixed) * fixed).apply("max", 1e-12)
    losses = losses + (x - fixed) * slope
    return _reduce(losses if weight is None else losses * op.promote(weight), reduction)


@lowers("binary_cross_entropy_with_logits")
def binary_cross_entropy_with_logits(
    op: Op,
    x: Value,
    target: Value,
    weight: Value | None,
    positive_weight: Value | None,
    reduction: int,
) -> Value:
    x, target = op.promote(x), op.promote(target)
    log_yes = log_sigmoid(op, x)
    if positive_weight is not None:
        log_yes = log_yes * ((op.promote(positive_weight) - 1) * target + 1)
    losses = (1 - target) * x - log_yes
    return _reduce(losses if weight is None else losses * op.promote(weight), reduction)
