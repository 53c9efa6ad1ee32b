"""Micro-batches give the loss and the gradient of the whole batch."""

import pytest
import torch
import torch.nn.functional as F
from split_losses import LOSSES, uneven_batch
from support import Classifier, adamw, assert_matches_eager, classifier_batch

import models
import stepc


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("loss_fn", LOSSES)
@pytest.mark.parametrize("accumulate", [4, 12])
def test_matches_the_whole_batch(loss_fn, accumulate):
    assert_matches_eager(Classifier(), uneven_batch, loss_fn, accumulate=accumulate)


def test_gpt_with_clipping():
    step, eager = assert_matches_eager(*models.build("gpt-tiny"), accumulate=2, clip_grad_norm=0.5)
    torch.testing.assert_close(step.grad_norm, eager.grad_norm, rtol=1e-3, atol=0)


def test_extras_are_those_of_the_whole_batch():
    def loss_fn(model, tokens, labels):
        logits = model.logits(tokens)
        correct = logits.argmax(1) == labels
        return model(tokens, labels), (logits, correct.sum(), correct.float().mean())

    model, batch = Classifier(), uneven_batch(0)
    expected = loss_fn(model, *batch)
    step = stepc.compile(model, adamw(model), batch, loss_fn, accumulate=3)
    torch.testing.assert_close(step(*batch), expected)


def mean_of_halves(loss_fn):
    def halved(model, *batch):
        halves = zip(*(tensor.chunk(2) for tensor in batch), strict=True)
        return sum(loss_fn(model, *half) for half in halves) / 2

    return halved


def test_average_is_the_mean_of_means():
    model, batch = Classifier(), uneven_batch(0)
    expected = mean_of_halves(Classifier.forward)(model, *batch)
    step = stepc.compile(model, adamw(model), batch, accumulate=2, combine="average")
    torch.testing.assert_close(step(*batch), expected)


def test_a_loss_that_cannot_be_split_is_averaged_with_a_warning():
    def loss_fn(model, tokens, labels):
        return (model.logits(tokens).square().sum() / len(tokens)).sqrt()

    model, batch = Classifier(), classifier_batch(0)
    expected = mean_of_halves(loss_fn)(model, *batch)
    with pytest.warns(stepc.StepWarning, match="averaged"):
        step = stepc.compile(model, adamw(model), batch, loss_fn, accumulate=2)
    torch.testing.assert_close(step(*batch), expected)


def zero_first_row(x):
    x = x.clone()
    x[0] = 0
    return x


MIXED = {
    "halves": lambda x, y: torch.sub(*x.repeat(2, 1).chunk(2)).square().mean(),
    "contrastive": lambda x, y: F.cross_entropy(x @ x.t(), torch.arange(len(x))),
    "distances": lambda x, y: (x[None] - x[:, None]).square().mean(),
    "by class": lambda x, y: torch.zeros(5, 5).index_add(0, y, x).square().mean(),
    "class counts": lambda x, y: F.cross_entropy(
        x, y, 1 / torch.ones(5).scatter_add(0, y, torch.ones(len(y)))
    ),
    "weighted by place": lambda x, y: (x.sum(1) * torch.arange(len(x))).mean(),
    "labels by place": lambda x, y: (
        x.sum(1) * torch.tensor([float(i) for i in range(len(x))])
    ).sum(),
    "joined labels": lambda x, y: (
        x.sum(1).mul(torch.cat([torch.ones(len(x) - 1), torch.zeros(1)])).sum()
    ),
    "reversed": lambda x, y: (x * x[torch.arange(len(x) - 1, -1, -1)]).sum(),
    "rolled": lambda x, y: (x - x.roll(1, 0)).square().mean(),
    "first row": lambda x, y: x[0].sum(),
    "written row": lambda x, y: zero_first_row(x).sum(),
    "another's row": lambda x, y: x[y % len(x)].sum(),
    "extra rows": lambda x, y: torch.cat([x, torch.ones(1, 5)]).mean(),
}


@pytest.mark.parametrize("accumulate", [2, 12])
@pytest.mark.parametrize("name", MIXED)
def test_a_loss_that_mixes_samples_is_a_warning(name, accumulate):
    def loss_fn(model, tokens, labels):
        return MIXED[name](model.logits(tokens), labels)

    model = Classifier()
    with pytest.warns(stepc.StepWarning, match="averaged"):
        stepc.compile(model, adamw(model), classifier_batch(0), loss_fn, accumulate=accumulate)


@pytest.mark.filterwarnings("error")
def test_attention_with_one_row_in_each_micro_batch():
    def batch(i):
        return (torch.randn(4, 5, 8, generator=torch.Generator().manual_seed(i)),)

    model = torch.nn.MultiheadAttention(8, 2, batch_first=True, bias=False)
    assert_matches_eager(model, batch, lambda m, x: m(x, x, x)[0].square().sum(), accumulate=4)


def test_a_sum_is_scaled_only_on_its_way_to_the_loss():
    def loss_fn(model, tokens, labels):
        total = 2 * model.logits(tokens).sum()
        model.seen += total.detach()
        return total + total

    model, batch = Classifier(), classifier_batch(0)
    model.register_buffer("seen", torch.zeros(()))
    loss = stepc.compile(model, adamw(model), batch, loss_fn, accumulate=3)(*batch)
    torch.testing.assert_close(2 * model.seen, loss)


def test_a_model_with_a_fixed_batch_size_is_a_warning():
    model, batch = Classifier(), classifier_batch(0)
    with pytest.warns(stepc.StepWarning, match="on the whole batch the model fails"):
        stepc.compile(model, adamw(model), batch, lambda m, t, y: m(t.view(6), y), accumulate=2)


def test_each_micro_batch_has_its_own_dropout_mask():
    def loss_fn(model, tokens):
        logits = model.logits(tokens)
        return logits.mean(), logits

    model, tokens = Classifier(dropout=0.5), torch.zeros(8, dtype=torch.int64)
    _, logits = stepc.compile(model, adamw(model), (tokens,), loss_fn, accumulate=2)(tokens)
    assert not torch.equal(*logits.chunk(2))
