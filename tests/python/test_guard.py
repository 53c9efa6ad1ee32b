"""Which changes between steps call for another program. Nothing is compiled here."""

import argparse
import collections
import sys
import types

import pytest
import torch
import torch.nn.functional as F
from torch import nn

from stepc.torch.batch import Batch
from stepc.torch.capture import Objective, capture
from stepc.torch.guard import Guard

X = torch.randn(2, 4, 5, generator=torch.Generator().manual_seed(0))


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv, self.after, self.adapters = nn.Conv1d(4, 4, 2), nn.Sequential(), nn.ModuleDict()
        self.options, self.skipped, self.history = {"gain": 1.0, "epoch": 0}, {5}, []

    def activate(self, x):
        return x.tanh()

    def forward(self, x):
        x = self.after(self.activate(self.conv(x))) * getattr(self, "scale", 1.0)
        for adapter in self.adapters.values():
            x = adapter(x)
        x = x * self.mask if hasattr(self, "mask") else x
        x = x if 0 in self.skipped else x.sin()
        return x * self.options["gain"] + self.options.get("shift", 0.0)


class Fields(dict):
    __getattr__ = dict.__getitem__


class Number:
    value = 1.0

    def __float__(self):
        return self.value


class World:
    """A model, and a loss that takes values from all around."""

    def __init__(self):
        class Switches:
            level = 1.0

        self.net, self.teacher, self.heads = Net(), nn.Sequential(nn.Tanh()), nn.ModuleList()
        self.weights, self.keywords = {"conv": 1.0, "other": 1.0}, argparse.Namespace(beta=1.0)
        self.table, self.fields = collections.UserDict(gain=1.0), Fields(gain=1.0, epoch=0)
        self.nested = {"loss": {"gain": 1.0, "epoch": 0}}
        self.bank, self.seen = collections.deque([torch.ones(())], maxlen=2), set()
        self.number, self.switches, self.epoch = Number(), Switches, 0

    def loss_fn(self, net, x):
        import settings_of_the_loss

        def level_of(switches):
            return switches.level

        self.seen.add(len(x))
        y = self.teacher(net(x)) * sum(self.weights.values()) * sum(self.bank)
        y = y * self.table["gain"] * self.fields.gain * self.nested["loss"]["gain"]
        y = y * float(self.number) * level_of(self.switches) * settings_of_the_loss.GAIN
        y = y + len(list(self.heads.children()))
        return F.smooth_l1_loss(y, torch.zeros_like(y), **vars(self.keywords))


def rotate(bank):
    bank.appendleft(torch.zeros(()))
    bank.pop()


MATTER = {
    "empty Sequential": lambda w: w.net.after.append(nn.ReLU()),
    "empty ModuleDict": lambda w: w.net.adapters.update({"new": nn.ReLU()}),
    "dilation": lambda w: setattr(w.net.conv, "dilation", (2,)),
    "getattr": lambda w: setattr(w.net, "scale", 3.0),
    "hasattr": lambda w: w.net.register_buffer("mask", torch.zeros(())),
    "forward": lambda w: setattr(w.net.conv, "forward", torch.cos),
    "method": lambda w: setattr(w.net, "activate", torch.relu),
    "one attribute for another": lambda w: (delattr(w.net, "history"), setattr(w.net, "scale", 3)),
    "set": lambda w: w.net.skipped.symmetric_difference_update({0, 5}),
    "new key": lambda w: w.net.options.update(shift=2.0),
    "one key for another": lambda w: w.net.options.update(shift=w.net.options.pop("epoch") + 2),
    "unnamed key": lambda w: w.weights.update(other=5.0),
    "nested key": lambda w: w.nested["loss"].update(gain=2.0),
    "vars": lambda w: setattr(w.keywords, "beta", 4.0),
    "UserDict": lambda w: w.table.update(gain=2.0),
    "field": lambda w: w.fields.update(gain=2.0),
    "deque": lambda w: w.bank.append(torch.ones(())),
    "teacher's hook": lambda w: w.teacher[0].register_forward_hook(lambda m, x, y: 5 * y),
    "outside ModuleList": lambda w: w.heads.append(nn.ReLU()),
    "operator": lambda w: setattr(w.number, "value", 2.0),
    "class": lambda w: setattr(w.switches, "level", 2.0),
    "local import": lambda w: setattr(sys.modules["settings_of_the_loss"], "GAIN", 2.0),
}
DO_NOT_MATTER = {
    "unread attributes": lambda w: (setattr(w, "epoch", 1), setattr(w.net, "best", 0.5)),
    "unread list": lambda w: w.net.history.append(1.0),
    "unread keys": lambda w: [
        d.update(epoch=1, best=0.5) for d in (w.net.options, w.fields, w.nested["loss"])
    ],
    "equal values": lambda w: setattr(w.net.conv, "dilation", tuple(map(int, "1"))),
    "new tensor in a deque": lambda w: rotate(w.bank),
    "hook that is gone": lambda w: w.teacher.register_forward_hook(print).remove(),
    "eager call": lambda w: w.loss_fn(w.net, X),
}


@pytest.fixture
def guarded(monkeypatch):
    monkeypatch.setitem(sys.modules, "settings_of_the_loss", module := types.ModuleType("settings"))
    module.GAIN, world = 1.0, World()
    objective = Objective(world.net, world.loss_fn, Batch([X], {}, ["x"]))
    watched = capture(objective, [(X.shape, X.dtype)]).watched
    guard = Guard(torch.optim.SGD(world.net.parameters()), [], watched)
    assert guard.holds() and not world.seen
    return world, guard


@pytest.mark.parametrize("name", MATTER)
def test_noticed(guarded, name):
    world, guard = guarded
    before = world.loss_fn(world.net, X)
    MATTER[name](world)
    assert world.loss_fn(world.net, X) != before
    assert not guard.holds() and guard.changed_name()


@pytest.mark.parametrize("name", DO_NOT_MATTER)
def test_passed_over(guarded, name):
    world, guard = guarded
    DO_NOT_MATTER[name](world)
    assert guard.holds(), guard.changed_name()
    MATTER["new key"](world)
    assert not guard.holds()


def test_a_method_that_is_replaced_in_its_class(guarded, monkeypatch):
    _, guard = guarded
    with monkeypatch.context() as patch:
        patch.setattr(nn.Tanh, "forward", lambda self, x: x)
        assert guard.changed_name() == "Tanh.forward" and not guard.holds()
    assert guard.holds()
