import dataclasses
import random
import sys
import types

import numpy as np
import paddle
import paddle.nn.functional as F
import pytest
from paddle import nn
from paddle_models import GPT, MLP, VOCABULARY, point_batches, text_batches
from paddle_support import assert_near, assert_trains_alike, eager_step, run, twins, values_of

import stepc


def sgd(layer):
    return paddle.optimizer.SGD(0.1, layer.parameters())


def compile(layer, batch, loss_fn=None, **options):
    return stepc.paddle.compile(layer, sgd(layer), batch, loss_fn, **options)


def test_needs_no_pytorch():
    assert stepc.paddle.rank_count() == 1
    assert "torch" not in sys.modules


def test_takes_keywords_arrays_and_views_and_gives_extras():
    def loss_fn(layer, *, pair, weight):
        prediction = layer.predict(pair[0])
        return F.mse_loss(prediction, pair[1]) * weight, {"top": prediction.argmax(-1), "n": 3}

    (layer, reference), ((x, y),) = twins(MLP), point_batches(1, rows=8)
    step = compile(layer, {"pair": [x[4:], y[::2]], "weight": 2}, loss_fn)
    loss, extras = step(weight=3, pair=[x[4:], y.numpy()[::2]])
    expected, others = loss_fn(reference, pair=[x[4:], y[::2]], weight=3)
    assert_near(float(loss), float(expected), 1e-6, "the loss")
    assert extras["top"].tolist() == others["top"].tolist() and extras["n"] == 3


@dataclasses.dataclass(frozen=True)
class Points:
    x: paddle.Tensor
    y: paddle.Tensor


def test_takes_dataclasses_and_sees_tensors_in_them():
    def loss_fn(layer, points):
        return layer(points.x * (2 if isinstance(points.x, paddle.Tensor) else 1), points.y)

    assert_trains_alike(MLP, sgd, [[Points(*batch)] for batch in point_batches(2)], loss_fn)
    with pytest.raises(stepc.Error, match="'points' is a SimpleNamespace"):
        compile(MLP(), types.SimpleNamespace(), loss_fn)


def test_follows_numbers_in_attributes():
    layer, (batch,) = MLP(), point_batches(1)
    layer.scale, layer.terms = np.float32(0), [1]
    step = compile(layer, batch, lambda m, x, y: m(x, y) * 0 + float(m.scale) + m.terms[0])
    layer.scale = np.float32(2)
    assert float(step(*batch)) == 3
    layer.terms[0] = 5
    assert float(step(*batch)) == 7


def test_follows_changes_between_steps():
    layer, reference = twins(MLP)
    optimizers = sgd(layer), sgd(reference)
    step = stepc.paddle.compile(layer, optimizers[0], point_batches(1)[0])
    changes = [
        lambda layer, optimizer: optimizer.set_lr(0.3),
        lambda layer, optimizer: layer.last.bias.set_value(paddle.ones([3])),
        lambda layer, optimizer: setattr(layer.first.weight, "stop_gradient", True),
        lambda layer, optimizer: layer.last.register_forward_post_hook(lambda _, x, y: y * 2),
    ]
    for change, rows in zip(changes, (4, 4, 4, 6), strict=True):
        (batch,) = point_batches(1, rows)
        change(layer, optimizers[0])
        change(reference, optimizers[1])
        assert_near(
            float(step(*batch)), eager_step(reference, optimizers[1], batch)[0], 1e-5, "loss"
        )
    for name, expected in values_of(reference).items():
        assert_near(values_of(layer)[name], expected, 1e-5, name)


class Centred(MLP):
    def __init__(self):
        super().__init__()
        self.register_buffer("centre", paddle.zeros([5]))
        self.mixer = paddle.arange(25.0).reshape([5, 5]).T / 25

    def forward(self, x, y):
        self.centre = self.centre.detach() * 0.5 + x.mean(0)
        return super().forward((x - self.centre) @ self.mixer, y)


class Delayed(MLP):
    """A buffer's old tensor outlives an assignment to its name, but not `set_value`."""

    def __init__(self):
        super().__init__()
        for name in ("newer", "older", "total"):
            self.register_buffer(name, paddle.ones([3]))

    def forward(self, x, y):
        prediction, newer, older, total = self.predict(x), self.newer, self.older, self.total
        self.newer = self.newer * 0.5 + prediction.mean(0).detach()
        self.older = newer
        self.total.set_value(self.total + prediction.data.sum(0))
        return F.mse_loss(prediction + newer - 2 * older + 3 * self.newer, y + total)


@pytest.mark.parametrize("make", [Centred, Delayed])
def test_updates_buffers(make):
    assert_trains_alike(make, sgd, point_batches(3))


def test_traces_tensors_that_the_loss_captures():
    target = paddle.ones([3])

    def loss_fn(layer, x, y):
        penalty = sum((p**2).sum() + (2 * p[0]).abs().sum() for p in layer.parameters())
        return layer(x, y - target * 2) + 0.1 * penalty

    assert_trains_alike(MLP, sgd, point_batches(3), loss_fn)
    layer = MLP()
    doubled = layer.last.bias * 2
    with pytest.raises(stepc.Error, match="computed from a parameter outside the step"):
        compile(layer, point_batches(1)[0], lambda layer, x, y: layer(x, y + doubled))


class Decorated(MLP):
    @paddle.jit.to_static(full_graph=True)
    def predict(self, x):
        return self.last(F.relu(self.first(x)))


def test_takes_methods_that_are_already_static():
    assert_trains_alike(Decorated, sgd, point_batches(1))


def test_random_ops_follow_their_distributions_and_paddles_seed():
    def loss_fn(layer, x, y):
        ones = paddle.ones([64, 64]) + layer.last.bias[0] * 0
        dropped = F.dropout(ones, 0.25)
        return dropped.mean(), [
            *(
                dropped,
                F.dropout(ones, 0.25, mode="downscale_in_infer"),
                F.dropout(ones, 0.5, axis=0),
            ),
            *(paddle.uniform([4096], min=1, max=3), paddle.normal(1.0, 2.0, [4096])),
        ]

    (batch,) = point_batches(1)
    step = compile(MLP(), batch, loss_fn)
    paddle.seed(1)
    upscaled, plain, rows, uniform, normal = (each.numpy() for each in step(*batch)[1])
    assert np.unique(upscaled) == pytest.approx([0, 4 / 3]) and upscaled.mean() == pytest.approx(
        1, abs=0.05
    )
    assert np.unique(plain) == pytest.approx([0, 1]) and plain.mean() == pytest.approx(
        0.75, abs=0.05
    )
    assert ((upscaled > 0) != (plain > 0)).any()
    assert set(rows.sum(1)) == {0, 128}
    assert [uniform.min(), uniform.mean(), uniform.max()] == pytest.approx([1, 2, 3], abs=0.05)
    assert [normal.mean(), normal.std()] == pytest.approx([1, 2], abs=0.15)
    assert (step(*batch)[1][0].numpy() != upscaled).any()
    paddle.seed(1)
    assert (step(*batch)[1][0].numpy() == upscaled).all()


def test_eval_turns_dropout_off():
    layer, (batch,) = nn.Sequential(nn.Linear(5, 3), nn.Dropout(0.5)), point_batches(1)
    step = compile(layer, batch, lambda layer, x, y: F.mse_loss(layer(x), y))
    assert "train.dropout" in step.ir()
    layer.eval()
    expected = float(F.mse_loss(layer(batch[0]), batch[1]))
    assert_near(float(step(*batch)), expected, 1e-6, "the loss")


@pytest.mark.filterwarnings("error::stepc.StepWarning")
def test_micro_batches_add_up_a_sum():
    def loss_fn(layer, x, y):
        rows = paddle.shape(x)[0]
        return ((layer.predict(x.reshape([rows, 5])) - y + paddle.zeros([len(x), 3])) ** 2).sum()

    assert_trains_alike(MLP, sgd, point_batches(2), loss_fn, accumulate=2)


@pytest.mark.parametrize("size", [len, lambda x: paddle.shape(x)[0].astype("float32")])
def test_a_loss_that_divides_by_the_batch_size_is_averaged(size):
    def loss_fn(layer, x, y):
        return ((layer.predict(x) - y) ** 2).sum() / size(x)

    with pytest.warns(stepc.StepWarning, match=r"test_step.py:\d+: the size of the batch"):
        assert_trains_alike(MLP, sgd, point_batches(2), loss_fn, accumulate=2)


def test_a_fault_names_its_line_and_changes_nothing():
    layer, ((tokens, labels),) = GPT(), text_batches(1)
    step = stepc.paddle.compile(
        layer, paddle.optimizer.AdamW(parameters=layer.parameters()), (tokens, labels)
    )
    before = step.state_dict()
    with pytest.raises(stepc.Error, match=r"(?s)(?=.*paddle_models.py:\d+)(?=.*token)"):
        step(tokens + VOCABULARY, labels)
    assert all((step.state_dict()[name] == value).all() for name, value in before.items())


def test_state_loads_whole_or_not_at_all():
    (batch,) = point_batches(1)
    step = compile(MLP(), batch)
    saved = step.state_dict()
    first = float(step(*batch))
    with pytest.raises(stepc.Error, match=r"'last\.bias' must be tensor<3xf32>"):
        step.load_state_dict({**saved, "last.bias": paddle.zeros([2])})
    assert float(step(*batch)) != first
    step.load_state_dict(saved)
    assert float(step(*batch)) == first
    assert step.profile(*batch) is not None


class Doubled(paddle.autograd.PyLayer):
    @staticmethod
    def forward(context, x):
        return x * 1

    @staticmethod
    def backward(context, gradient):
        return gradient * 2


def masked(layer, x):
    x[x > 0] = 0
    return x


def through_view(layer, x):
    x[0][1] = 0
    return x


def counted(layer, x):
    layer.calls = 1
    return x


@pytest.mark.parametrize(
    "change, message",
    [
        (lambda _, x: x.tan() + x.sort().cosh(), r"not supported: tan, argsort, cosh"),
        (lambda _, x: x if x.sum() > 0 else -x, "cannot read a tensor's value"),
        (lambda _, x: x * x.sum().item(), "cannot read a tensor's value"),
        (lambda _, x: x.add_(x), r"add_\(\) is not in place"),
        (lambda _, x: x.zero_(), r"cannot trace Tensor\.zero_"),
        (lambda _, x: Doubled.apply(x), "the PyLayer Doubled"),
        (lambda _, x: x @ x, "tracing failed with ValueError"),
        (lambda _, x: x.round(1), "round: only decimals=0"),
        (lambda _, x: paddle.add(x, x, out=x * 0), "ignores out="),
        (lambda _, x: paddle.grad(x.sum(), x)[0], r"paddle\.grad is not supported"),
        (lambda m, _: setattr(m.last.bias, "stop_gradient", True), "only be changed between"),
        (lambda m, _: setattr(m.parameters()[0], "stop_gradient", True), "only be changed between"),
        (lambda _, x: setattr(x.detach(), "stop_gradient", False), "turned back on"),
        (lambda _, x: x.unbind()[0].__setitem__(0, 1), "view"),
        (masked, "index_put"),
        (through_view, "view"),
    ],
)
def test_refuses_with_the_users_line(change, message):
    with pytest.raises(stepc.Error, match=rf"(?s)test_step.py:\d+.*{message}"):
        compile(
            MLP(), point_batches(1)[0], lambda layer, x, y: change(layer, layer.predict(x)).sum()
        )
    assert paddle.in_dynamic_mode()


@pytest.mark.parametrize(
    "loss_fn, message",
    [
        (lambda layer, x, y: counted(layer, layer(x, y)), "sets its attribute 'calls'"),
        (lambda layer, x, y: layer(x, y) * random.random(), "draws from random"),
        (lambda layer, x, y: layer.predict(x), r"one element, not shape \[4, 3\]"),
    ],
)
def test_refuses_and_leaves_the_layer_as_it_was(loss_fn, message):
    layer = MLP()
    with pytest.raises(stepc.Error, match=message):
        compile(layer, point_batches(1)[0], loss_fn)
    assert not hasattr(layer, "calls")


@pytest.mark.parametrize("hook", [lambda g: g * 2, lambda g: g.clip(-1, 1)])
def test_refuses_a_hook_on_a_parameter(hook):
    layer = MLP()
    handle = layer.parameters()[0].register_hook(hook)
    with pytest.raises(stepc.Error, match="a hook changes the gradient of"):
        compile(layer, point_batches(1)[0])
    handle.remove()
    compile(layer, point_batches(1)[0])
    assert all(parameter.grad is None for parameter in layer.parameters())


def test_compiling_keeps_the_gradients():
    layer, batch = MLP(), point_batches(1)[0]
    layer(*batch).backward()
    before = [parameter.grad.numpy() for parameter in layer.parameters()]
    compile(layer, batch)
    for parameter, gradient in zip(layer.parameters(), before, strict=True):
        assert np.array_equal(parameter.grad.numpy(), gradient)


def train_on_a_rank():
    """The ranks start from different values, and must end where one process would."""
    paddle.seed(0)
    reference, rank = MLP(), stepc.paddle.rank()
    layer, batches = MLP(), point_batches(3)
    if rank == 0:
        layer.set_state_dict(reference.state_dict())
    shares = [[each[2 * rank : 2 * rank + 2] for each in batch] for batch in batches]
    optimizer, eager = (
        paddle.optimizer.Adam(0.1, parameters=m.parameters()) for m in (layer, reference)
    )
    step = stepc.paddle.compile(layer, optimizer, shares[0])
    for batch, share in zip(batches, shares, strict=True):
        assert_near(float(step(*share)), eager_step(reference, eager, batch)[0], 1e-5, "the loss")
    print("collectives:", step.report()["collectives"])


def test_is_data_parallel_under_mpiexec():
    assert run("mpiexec", "-n", 2, sys.executable, __file__).count("collectives:") == 2


if __name__ == "__main__":
    train_on_a_rank()
