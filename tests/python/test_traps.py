"""Code that a naive capture gets wrong gives the right result, or is refused at its line."""

import random

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from support import adamw, assert_matches_eager, assert_same_bits, everything, marked_line, refused
from torch import nn
from torch.utils.checkpoint import checkpoint

import stepc


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.first = nn.Linear(4, 4)
        self.second = nn.Linear(4, 4)
        self.frozen = nn.Linear(4, 4).requires_grad_(False)
        self.register_buffer("average", torch.ones(4))
        self.plain = torch.full((4,), 0.5)
        self.calls = 0
        self.previous = None
        self.history = []

    def forward(self, x):
        return self.second(self.first(x).tanh())


def batch(i):
    return (torch.randn(6, 4, generator=torch.Generator().manual_seed(i)),)


def no_grad_region(net, x):
    y = net(x)
    with torch.no_grad():
        same, view, scale = y.float().contiguous(), y.view(6, 4), y.abs().mean()
        target = F.dropout(net.first(x), 0.0)
    with torch.inference_mode():
        shift = y.mean()
    return (same * scale + view * y + y.data * y.detach() - target + shift).square().mean()


def writes_through_views(net, x):
    y = net(x)
    earlier = y.t()[1]
    y[:, 1:3] *= 2
    y[0].add_(net.first.bias)
    y.view(-1)[::5] = 0
    y.t().reshape(-1).zero_()  # A copy, so `y` keeps its values.
    total = torch.tensor([0.0, 1.0])
    total[0] += earlier.sum()
    return y.unsqueeze_(0)[0, 1].sum() + y.square().mean() + total.prod()


def reassigned_buffer(net, x):
    y = net(x)
    net.average = 0.9 * net.average + 0.1 * y.detach().mean(0)
    net.plain = net.plain * 0.9
    return (y - net.average * net.plain).square().mean()


def buffer_written_in_place(net, x):
    y = net(x) * net.average.clone()
    with torch.no_grad():
        net.average[:2].lerp_(y.mean(0)[:2], 0.5)
        net.average += 0.25
        net.frozen.weight.mul_(0.9).add_(net.first.weight, alpha=0.1)
    return (y - net.frozen(x)).square().mean()


def checkpointed(net, x):
    return checkpoint(net, x, use_reentrant=False).square().mean()


def numpy_constant(net, x):
    return (net(x) - torch.from_numpy(np.arange(4, dtype=np.float32))).square().mean()


def copies_without_a_gradient(net, x):
    y = net(x)
    return (y * torch.autograd.Variable(y) * (y + 1).detach_() * y.detach().requires_grad_()).mean()


def calls_with_other_weights(net, x):
    return torch.func.functional_call(net, {"first.weight": net.second.weight * 2}, x).std()


def harmless_attribute(net, x):
    net.rows = len(x)
    with torch.profiler.record_function("forward"):
        return net(x).square().sum() / net.rows


@pytest.mark.parametrize(
    "loss_fn",
    [
        no_grad_region,
        writes_through_views,
        reassigned_buffer,
        buffer_written_in_place,
        checkpointed,
        numpy_constant,
        copies_without_a_gradient,
        calls_with_other_weights,
        harmless_attribute,
    ],
)
def test_right(loss_fn):
    assert_matches_eager(Net(), batch, loss_fn)


class Reversed(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return x.view_as(x)

    @staticmethod
    def backward(ctx, gradient):
        return -gradient


def custom_function(net, x):
    """autograd.Function Reversed"""
    return Reversed.apply(net(x)).sum()  # here


def custom_function_on_a_view(net, x):
    """autograd.Function that works in place"""

    class ReversedInPlace(Reversed):
        @staticmethod
        def forward(ctx, x):
            ctx.mark_dirty(x)  # here
            return x

    y = net(x)
    ReversedInPlace.apply(y[0])
    return y.sum()


def reentrant_checkpoint(net, x):
    """autograd.Function CheckpointFunction"""
    return checkpoint(net.second, net.first(x), use_reentrant=True).sum()  # here


def tensor_hook(net, x):
    """backward hook"""
    y = net(x)
    y.register_hook(lambda gradient: gradient * 2)  # here
    return y.sum()


def saving_hook(net, x):
    """saved for backward"""
    with torch.autograd.graph.saved_tensors_hooks(lambda t: t.half(), lambda t: t.float()):
        x = x * net.first.bias  # here
    return net(x).sum()


def inner_gradient(net, x):
    """taking gradients"""
    return torch.autograd.grad(net(x).sum(), net.first.bias, create_graph=True)[0].sum()  # here


def masked_selection(net, x):
    """depends on the data"""
    y = net(x)
    return y[y > 0].sum()  # here


def item(net, x):
    """reads a tensor's value"""
    y = net(x)
    return y.sum() / y.max().item()  # here


def branch_on_attribute(net, x):
    """reads a tensor's value"""
    if net.plain[0] * 2 > 0:  # here
        x = -x
    return net(x).sum()


def autocast(net, x):
    """under autocast"""
    with torch.autocast("cpu"):
        y = F.linear(x, net.first.weight)  # here
    return y.float().sum()


def python_counter(net, x):
    """'calls' carries a value"""
    y = net(x)
    net.calls += 1  # here
    return y.sum()


def growing_list(net, x):
    """'history.0' carries a value"""
    y = net(x)
    net.history.append(y.detach())  # here
    return y.sum()


def carried_tensor(net, x):
    """'previous' carries a value"""
    y = net(x if net.previous is None else x + net.previous)
    net.previous = y.detach()  # here
    return y.sum()


def python_random(net, x):
    """random number"""
    y = net(x)
    scale = random.uniform(1, 2)  # here
    return y.sum() * scale


def numpy_random(net, x):
    """random number"""
    scale = np.random.rand()  # here
    return net(x).sum() * scale


def hidden_write(net, x):
    """hides from autograd"""
    net.first.weight.data.clamp_(-0.1, 0.1)  # here
    return net(x).sum()


def write_to_input(net, x):
    """on the input 'x'"""
    x[0] = 0  # here
    return net(x).sum()


def own_generator(net, x):
    """generator of its own"""
    return net(x + torch.rand(4, generator=torch.Generator())).sum()  # here


def reseeding(net, x):
    """seeding"""
    torch.manual_seed(123)  # here
    return net(F.dropout(x)).sum()


def node_hook(net, x):
    """grad_fn"""
    y = net(x)
    y.grad_fn.register_prehook(lambda gradients: (-gradients[0],))  # here
    return y.sum()


def frozen_for_a_while(net, x):
    """requires_grad"""
    y = net(x)
    net.first.requires_grad_(False)  # here
    return net(y).sum()


def mapped(net, x):
    """vmap"""
    return torch.vmap(net.first)(x).sum()  # here


def complex_numbers(net, x):
    """complex64"""
    return net(x).sum() + x.to(torch.complex64).numel()  # here


def wrong_shapes(net, x):
    """while tracing"""
    return (net(x) @ x).sum()  # here


@pytest.mark.parametrize(
    "loss_fn",
    [
        custom_function,
        custom_function_on_a_view,
        reentrant_checkpoint,
        tensor_hook,
        saving_hook,
        inner_gradient,
        masked_selection,
        item,
        branch_on_attribute,
        autocast,
        python_counter,
        growing_list,
        carried_tensor,
        python_random,
        numpy_random,
        hidden_write,
        write_to_input,
        own_generator,
        reseeding,
        node_hook,
        frozen_for_a_while,
        mapped,
        complex_numbers,
        wrong_shapes,
    ],
)
def test_refused(loss_fn):
    net = Net()
    optimizer, generators = adamw(net), random.getstate()
    with refused(net, optimizer, f"{marked_line(loss_fn)}.*{loss_fn.__doc__}"):
        stepc.compile(net, optimizer, batch(0), loss_fn)
    assert (net.calls, net.previous, net.history) == (0, None, [])
    assert random.getstate() == generators


def test_all_unsupported_ops_are_listed():
    def loss_fn(model, x):
        y = model(x).digamma()  # derivative
        y = y.erfinv()  # inverse
        return y.lgamma().sum()  # gamma

    model = nn.Linear(3, 3)
    optimizer = adamw(model)
    with refused(model, optimizer, "3 things") as caught:
        stepc.compile(model, optimizer, (torch.ones(2, 2, 3, 3),), loss_fn)
    for mark, op in [
        ("derivative", "digamma"),
        ("inverse", "erfinv"),
        ("gamma", "lgamma"),
    ]:
        caught.match(f"{marked_line(loss_fn, f'# {mark}')} aten.{op} is not supported")


def squares(net, x):
    return net(x).square().mean()


@pytest.mark.parametrize(
    "register",
    [
        lambda net: net.first.register_full_backward_hook,
        lambda net: net.first.register_full_backward_pre_hook,
        lambda net: net.first.weight.register_hook,
        lambda net: net.first.weight.register_post_accumulate_grad_hook,
    ],
)
def test_backward_hooks_are_refused_even_after_compiling(register):
    def hook(*arguments):  # here
        pass

    net = Net()
    optimizer = adamw(net)
    step = stepc.compile(net, optimizer, batch(0), squares)
    with register(net)(hook), refused(net, optimizer, f"{marked_line(hook)}.*backward hook"):
        step(*batch(0))


def test_a_forward_hook_added_later_takes_effect():
    net = Net()
    step = stepc.compile(net, adamw(net), batch(0), squares)
    net.second.register_forward_hook(lambda module, inputs, output: output * 3)
    torch.testing.assert_close(squares(net, *batch(0)), step(*batch(0)))


def test_attributes_and_closures_are_read_at_each_step():
    def loss_fn(net, x):
        return (net(x) * net.plain * scale).square().mean() + weights[0].square().sum() * net.calls

    net, scale = Net(), torch.tensor(2.0)
    weights = [net.first.weight]
    step = stepc.compile(net, adamw(net), batch(0), loss_fn)
    for change in (
        lambda: scale.mul_(3),
        lambda: net.plain.add_(1),
        lambda: setattr(net, "plain", torch.randn(4)),
        lambda: setattr(net, "plain", torch.randn(6, 1)),
        lambda: setattr(net, "calls", 2),
        lambda: setattr(net, "second", nn.Tanh()),
    ):
        change()
        torch.testing.assert_close(loss_fn(net, *batch(0)), step(*batch(0)))


def test_a_tensor_left_in_an_attribute_is_a_warning():
    def loss_fn(net, x):
        net.previous = net(x)
        return net.previous.square().mean()

    net = Net()
    with pytest.warns(stepc.StepWarning, match="does not set previous"):
        step = stepc.compile(net, adamw(net), batch(0), loss_fn)
    assert net.previous is None
    torch.testing.assert_close(squares(net, *batch(0)), step(*batch(0)))


def test_the_same_tensor_twice_makes_two_inputs():
    def loss_fn(net, x, y):
        return F.mse_loss(net(x), y)

    assert_matches_eager(Net(), lambda i: batch(0) * 2 if i == 0 else batch(i) + batch(-i), loss_fn)


def test_a_tied_weight_gets_both_gradients():
    model = nn.ModuleDict({"table": nn.Embedding(2, 1), "head": nn.Linear(1, 2, bias=False)})
    model["head"].weight = model["table"].weight = nn.Parameter(torch.tensor([[1.0], [2.0]]))
    token = torch.tensor([0])
    optimizer = torch.optim.SGD(model.parameters(), lr=1)
    stepc.compile(model, optimizer, (token,), lambda m, t: m["head"](m["table"](t)).sum())(token)
    assert model["head"].weight.flatten().tolist() == [1 - 4, 2 - 1]


def test_a_model_wrapped_by_torch_compile():
    net = Net()
    expected = squares(net, *batch(0))
    step = stepc.compile(torch.compile(net, backend="eager"), adamw(net), batch(0), squares)
    torch.testing.assert_close(step(*batch(0)), expected)


def test_a_transposed_parameter():
    net = Net()
    net.first.weight = nn.Parameter(torch.randn(4, 4).t())
    assert_matches_eager(net, batch, squares)
    assert net.first.weight.stride() == (1, 4)


def test_tensors_at_odd_addresses():
    def misaligned(tensor):
        memory = torch.frombuffer(bytearray(tensor.nbytes + 1), dtype=tensor.dtype, offset=1)
        return memory.view(tensor.shape).copy_(tensor.detach())

    net = Net()
    net.first.weight.data, net.average = misaligned(net.first.weight), misaligned(net.average)
    assert_matches_eager(net, lambda i: (misaligned(*batch(i)),), reassigned_buffer)


def test_parameters_that_share_memory_are_refused():
    net = Net()
    net.second.weight.data = net.first.weight.data.t()
    optimizer = adamw(net)
    with refused(net, optimizer, "'first.weight' and 'second.weight' .* share memory"):
        stepc.compile(net, optimizer, batch(0), squares)


def test_compiling_disturbs_nothing():
    def loss_fn(net, x):
        counter.add_(1)
        return reassigned_buffer(net, F.dropout(x))

    net, counter = Net(), torch.zeros(())
    optimizer, average = adamw(net), net.average
    before = everything(net, optimizer)
    step = stepc.compile(net, optimizer, batch(0), loss_fn)
    assert_same_bits(everything(net, optimizer), before)
    assert net.average is average and counter == 0
    assert all(parameter.grad is None for parameter in net.parameters())
    step(*batch(0))
    assert counter == 1
