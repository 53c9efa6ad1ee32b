"""Every loss of `torch.nn` that compiles gives the whole batch's gradient when it is split."""

import functools

import pytest
import torch
from support import assert_matches_eager
from torch import nn

WEIGHT = torch.tensor([0.5, 1.0, 2.0, 0.25])


def batch(i):
    labels = torch.randint(4, (6,))
    return torch.randn(6, 4), torch.randn(6, 4), labels, labels.where(torch.arange(6) % 5 > 1, -100)


def terms(reduction, y, target, labels, some_labels):
    def loss(kind, **options):
        return kind(reduction=reduction, **options)

    signs, chances, logs = target.sign(), target.softmax(1), y.log_softmax(1)
    lists = torch.stack([labels, some_labels.clamp(min=-1), labels * 0 - 1, labels], 1)
    return [
        *(loss(kind)(y, target) for kind in (nn.L1Loss, nn.MSELoss, nn.SmoothL1Loss, nn.HuberLoss)),
        *(loss(kind)(y, signs) for kind in (nn.SoftMarginLoss, nn.HingeEmbeddingLoss)),
        loss(nn.CrossEntropyLoss, weight=WEIGHT, label_smoothing=0.1)(y, some_labels),
        loss(nn.CrossEntropyLoss, weight=WEIGHT, label_smoothing=0.1)(y, chances),
        loss(nn.NLLLoss, weight=WEIGHT)(logs, some_labels),
        nn.KLDivLoss(reduction=reduction.replace("mean", "batchmean"))(logs, chances),
        loss(nn.BCELoss, weight=WEIGHT)(y.sigmoid(), chances),
        loss(nn.BCEWithLogitsLoss, pos_weight=WEIGHT)(y, chances),
        loss(nn.PoissonNLLLoss, full=True)(y, target.abs()),
        loss(nn.GaussianNLLLoss)(y, target, y.exp()),
        loss(nn.MultiMarginLoss, p=2, weight=WEIGHT)(y, labels),
        loss(nn.MultiLabelMarginLoss)(y, lists),
        loss(nn.MultiLabelSoftMarginLoss, weight=WEIGHT)(y, chances),
        loss(nn.MarginRankingLoss, margin=0.5)(y, chances, signs),
        loss(nn.CosineEmbeddingLoss)(y, target, signs[:, 0]),
        loss(nn.TripletMarginLoss, swap=True)(y, target, chances),
        loss(nn.TripletMarginWithDistanceLoss)(y, target, chances),
    ]


def total(reduction, model, x, *targets):
    return sum(term.sum() for term in terms(reduction, model(x), *targets))


@pytest.mark.filterwarnings("error::stepc.StepWarning")
@pytest.mark.parametrize(("reduction", "accumulate"), [("mean", 3), ("sum", 2), ("none", 6)])
def test_losses(reduction, accumulate):
    loss_fn = functools.partial(total, reduction)
    assert_matches_eager(nn.Linear(4, 4), batch, loss_fn, steps=3, accumulate=accumulate)
