"""What a part of the batch must not change: short batches, squeezes, reshapes and plain extras."""

import copy

import pytest
import torch
import torch.nn.functional as F
from support import adamw, assert_matches_eager, marked_line
from torch import nn

import stepc
from stepc.torch.cuts import count_parts


def rows(count, *shape, seed=0):
    return torch.randn(count, *shape, 4, generator=torch.Generator().manual_seed(seed))


def cubed(model, x):
    return model(x).pow(3).mean()


def contrastive(model, x):
    z = model(x)
    return F.cross_entropy(z @ z.T, torch.arange(len(x)))


@pytest.mark.parametrize(
    ("length", "asked", "usual", "if_exact", "otherwise"),
    [
        (17, 2, 16, 17, 1),
        (7, 16, 2, 7, 1),
        (34, 8, 8, 17, 2),
        (100, 8, 32, 4, 4),
        (16, 4, 8, 4, 4),
        (4, 4, 8, 4, 1),
        (4, 4, 1, 4, 4),
        (1, 4, 8, 1, 1),
        (0, 4, 8, 4, 4),
    ],
)
def test_the_count_of_parts(length, asked, usual, if_exact, otherwise):
    counts = [count_parts(length, length, asked, usual, matters) for matters in (False, True)]
    assert counts == [if_exact, otherwise]


@pytest.mark.filterwarnings("ignore:.*averaged")
@pytest.mark.parametrize(
    ("layer", "loss_fn"),
    [
        (nn.BatchNorm1d(3), cubed),
        (nn.BatchNorm1d(3, track_running_stats=False), cubed),
        (nn.Identity(), contrastive),
    ],
)
def test_a_short_batch_stays_whole_where_single_rows_would_differ(layer, loss_fn):
    model = nn.Sequential(nn.Linear(4, 3), layer)
    reference = copy.deepcopy(model)
    step = stepc.compile(model, adamw(model), rows(8), loss_fn, accumulate=2)
    torch.testing.assert_close(step(rows(5)), loss_fn(reference, rows(5)))
    torch.testing.assert_close(list(model.buffers()), list(reference.buffers()))


def test_a_short_batch_that_is_the_first_to_write_buffers():
    model = nn.Sequential(nn.BatchNorm1d(3)).eval()
    step = stepc.compile(model, adamw(model), rows(8, 3), cubed, accumulate=2)
    model.train()
    step(rows(5, 3))
    assert model[0].num_batches_tracked == 1


SQUEEZES = {
    "all": lambda z, t: z.squeeze().square().sum(0).mean(),
    "none to drop": lambda z, t: torch.squeeze(z, 0).square().sum(0).mean(),
    "like the labels": lambda z, t: F.binary_cross_entropy_with_logits(z[:, :1].squeeze(), t),
    "one line, twice": lambda z, t: sum(
        y.squeeze().square().sum(0).mean() for y in (z[:, None], z[..., None])
    ),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", SQUEEZES)
def test_squeeze_keeps_a_batch_of_one_row(name):
    def batch(i):
        return rows(4, seed=i), rows(1, seed=i)[0].sigmoid()

    def loss_fn(model, x, t):
        return SQUEEZES[name](model(x), t)

    assert_matches_eager(nn.Linear(4, 3), batch, loss_fn, steps=2, accumulate=4)


def test_other_axes_in_a_part_are_refused():
    def loss_fn(model, x):
        z = model(x)
        z = z.view([extent for extent in z.shape if extent > 1])  # here
        return z.square().sum(0).mean()

    model = nn.Linear(4, 3)
    with pytest.raises(stepc.Error, match=marked_line(loss_fn) + " a tensor here has other axes"):
        stepc.compile(model, adamw(model), rows(4), loss_fn, accumulate=4)


DEALT = {
    "at once": lambda z: z.reshape(3, len(z), 2),
    "by way of one axis": lambda z: z.flatten(0, 1).tanh().view(3, -1, 2),
    "back": lambda z: z.transpose(0, 1).reshape(len(z), 3, 2).transpose(0, 1),
}


@pytest.mark.parametrize("accumulate", [2, 4])
@pytest.mark.parametrize("name", DEALT)
def test_a_reshape_that_deals_samples_out_is_a_warning(name, accumulate):
    def loss_fn(model, x):
        return DEALT[name](model(x)).cumsum(0).square().mean()

    model = nn.Linear(4, 2)
    with pytest.warns(stepc.StepWarning, match="averaged"):
        stepc.compile(model, adamw(model), rows(4, 3), loss_fn, accumulate=accumulate)


@pytest.mark.filterwarnings("error")
def test_a_reshape_may_merge_the_batch_and_take_it_out_again():
    def loss_fn(model, x):
        return model(x.transpose(0, 1).flatten(0, 1)).view(3, -1, 2).cumsum(0).square().sum()

    assert_matches_eager(nn.Linear(4, 2), lambda i: (rows(4, 3),), loss_fn, steps=2, accumulate=2)


@pytest.mark.filterwarnings("ignore:.*averaged")
@pytest.mark.parametrize(("loss_fn", "count"), [(cubed, 8), (contrastive, 4)])
def test_a_plain_extra_agrees_with_a_tensor(loss_fn, count):
    def counting(model, x):
        return loss_fn(model, x), (len(x), x.new_ones(len(x)).sum())

    model = nn.Linear(4, 3)
    step = stepc.compile(model, adamw(model), rows(8), counting, accumulate=2)
    assert step(rows(8))[1] == (count, count)
    model.eval()  # Another variant, with the same executable.
    assert step(rows(8))[1] == (count, count)
