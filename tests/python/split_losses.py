"""Losses that must not change when their batch is split, and batches that would show it."""

import torch
import torch.nn.functional as F
from support import classifier_batch

CLASS_WEIGHTS = torch.tensor([0.1, 1.0, 2.0, 0.5, 3.0])


def uneven_batch(i):
    """The early rows are mostly ignored, and the first three wholly."""
    tokens, labels = classifier_batch(i)
    labels[: 3 + i % 3] = -100
    return tokens, labels


def counted(model, tokens, labels):
    return model(tokens, labels)


def summed(model, tokens, labels):
    return F.cross_entropy(model.logits(tokens), labels, reduction="sum")


def masked(model, tokens, labels):
    mask = (labels >= 0).float()
    return (model.logits(tokens).square().sum(1) * mask).sum() / mask.sum().clamp_min(1)


def weighted(model, tokens, labels):
    return F.cross_entropy(model.logits(tokens), labels, CLASS_WEIGHTS, label_smoothing=0.1)


def divided_by_size(model, tokens, labels):
    logits = model.logits(tokens)
    divergence = F.kl_div(
        logits.log_softmax(1), torch.full_like(logits, 0.2), reduction="batchmean"
    )
    return divergence + logits.square().sum() / torch.ones(len(tokens)).sum()


def indexed_by_size(model, tokens, labels):
    rows = len(tokens)
    third_class = model.logits(tokens).t().flatten()[torch.arange(rows) + 2 * rows]
    return third_class.square().sum() / (rows + 1 - (labels < 0).sum())


def picked_by_label(model, tokens, labels):
    picked = model.logits(tokens)[torch.arange(len(tokens)), labels.clamp_min(0)]
    return (picked.square() * (labels >= 0)).sum() / (labels >= 0).sum()


def several_terms(model, tokens, labels):
    logits = model.logits(tokens)
    penalty = model.head.weight.square().sum()
    return (
        F.cross_entropy(logits, labels)
        + 0.1 * logits.abs().mean()
        + 0.01 * (logits.sum() + penalty)
    )


LOSSES = [
    counted,
    summed,
    masked,
    weighted,
    divided_by_size,
    indexed_by_size,
    picked_by_label,
    several_terms,
]
