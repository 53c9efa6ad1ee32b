"""What it means for a compiled step to match eager PyTorch, and small things to train."""

import copy
import inspect
import re
from contextlib import contextmanager
from dataclasses import dataclass

import pytest
import torch
import torch.nn.functional as F
from torch import nn

import stepc


class Classifier(nn.Module):
    def __init__(self, dropout=0.0):
        super().__init__()
        self.table = nn.Embedding(11, 8)
        self.hidden = nn.Linear(8, 8)
        self.dropout = nn.Dropout(dropout)
        self.head = nn.Linear(8, 5)

    def logits(self, tokens):
        return self.head(self.dropout(self.hidden(self.table(tokens)).tanh()))

    def forward(self, tokens, labels):
        return F.cross_entropy(self.logits(tokens), labels)


def classifier_batch(i, rows=12):
    generator = torch.Generator().manual_seed(i)
    return tuple(torch.randint(count, (rows,), generator=generator) for count in (11, 5))


def adamw(model):
    return torch.optim.AdamW(model.parameters(), lr=1e-3)


def call(function, batch):
    return function(**batch) if isinstance(batch, dict) else function(*batch)


def eager_step(model, optimizer, loss_fn=None, clip_grad_norm=None):
    def step(*args, **kwargs):
        optimizer.zero_grad()
        result = loss_fn(model, *args, **kwargs) if loss_fn else model(*args, **kwargs)
        loss = result[0] if type(result) is tuple else getattr(result, "loss", result)
        loss.backward()
        if clip_grad_norm:
            step.grad_norm = nn.utils.clip_grad_norm_(model.parameters(), clip_grad_norm)
        optimizer.step()
        return result if type(result) is tuple else loss.detach()

    return step


@dataclass
class Run:
    losses: list
    gradients: dict
    changes: dict


def record(model, optimizer, step, batches):
    """Trains with AdamW, whose first average is a known multiple of the first gradient."""
    start = {name: p.detach().clone() for name, p in model.named_parameters()}
    losses, gradients = [], {}
    for batch in batches:
        result = call(step, batch)
        losses.append((result[0] if type(result) is tuple else result).item())
        gradients = gradients or {
            name: optimizer.state[p]["exp_avg"] / (1 - optimizer.defaults["betas"][0])
            for name, p in model.named_parameters()
            if p in optimizer.state
        }
    changes = {name: p.detach() - start[name] for name, p in model.named_parameters()}
    return Run(losses, gradients, changes)


def assert_runs_match(actual, expected):
    """Each test is of the form `error <= bound`, which NaN fails."""
    assert actual.gradients.keys() == expected.gradients.keys()
    largest = max(gradient.norm() for gradient in expected.gradients.values())
    only_rounding = {n for n, g in expected.gradients.items() if 0 < g.norm() < 1e-6 * largest}
    for name, gradient in expected.gradients.items():
        scale = largest if name in only_rounding or not gradient.any() else gradient.norm()
        assert (actual.gradients[name] - gradient).norm() <= 1e-4 * scale, f"gradient of {name}"
    for i, (loss, wanted) in enumerate(zip(actual.losses, expected.losses, strict=True)):
        assert abs(loss - wanted) <= 1e-4 * abs(wanted), f"loss {i}: {loss}, not {wanted}"
    for name, change in expected.changes.items():
        if name not in only_rounding:
            assert (actual.changes[name] - change).norm() <= 1e-2 * change.norm(), f"{name} moved"


def assert_matches_eager(model, batch, loss_fn=None, steps=10, share=lambda b: b, **options):
    """Trains `model` on `share` of each batch, and a copy eagerly on all. Gives both steps."""
    batches = [batch(i) for i in range(steps)]
    reference = copy.deepcopy(model)
    optimizer = adamw(reference)
    eager = eager_step(reference, optimizer, loss_fn, options.get("clip_grad_norm"))
    expected = record(reference, optimizer, eager, batches)

    optimizer = adamw(model)
    step = stepc.compile(model, optimizer, share(batches[0]), loss_fn, **options)
    assert_runs_match(record(model, optimizer, step, map(share, batches)), expected)
    torch.testing.assert_close(dict(model.named_buffers()), dict(reference.named_buffers()))
    return step, eager


def everything(model, optimizer):
    """A copy of all that a step may change."""
    state = (model.state_dict(), optimizer.state_dict()["state"], torch.get_rng_state())
    return copy.deepcopy(state)


def assert_same_bits(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=0, atol=0)


@contextmanager
def refused(model, optimizer, pattern):
    before = everything(model, optimizer)
    with pytest.raises(stepc.Error, match=pattern) as caught:
        yield caught
    assert_same_bits(everything(model, optimizer), before)


def marked_line(code, mark="# here"):
    """A pattern for the position of the line in a function or class that ends with the mark."""
    lines, first = inspect.getsourcelines(code)
    (offset,) = (i for i, line in enumerate(lines) if line.rstrip().endswith(mark))
    return re.escape(f"{inspect.getsourcefile(code)}:{first + offset}:")
