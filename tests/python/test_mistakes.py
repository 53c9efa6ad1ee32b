"""A newcomer's mistakes get errors that name the way out."""

import pytest
import torch
import torch.nn.functional as F
from support import adamw, assert_matches_eager
from torch import nn
from torch.distributions import Categorical, Normal

import stepc

X, Y = torch.linspace(-1, 1, 8).view(2, 4), torch.tensor([0, 2])
CALLED_AS = r"loss_fn\(model, \*batch\)"


def entropy(model, x, y):
    return F.cross_entropy(model(x), y)


@pytest.mark.parametrize(
    ("batch", "loss_fn", "pattern"),
    [
        ((X, Y), nn.CrossEntropyLoss(), CALLED_AS),
        ((X, Y), F.cross_entropy, CALLED_AS),
        ((X, Y), lambda out, y: F.cross_entropy(out, y), CALLED_AS),
        ((X,), nn.MSELoss(), CALLED_AS),
        ((X,), None, CALLED_AS),
        ((X, Y), None, r"Without a loss_fn, model\(\*batch\) must give the loss"),
        ((X, Y), lambda m, x, y: (entropy(m, x, y), x, y), r"3 values.*\(loss, \(a, b\)\)"),
        ((X, Y), lambda m, x, y: f"{entropy(m, x, y):.3f}", "reads a tensor's value.*cannot do$"),
        ((X, Y), lambda m, x, y: Categorical(logits=m(x)).log_prob(y), "validate_args=False"),
    ],
)
def test_the_loss_function(batch, loss_fn, pattern):
    model = nn.Linear(4, 3)
    with pytest.raises(stepc.Error, match=pattern):
        stepc.compile(model, adamw(model), batch, loss_fn)


def test_distributions_without_validation():
    def loss_fn(model, x, y):
        choice = Categorical(logits=model(x), validate_args=False)
        normal = Normal(model(x), 2.0, validate_args=False)
        return -choice.log_prob(y).mean() - normal.log_prob(x[:, :3]).mean()

    assert_matches_eager(nn.Linear(4, 3), lambda i: (X, Y), loss_fn, steps=2)


def test_a_batch_that_is_not_spread():
    model = nn.Linear(4, 3)
    step = stepc.compile(model, adamw(model), (X, Y), entropy)
    with pytest.raises(stepc.Error, match=r"call step\(\*batch\)"):
        step([X, Y])
    with pytest.raises(stepc.Error, match=r"call step\(\*\*batch\)"):
        step({"x": X, "y": Y})


def test_a_lazy_module():
    model = nn.LazyLinear(3)
    optimizer = adamw(model)
    with pytest.raises(stepc.Error, match=r"'weight' belongs to a lazy.*call the model once"):
        stepc.compile(model, optimizer, (X, Y), entropy)
    model(X)
    expected = entropy(model, X, Y)
    torch.testing.assert_close(stepc.compile(model, optimizer, (X, Y), entropy)(X, Y), expected)


def dropping_if(condition):
    return lambda model, x, y: entropy(model, x, y) * (0 if condition() else 1)


def lowered_through_a_view():
    draw = torch.rand([])
    draw.view(1).sub_(1)
    return draw < 0


def test_layer_drop_that_is_off():
    loss_fn = dropping_if(lambda: torch.rand([]) < 0.0)
    assert_matches_eager(nn.Linear(4, 3), lambda i: (X, Y), loss_fn, steps=2)


@pytest.mark.parametrize(
    "condition", [lambda: torch.rand([]) < 0.1, lambda: torch.randn([]) < 0, lowered_through_a_view]
)
def test_a_draw_that_may_go_either_way_is_refused(condition):
    model = nn.Linear(4, 3)
    with pytest.raises(stepc.Error, match="reads a tensor's value"):
        stepc.compile(model, adamw(model), (X, Y), dropping_if(condition))
