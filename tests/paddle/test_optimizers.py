import paddle
import pytest
from paddle import nn
from paddle.optimizer import SGD, Adam, AdamW, Momentum, lr
from paddle.regularizer import L1Decay, L2Decay
from paddle_models import MLP, point_batches
from paddle_support import assert_near, assert_trains_alike, eager_step, twins, values_of

import stepc


def groups(layer, **last):
    return [{"params": layer.first.parameters()}, {"params": layer.last.parameters(), **last}]


def with_attributes(layer):
    layer.first.weight.regularizer = L1Decay(0.05)
    layer.first.bias.optimize_attr["learning_rate"] = 3.0
    layer.last.weight.regularizer = L2Decay(0.3)
    layer.last.bias.need_clip = False
    return layer.parameters()


def all_but_biases(layer):
    return {layer.first.weight.name, layer.last.weight.name}.__contains__


OPTIMIZERS = {
    "sgd": lambda m: SGD(lr.StepDecay(0.1, 2), m.parameters(), 0.1, nn.ClipGradByValue(0.1, -0.05)),
    "sgd_groups": lambda m: SGD(0.1, groups(m, weight_decay=0.2, learning_rate=0.5), L1Decay(0.01)),
    "momentum": lambda m: Momentum(0.1, 0.8, with_attributes(m), True, 0.1, nn.ClipGradByNorm(0.2)),
    "momentum_groups": lambda m: Momentum(
        0.1, 0.9, groups(m, momentum=0.5, use_nesterov=True, weight_decay=0.2), weight_decay=0.1
    ),
    "adam": lambda m: Adam(
        0.05, 0.8, 0.5, 1e-3, with_attributes(m), 0.1, nn.ClipGradByGlobalNorm(0.3), amsgrad=True
    ),
    "adam_groups": lambda m: Adam(
        0.05, parameters=groups(m, beta1=0.5, epsilon=0.1), grad_clip=nn.ClipGradByGlobalNorm(0.3)
    ),
    "adamw": lambda m: AdamW(
        lr.LinearWarmup(lr.CosineAnnealingDecay(0.05, 4), 2, 0.01, 0.05),
        parameters=m.parameters(),
        weight_decay=0.5,
        apply_decay_param_fun=all_but_biases(m),
    ),
    "adamw_groups": lambda m: AdamW(
        0.05, parameters=groups(m, weight_decay=0.7, learning_rate=0.5, beta2=0.9), name="own"
    ),
    "some_parameters": lambda m: AdamW(0.05, parameters=m.last.parameters()),
}


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_updates_as_paddle_does(name):
    assert_trains_alike(MLP, OPTIMIZERS[name], point_batches(5))


def test_parameters_without_a_gradient_do_not_decay():
    def make():
        layer = MLP()
        layer.unused, layer.detached = nn.Linear(2, 2), nn.Linear(3, 3)
        layer.first.bias.stop_gradient = True
        return layer

    def loss_fn(layer, x, y):
        return layer(x, layer.detached(y).detach())

    assert_trains_alike(
        make, lambda m: AdamW(0.05, parameters=m.parameters()), point_batches(2), loss_fn
    )


def test_eager_steps_and_checkpoints_share_the_state():
    def make():
        with paddle.utils.unique_name.guard():  # Paddle's checkpoints go by its own names.
            return MLP()

    def adam(layer):
        return Adam(0.05, parameters=layer.parameters())

    (layer, reference), batches = twins(make), point_batches(4)
    optimizer, eager = adam(layer), adam(reference)
    with paddle.utils.unique_name.guard():
        eager_step(reference, eager, batches[0])
    layer.set_state_dict(reference.state_dict())
    optimizer.set_state_dict({name: t.clone() for name, t in eager.state_dict().items()})
    with paddle.utils.unique_name.guard():
        step = stepc.paddle.compile(layer, optimizer, batches[0])

    step(*batches[1])
    eager_step(layer, optimizer, batches[2])
    step(*batches[3])
    for batch in batches[1:]:
        eager_step(reference, eager, batch)
    for name, expected in values_of(reference).items():
        assert_near(values_of(layer)[name], expected, 1e-5, name)
    for name, expected in eager.state_dict().items():
        assert_near(optimizer.state_dict()[name].numpy(), expected.numpy(), 1e-5, name)


def test_gives_the_norm_before_clipping():
    (layer, reference), (batch,) = twins(MLP), point_batches(1)
    optimizer = SGD(0.1, layer.parameters(), grad_clip=nn.ClipGradByGlobalNorm(0.01))
    step = stepc.paddle.compile(layer, optimizer, batch)
    step(*batch)
    _, gradients = eager_step(reference, SGD(0.1, reference.parameters()), batch)
    norm = sum((gradient**2).sum() for gradient in gradients.values()) ** 0.5
    assert float(step.grad_norm) == pytest.approx(norm, rel=1e-5)


class Own(SGD):
    def step(self):
        super().step()


@pytest.mark.parametrize(
    "make, message",
    [
        (lambda p: paddle.optimizer.Lamb(parameters=p), "not Lamb"),
        (lambda p: Own(parameters=p), r"test_optimizers.py:\d+: an optimizer with its own step"),
        (lambda p: Adam(parameters=p, lazy_mode=True), "lazy_mode"),
        (lambda p: Adam(parameters=p, beta1=paddle.to_tensor(0.9)), "beta1 must be a number"),
        (lambda p: Momentum(parameters=p, rescale_grad=0.5), "rescale_grad"),
        (lambda p: SGD(parameters=p + p), "twice"),
        (lambda p: SGD(parameters=MLP().parameters()), "no gradient for any"),
    ],
)
def test_refuses(make, message):
    layer = MLP()
    with pytest.raises(stepc.Error, match=message):
        stepc.paddle.compile(layer, make(layer.parameters()), point_batches(1)[0])
