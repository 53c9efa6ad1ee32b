"""`step.check`, and what `step.report` says of the cache."""

import copy
import os

import pytest
import torch
import torch.nn.functional as F
from support import (
    Classifier,
    adamw,
    assert_same_bits,
    classifier_batch,
    everything,
    marked_line,
    refused,
)
from torch import nn

import stepc
from stepc import checking
from stepc.torch import step_check


def verdicts_of(step, *batch):
    return dict(step.check(*batch).verdicts)


def test_a_sound_step_passes_and_trains_as_if_it_had_not_been_checked():
    model = Classifier(dropout=0.5)
    twin = copy.deepcopy(model)
    ends = []
    for each in (model, twin):
        torch.manual_seed(1)
        optimizer = adamw(each)
        step = stepc.compile(each, optimizer, classifier_batch(0), clip_grad_norm=0.1, accumulate=2)
        for i in range(2):
            if each is model:
                before = everything(model, optimizer)
                verdicts = verdicts_of(step, *classifier_batch(i))
                assert_same_bits(everything(model, optimizer), before)
            step(*classifier_batch(i))
        ends.append(everything(each, optimizer))
    assert_same_bits(*ends)
    assert verdicts["fuse-kernels"] == "keeps the result"
    assert verdicts["eager PyTorch"] == "matches the generated code, without dropout"


def test_gradients_and_a_pending_backward_pass_survive():
    model, batch = Classifier(), classifier_batch(0)
    step = stepc.compile(model, torch.optim.SGD(model.parameters(), 0.1, 0.9, 0.5), batch)
    loss = model(*batch)
    loss.backward(retain_graph=True)
    gradient, first = model.head.weight.grad, model.head.weight.grad.clone()
    assert "matches" in repr(step.check(batch))
    loss.backward()
    assert model.head.weight.grad is gradient
    torch.testing.assert_close(gradient, 2 * first)


@pytest.mark.parametrize("amp", [None, "bf16"])
def test_a_gradient_that_is_only_rounding_raises_no_alarm(amp):
    """Adam magnifies that of the keys' bias, and here it is a tensor of its own."""

    class Attention(nn.Module):
        def __init__(self):
            super().__init__()
            self.query, self.key = nn.Linear(8, 8), nn.Linear(8, 8)
            self.register_buffer("mask", torch.full((4, 4), -torch.inf).triu(1))

        def forward(self, x):
            scores = self.query(x) @ self.key(x).mT + self.mask
            return (scores.softmax(-1) @ x).square().mean(), {"scores": scores}

    model, batch = Attention(), {"x": torch.randn(2, 4, 8)}
    step = stepc.compile(model, adamw(model), batch, amp=amp)
    assert verdicts_of(step, batch)["eager PyTorch"].startswith("matches")


def test_a_buffer_that_is_carried_is_compared_on_one_micro_batch():
    class Tracker(nn.Linear):
        def forward(self, x):
            self.average = 0.9 * self.average + 0.1 * x.mean()
            return (super().forward(x) - self.average).square().mean()

    model, x = Tracker(3, 2), torch.randn(4, 3)
    model.register_buffer("average", average := torch.zeros(()))
    step = stepc.compile(model, adamw(model), (x,), accumulate=2, combine="average")
    assert verdicts_of(step, x)["eager PyTorch"].endswith("on the first micro-batch")
    assert model.average is average and average == 0


def test_a_share_without_labels_is_no_overflow():
    model, (tokens, labels) = Classifier(), classifier_batch(0)
    labels[:6] = -100
    step = stepc.compile(model, adamw(model), (tokens, labels), accumulate=2)
    with pytest.warns(stepc.StepWarning, match="are not checked"):
        assert verdicts_of(step, tokens, labels)["plan-memory"] == "keeps the result"


def test_the_op_that_overflows_is_named_with_its_line():
    def loss_fn(model, x):
        hidden = model(x)
        square = hidden @ hidden.T  # here
        return square.mean()

    model, x = nn.Linear(4, 4), torch.randn(2, 4)
    optimizer = adamw(model)
    step = stepc.compile(model, optimizer, (x,), loss_fn, amp=stepc.AMP("fp16", init_scale=1))
    step.check(x)
    cause = r"\d+: after amp-insert-casts, train.matmul overflows to inf in f16"
    with refused(model, optimizer, marked_line(loss_fn) + cause):
        step.check(1000 * x)
    with refused(model, optimizer, "the input 'x' holds nan"):
        step.check(x * torch.nan)


def test_a_label_out_of_range_is_refused():
    model, (tokens, labels) = Classifier(), classifier_batch(0)
    optimizer = adamw(model)
    step = stepc.compile(model, optimizer, (tokens, labels))
    with refused(model, optimizer, "the step fails on this batch: .*7"):
        step.check(tokens, torch.full_like(labels, 7))


def test_a_gradient_that_is_off_by_a_fifth_of_a_percent_differs_from_eager():
    def loss_fn(model, tokens, labels):
        logits = model.logits(tokens)
        if type(logits) is torch.Tensor:  # It is a fake one while the step is captured.
            logits = logits + 0.002 * (logits - logits.detach())
        return F.cross_entropy(logits, labels)

    model, batch = Classifier(), classifier_batch(0)
    optimizer = adamw(model)
    step = stepc.compile(model, optimizer, batch, loss_fn)
    with refused(model, optimizer, r"differs from eager PyTorch in the state '.*exp_avg'"):
        step.check(batch)


def test_a_stale_program_is_found(monkeypatch):
    def loss_fn(model, x):
        return model(x).square().mean() * float(os.environ.get("GAIN_OF_THE_LOSS", 1))

    model, x = nn.Linear(4, 4), torch.randn(2, 4)
    optimizer = adamw(model)
    step = stepc.compile(model, optimizer, x, loss_fn)
    monkeypatch.setenv("GAIN_OF_THE_LOSS", "2")
    with refused(model, optimizer, "runs another program than its code gives now"):
        step.check(x)


@pytest.mark.parametrize("kind", [nn.LSTM, nn.GRU, nn.RNN])
def test_dropout_between_recurrent_layers_is_turned_off(kind):
    model, x = kind(3, 2, num_layers=2, dropout=0.5), torch.randn(2, 2, 3)
    step = stepc.compile(model, adamw(model), x, lambda m, x: m(x)[0].square().mean())
    assert verdicts_of(step, x)["eager PyTorch"] == "matches the generated code, without dropout"


@pytest.mark.parametrize("kind", [nn.LSTM, nn.GRU])
def test_dropout_between_recurrent_layers_is_in_the_step(kind):
    """At a probability of 1, eager's numbers are not random."""

    def loss_fn(model, x):
        y, final = model(x)
        return y.square().mean(), final

    model = kind(3, 2, num_layers=2, dropout=1.0, bidirectional=True, batch_first=True)
    x = torch.randn(3, 2, 3)
    step = stepc.compile(model, adamw(model), x, loss_fn)
    torch.testing.assert_close(loss_fn(model, x), step(x))


def test_a_micro_batch_without_labels_is_not_the_one_compared():
    model, (tokens, labels) = Classifier(), classifier_batch(0)
    model.dropout, labels[:6] = nn.BatchNorm1d(8), -100
    step = stepc.compile(model, adamw(model), (tokens, labels), accumulate=2)
    assert verdicts_of(step, tokens, labels)["eager PyTorch"].endswith("on micro-batch 1")


def test_an_interrupted_check_leaves_the_state(monkeypatch):
    def train_and_stop(*arguments):
        train(*arguments)
        raise KeyboardInterrupt

    train = step_check.eager.train
    monkeypatch.setattr(step_check.eager, "train", train_and_stop)
    model, batch = Classifier(), classifier_batch(0)
    optimizer = adamw(model)
    step = stepc.compile(model, optimizer, batch)
    before = everything(model, optimizer)
    with pytest.raises(KeyboardInterrupt):
        step.check(batch)
    assert_same_bits(everything(model, optimizer), before)


def test_what_cannot_be_checked_is_said(monkeypatch):
    monkeypatch.setattr(checking, "_MOST_INTERPRETED_BYTES", 0)
    model, x = nn.Linear(4, 4), torch.randn(2, 4)
    step = stepc.compile(model, adamw(model), x, lambda m, x: m(x + torch.rand_like(x)).mean())
    with pytest.warns(stepc.StepWarning, match="leaves out") as said:
        verdicts = verdicts_of(step, x)
    assert len(said) == 2
    assert verdicts["the passes"].startswith("left out: the step needs")
    assert verdicts["eager PyTorch"].startswith("left out: the step draws random numbers")


def test_the_report_says_why_the_cache_missed(empty_cache):
    def reason(rows):
        model = Classifier()
        step = stepc.compile(model, adamw(model), classifier_batch(0, rows))
        return step.report()["cache_miss_reason"]

    assert reason(12) == "the cache was empty"
    assert reason(12) is None
    assert "inputs were tokens i64[12], labels i64[12] and are tokens i64[5]" in reason(5)
