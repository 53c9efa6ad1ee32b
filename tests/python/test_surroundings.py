"""What the step's code takes from outside the model is followed, or refused at its line."""

import argparse
import copy
import dataclasses
import functools
import itertools
import random

import numpy as np
import pytest
import torch
from support import adamw, assert_same_bits, eager_step, marked_line, refused
from torch import nn

import stepc

X = torch.randn(6, 4, generator=torch.Generator().manual_seed(0))
EPOCH = 1
CALLS = 0


def warm_up():
    return min(EPOCH / 10, 1)


@dataclasses.dataclass(slots=True)
class Weights:
    penalty: float = 0.5


class Net(nn.Linear):
    gain = 1.0

    def __init__(self):
        super().__init__(4, 4)
        self.config = argparse.Namespace(temperature=2.0, steps=0)
        self.shifts = [0.0, 1.0]

    def forward(self, x):
        return super().forward(x) * self.gain / self.config.temperature + sum(self.shifts)


def test_changes_are_followed(monkeypatch):
    def penalty(y, weights):
        return y.abs().mean() * weights.penalty

    def loss_fn(model, x, weights):
        y = model(x)
        error = criterion(y, teacher(x).detach()) * factor * options["scale"]
        return error + penalty(y, weights) * warm_up() + (y * mask).mean()

    def rebind():
        nonlocal factor, mask
        factor, mask = 3, torch.randn(4)

    model, teacher, criterion = Net(), Net(), nn.HuberLoss()
    factor, mask, options, weights = 1, torch.ones(4), {"scale": 1}, Weights()
    loss_fn = functools.partial(loss_fn, weights=weights)
    step = stepc.compile(model, adamw(model), (X,), loss_fn)
    with pytest.warns(stepc.StepWarning, match="8 times, this time for a new value of '.*penalty'"):
        for change in (
            lambda: monkeypatch.setitem(globals(), "EPOCH", 5),
            rebind,
            lambda: options.update(scale=2),
            lambda: setattr(model.config, "temperature", 0.5),
            lambda: monkeypatch.setattr(Net, "gain", 3.0),
            lambda: model.shifts.append(2.0),
            lambda: setattr(weights, "penalty", 4.0),
            lambda: setattr(criterion, "delta", 0.1),
            lambda: setattr(teacher, "bias", nn.Parameter(torch.full((4,), 9.0))),
        ):
            change()
            torch.testing.assert_close(loss_fn(model, X), step(X))


def test_a_new_tensor_or_an_unread_value_needs_no_other_program(monkeypatch):
    class Trainer:
        def loss_fn(self, model, x):
            return model(x).square().mean() * self.weight * self.options["scale"]

    model, trainer = Net(), Trainer()
    trainer.weight, trainer.options, trainer.mean = torch.tensor(1.0), {"scale": 2, "epoch": 0}, 0
    step = stepc.compile(model, adamw(model), (X,), trainer.loss_fn)
    monkeypatch.setattr("stepc.torch.variants.write_program", None)
    for i in range(3):
        trainer.weight = torch.tensor(i + 2.0)
        trainer.mean = trainer.options["epoch"] = model.config.steps = i
        torch.testing.assert_close(trainer.loss_fn(model, X), step(X))


def test_a_criterion_outside_the_model_keeps_its_state():
    class Centred(nn.Module):
        def __init__(self):
            super().__init__()
            self.register_buffer("centre", torch.zeros(4))
            self.total = torch.zeros(())

        def forward(self, y):
            self.centre = 0.5 * self.centre + 0.5 * y.detach().mean(0)
            self.total += y.detach().sum()
            return (y - self.centre).square().mean()

    def train(make_step, model):
        criterion = Centred()
        step = make_step(model, adamw(model), lambda model, x: criterion(model(x)))
        return [step(X) for _ in range(3)], criterion.centre, criterion.total

    model = Net()
    expected = train(eager_step, copy.deepcopy(model))
    actual = train(lambda model, o, loss_fn: stepc.compile(model, o, (X,), loss_fn), model)
    torch.testing.assert_close(actual, expected)


def test_a_cache_is_left_without_fake_tensors():
    @functools.cache
    def table(size):
        return torch.arange(size) * EPOCH

    def loss_fn(model, x):
        return (model(x) * table(4)).sum()

    model = Net()
    step = stepc.compile(model, adamw(model), (X,), loss_fn)
    torch.testing.assert_close(loss_fn(model, X), step(X))


def global_counter(net, x):
    """'CALLS' carries a value"""
    global CALLS
    CALLS += 1  # here
    return net(x).sum() * (CALLS > 100)


def counter_in_a_field(net, x):
    """'model.config.steps' carries a value"""
    net.config.steps += 1  # here
    return net(x).sum() * (net.config.steps > 100)


def private_random(net, x, generator=random.Random(0)):  # noqa: B008
    """random number"""
    return net(x).sum() * generator.random()  # here


def private_numpy_random(net, x, generator=np.random.default_rng(0)):  # noqa: B008
    """random number"""
    return net(x).sum() * generator.beta(1, 1)  # here


def iterator(net, x, numbers=itertools.count()):  # noqa: B008
    """differs from call to call"""
    return net(x).sum() * torch.tensor(next(numbers))  # here


def one_of_two_names(net, x):
    """'hidden' is given a new value, but is one tensor with 'cell'"""
    net.hidden = net.hidden + net.cell + 1  # here
    return (net(x) * net.hidden).sum()


@pytest.mark.parametrize(
    "loss_fn",
    [
        global_counter,
        counter_in_a_field,
        private_random,
        private_numpy_random,
        iterator,
        one_of_two_names,
    ],
)
def test_refused(loss_fn):
    net = Net()
    net.hidden = net.cell = torch.zeros(4)
    optimizer = adamw(net)
    with refused(net, optimizer, f"{marked_line(loss_fn)}.*{loss_fn.__doc__}"):
        stepc.compile(net, optimizer, (X,), loss_fn)
    assert (CALLS, net.config.steps) == (0, 0)
    assert_same_bits(net.hidden, torch.zeros(4))


def test_a_log_that_the_step_will_not_keep_is_a_warning(monkeypatch):
    def loss_fn(model, x):
        nonlocal calls
        calls += 1
        losses.append(loss := model(x).sum())
        return loss

    model, losses, calls = Net(), [], 0
    with pytest.warns(stepc.StepWarning, match="does not set losses.0, calls"):
        step = stepc.compile(model, adamw(model), (X,), loss_fn)
    assert (losses, calls) == ([], 0)
    monkeypatch.setattr("stepc.torch.variants.write_program", None)
    torch.testing.assert_close(loss_fn(model, X), step(X))
