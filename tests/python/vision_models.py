"""Small convolutional networks, and a reference that splits a batch as stepc does."""

import copy

import torch
import torch.nn.functional as F
from mesh_support import parameters_of, record_gathered
from support import adamw, assert_runs_match, record
from torch import nn

import stepc


class Stack(nn.Sequential):
    def forward(self, images, labels):
        return F.cross_entropy(super().forward(images).flatten(1), labels)


def normed(**options):
    """Its activation has no kink, so rounding cannot send two runs different ways."""
    first = nn.Conv2d(3, 4, 3, 2, 1, bias=False), nn.BatchNorm2d(4, **options), nn.SiLU()
    second = nn.Flatten(), nn.Linear(64, 6, bias=False), nn.BatchNorm1d(6, **options), nn.Tanh()
    return Stack(*first, *second, nn.Linear(6, 5))


def images(i, rows=16, size=8):
    generator = torch.Generator().manual_seed(i)
    pixels = torch.randn(rows, 3, size, size, generator=generator)
    labels = torch.randint(5, (rows,), generator=generator)
    labels[1] = -100
    return pixels, labels


def by_parts(model, optimizer, parts, tracked):
    """An eager step on the whole batch's loss. Only some parts move the running statistics."""

    def step(pixels, labels):
        optimizer.zero_grad()
        loss = 0
        for i, (x, y) in enumerate(zip(pixels.chunk(parts), labels.chunk(parts), strict=True)):
            buffers = {} if i in tracked else copy.deepcopy(dict(model.named_buffers()))
            share = (y >= 0).sum() / (labels >= 0).sum()
            loss = loss + share * torch.func.functional_call(model, buffers, (x, y))
        loss.backward()
        optimizer.step()
        return loss.detach()

    return step


def assert_matches_parts(model, parts, tracked, share=lambda batch: batch, **options):
    batches = [images(i) for i in range(4)]
    reference = copy.deepcopy(model)
    optimizer = adamw(reference)
    expected = record(reference, optimizer, by_parts(reference, optimizer, parts, tracked), batches)

    optimizer = adamw(model)
    step = stepc.compile(model, optimizer, share(batches[0]), **options)
    actual = record_gathered(step, parameters_of(model), map(share, batches))
    assert_runs_match(actual, expected)
    buffers, state = dict(reference.named_buffers()), step.state_dict()
    torch.testing.assert_close({name: state[name] for name in buffers}, buffers)
