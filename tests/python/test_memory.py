"""The passes that save memory, on models that are large enough for them."""

import pytest
import torch
import torch.nn.functional as F
from support import adamw, assert_matches_eager, assert_same_bits, everything
from torch import nn

import models
import stepc

PASSES = ["compact-scatters", "recompute-values", "order-for-memory", "overwrite-inputs"]
VOCABULARY = 25013


class Gated(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = nn.RMSNorm(16)
        self.gate, self.up, self.down = (
            nn.Linear(16, 1030),
            nn.Linear(16, 1030),
            nn.Linear(1030, 16),
        )

    def forward(self, x):
        y = self.norm(x)
        return x + self.down(F.silu(self.gate(y)) * self.up(y))


class Untied(nn.Module):
    """Its rows of logits are too long for a kernel's scratch, and no size is round."""

    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.layers = nn.Sequential(
            nn.Embedding(VOCABULARY, 16), Gated(), Gated(), nn.Linear(16, VOCABULARY)
        )

    def forward(self, tokens, labels):
        return F.cross_entropy(self.layers(tokens), labels, ignore_index=7)


def batch(i):
    """Tokens repeat, and some labels are ignored."""
    tokens = torch.randint(40, (70,), generator=torch.Generator().manual_seed(i))
    return tokens * 641, torch.where(tokens < 5, 7, VOCABULARY - tokens)


@pytest.mark.parametrize("options", [{}, {"clip_grad_norm": 0.5}])
def test_matches_eager(options):
    assert_matches_eager(Untied(), batch, steps=3, **options)


def test_saving_memory_changes_no_bit():
    runs = []
    for disable in ([], PASSES):
        model = Untied()
        optimizer = adamw(model)
        step = stepc.compile(model, optimizer, batch(0), disable=disable)
        for i in range(2):
            step(*batch(i))
        runs.append((everything(model, optimizer), step))
    (saving, step), (plain, before) = runs
    assert_same_bits(saving, plain)
    assert step.report()["memory"]["arena"] < 0.7 * before.report()["memory"]["arena"]
    assert step.ir(after="compact-scatters") != step.ir(after="split-concats")
    assert step.ir(after="recompute-values") != step.ir(after="compact-scatters")


def test_a_transformer_keeps_ten_activations_a_layer_and_its_logits_once():
    shape = models.SHAPES["gpt-small"]
    model, batches = models.build("gpt-small")
    arena = stepc.compile(model, adamw(model), batches(0)).report()["memory"]["arena"]
    per_token = (10 * shape.layers + 4) * shape.width + shape.vocab
    assert arena <= 4 * (shape.batch * shape.seq * per_token + shape.vocab * shape.width)
