"""The step leaves parameters and optimizer state as PyTorch's own optimizers do."""

import copy

import pytest
import torch
from support import (
    Classifier,
    assert_matches_eager,
    assert_same_bits,
    classifier_batch,
    eager_step,
    marked_line,
    refused,
)
from torch.optim import SGD, Adam, AdamW, lr_scheduler

import stepc


def groups(model):
    return [
        {"params": model.table.parameters(), "lr": 0.05, "weight_decay": 0.0},
        {"params": [model.hidden.weight, model.head.weight], "weight_decay": 0.3},
    ]


OPTIMIZERS = {
    "adamw": lambda m: AdamW(m.parameters(), 0.01, (0.8, 0.95), 1e-3, weight_decay=0.5),
    "adamw fused": lambda m: AdamW(m.parameters(), 0.01, fused=True),
    "adamw foreach": lambda m: AdamW(m.parameters(), 0.01, foreach=True),
    "adamw tensor lr": lambda m: AdamW(m.parameters(), torch.tensor(0.02)),
    "adamw amsgrad": lambda m: AdamW(m.parameters(), 0.01, (0.9, 0.5), amsgrad=True),
    "adamw groups": lambda m: AdamW(groups(m), 0.01),
    "adam l2 maximize": lambda m: Adam(m.parameters(), 0.01, weight_decay=0.1, maximize=True),
    "adam decoupled": lambda m: Adam(m.parameters(), weight_decay=9, decoupled_weight_decay=True),
    "sgd": lambda m: SGD(m.parameters(), 0.1, weight_decay=0.1),
    "sgd dampening": lambda m: SGD(groups(m), 0.1, momentum=0.9, dampening=0.4),
    "sgd nesterov": lambda m: SGD(m.parameters(), 0.1, 0.8, nesterov=True, maximize=True),
}


class Pair:
    """One model trained by stepc, and its copy trained eagerly."""

    def __init__(self, make_optimizer):
        self.models = [model := Classifier(), copy.deepcopy(model)]
        self.optimizers = [make_optimizer(model) for model in self.models]
        self.step = stepc.compile(model, self.optimizers[0], classifier_batch(0))
        self.eager = eager_step(self.models[1], self.optimizers[1])

    def __iter__(self):
        return zip(self.models, self.optimizers, strict=True)

    def train(self, steps=3, step=None):
        for i in range(steps):
            batch = classifier_batch(i)
            torch.testing.assert_close((step or self.step)(*batch), self.eager(*batch))
        actual, expected = ((m.state_dict(), o.state_dict()["state"]) for m, o in self)
        torch.testing.assert_close(actual, expected, rtol=1e-4, atol=2e-6)


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_follows_pytorch(name):
    pair = Pair(OPTIMIZERS[name])
    assert not pair.optimizers[0].state
    pair.train(8)


@pytest.mark.parametrize("name", ["adamw", "adamw fused", "sgd dampening"])
def test_moves_to_eager_and_back(name):
    pair = Pair(OPTIMIZERS[name])
    eager = eager_step(pair.models[0], pair.optimizers[0])
    for step in (eager, pair.step, eager, pair.step):
        pair.train(2, step)


def test_a_fused_optimizer_takes_over_a_transposed_parameter():
    def make_optimizer(model):
        model.head.weight.data = model.head.weight.data.t().contiguous().t()
        return OPTIMIZERS["adamw fused"](model)

    pair = Pair(make_optimizer)
    pair.train(2)
    pair.train(2, eager_step(pair.models[0], pair.optimizers[0]))


def test_state_made_in_inference_mode_serves_outside_it():
    pair = Pair(OPTIMIZERS["adamw"])
    for model, _ in pair:
        model.eval()  # So that it is also compiled there.
    pair.train(1, torch.inference_mode()(lambda *batch: pair.step(*batch)))
    pair.train(1, eager_step(pair.models[0], pair.optimizers[0]))


@pytest.mark.parametrize("name", ["adamw", "sgd dampening"])
def test_follows_replaced_state(name):
    pair = Pair(OPTIMIZERS[name])
    pair.train()
    saved = copy.deepcopy(pair.optimizers[1].state_dict())
    pair.train()
    for model, optimizer in pair:
        optimizer.load_state_dict(copy.deepcopy(saved))
        model.head.weight.data = model.head.weight.data * 0.5
    pair.train()
    for _, optimizer in pair:
        optimizer.state.clear()
    pair.train()


SCHEDULERS = {
    "one cycle": lambda o: lr_scheduler.OneCycleLR(o, 0.1, total_steps=12),
    "cyclic": lambda o: lr_scheduler.CyclicLR(o, 0.01, 0.1, step_size_up=3),
    "warm up from zero": lambda o: lr_scheduler.LambdaLR(o, lambda i: i / 4),
    "in sequence": lambda o: lr_scheduler.SequentialLR(
        o, [lr_scheduler.LinearLR(o), lr_scheduler.CosineAnnealingLR(o, 4)], [2]
    ),
    "on a plateau": lambda o: lr_scheduler.ReduceLROnPlateau(o, patience=1),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["adamw", "adamw tensor lr", "sgd nesterov"])
def test_a_scheduler_needs_no_other_program(name, monkeypatch):
    pair = Pair(OPTIMIZERS[name])
    monkeypatch.setattr("stepc.torch.variants.write_program", None)
    for kind, make in SCHEDULERS.items():
        schedulers = list(map(make, pair.optimizers))
        for _ in range(5):
            pair.train(1)
            for scheduler in schedulers:
                scheduler.step(*[1.0] * (kind == "on a plateau"))


def test_freezing_and_unfreezing():
    pair = Pair(OPTIMIZERS["adamw"])
    for frozen in (True, False, True):
        for model, _ in pair:
            model.hidden.requires_grad_(not frozen)
        pair.train()


def test_groups_and_options_may_change():
    pair = Pair(lambda model: SGD(groups(model), 0.1))
    pair.train()
    for model, optimizer in pair:
        optimizer.add_param_group({"params": [model.head.bias], "lr": 0.5})
        optimizer.param_groups[0]["momentum"] = 0.9
    pair.train()


def test_a_parameter_without_a_gradient_is_left_alone():
    model = Classifier()
    model.unused = torch.nn.Linear(2, 2)
    before = copy.deepcopy(model.unused.state_dict())
    assert_matches_eager(model, classifier_batch)
    assert_same_bits(model.unused.state_dict(), before)


def test_a_parameter_outside_the_model():
    def train(make_step):
        torch.manual_seed(0)
        model, scale = Classifier(), torch.tensor(2.0, requires_grad=True)
        optimizer = SGD([*model.parameters(), scale], 0.1)
        step = make_step(model, optimizer, lambda m, *batch: m(*batch) * scale**2)
        return [step(*classifier_batch(i)) for i in range(3)], scale

    compiled = train(lambda m, o, loss_fn: stepc.compile(m, o, classifier_batch(0), loss_fn))
    torch.testing.assert_close(compiled, train(eager_step))


@pytest.mark.parametrize("limit", [0.05, 100.0])
def test_clipping(limit):
    step, eager = assert_matches_eager(Classifier(), classifier_batch, clip_grad_norm=limit)
    torch.testing.assert_close(step.grad_norm, eager.grad_norm)


def test_refuses_other_optimizers():
    class Noisy(AdamW):
        pass

    def patched(parameters):
        optimizer = AdamW(parameters)
        optimizer.step = lambda: None  # here
        return optimizer

    model = Classifier()
    for make, pattern in [
        (torch.optim.RMSprop, "not RMSprop"),
        (Noisy, "not Noisy; .* subclass"),
        (patched, marked_line(patched)),
        (lambda parameters: AdamW(parameters, differentiable=True), "differentiable"),
    ]:
        optimizer = make(model.parameters())
        with refused(model, optimizer, pattern):
            stepc.compile(model, optimizer, classifier_batch(0))


def test_refuses_an_optimizer_of_another_model():
    with pytest.raises(stepc.Error, match="no gradient for any of the optimizer's parameters"):
        stepc.compile(Classifier(), AdamW(Classifier().parameters()), classifier_batch(0))


def test_refuses_a_step_hook_until_it_is_removed():
    pair = Pair(OPTIMIZERS["adamw"])
    with (
        pair.optimizers[0].register_step_post_hook(lambda *_: None),
        refused(pair.models[0], pair.optimizers[0], "step hook"),
    ):
        pair.step(*classifier_batch(0))
    pair.train()


def test_refuses_state_of_the_wrong_shape():
    pair = Pair(OPTIMIZERS["adamw"])
    pair.train(1)
    model, optimizer = pair.models[0], pair.optimizers[0]
    optimizer.state[model.head.bias]["exp_avg"] = torch.zeros(2)
    with refused(model, optimizer, r"head.bias.exp_avg.*float32\[5\], not float32\[2\]"):
        pair.step(*classifier_batch(0))
