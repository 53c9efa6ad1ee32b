"""Blocked attention against PyTorch in f64, at sizes around its blocks and vectors."""

import copy
from typing import NamedTuple

import pytest
import torch
import torch.nn.functional as F
from torch import nn

import stepc


class Case(NamedTuple):
    queries: int
    keys: int
    depth: int
    width: int
    group: int = 1
    causal: bool = False
    mask: str = ""


CASES = [
    Case(1, 1, 1, 1),
    Case(32, 32, 16, 16, causal=True),
    Case(97, 97, 24, 7, group=3, causal=True),
    Case(70, 33, 5, 40, causal=True),
    Case(33, 70, 64, 64, group=2, mask="random"),
    Case(100, 100, 8, 8, mask="window"),
    Case(40, 50, 8, 8, mask="padding"),
    Case(35, 21, 8, 8, mask="float"),
]


def mask_of(case):
    queries, keys = torch.arange(case.queries)[:, None], torch.arange(case.keys)
    return {
        "": None,
        "random": (torch.rand(2, 1, case.queries, case.keys) < 0.5) & (queries != 3),
        "window": (keys <= queries) & (keys > queries - 9),
        # The second sample sees nothing at all.
        "padding": keys < torch.tensor([17, 0]).view(2, 1, 1, 1),
        "float": torch.randn(case.queries, case.keys).masked_fill(keys > queries, -torch.inf),
    }[case.mask]


class Attend(nn.Module):
    def __init__(self, case, dropout):
        super().__init__()
        self.case, self.dropout = case, dropout
        self.query = nn.Parameter(torch.randn(2, case.queries, 2 * case.group, case.depth))
        self.key = nn.Parameter(torch.randn(2, 2, case.keys, case.depth))
        self.value = nn.Parameter(torch.randn(2, 2, case.keys, case.width))
        self.register_buffer("mask", mask_of(case))
        self.register_buffer("weights", torch.randn(2, 2 * case.group, case.queries, case.width))

    def forward(self):
        output = F.scaled_dot_product_attention(
            self.query.transpose(1, 2),
            self.key,
            self.value,
            self.mask,
            self.dropout,
            self.case.causal,
            enable_gqa=True,
        )
        return (output * self.weights).sum(), output


def all_cases(dropout=0.0):
    return nn.ModuleList(Attend(case, dropout) for case in CASES)


def loss_fn(model):
    losses, outputs = zip(*(layer() for layer in model), strict=True)
    return sum(losses), list(outputs)


def compiled_results(model, **options):
    """The outputs, and the gradients, which SGD's momentum holds after one step."""
    optimizer = torch.optim.SGD(model.parameters(), lr=0, momentum=0.5)
    step = stepc.compile(model, optimizer, (), loss_fn, **options)
    assert ("exec.attention_grad" in step.ir("convert-to-exec")) == ("disable" not in options)
    torch.manual_seed(1)
    _, outputs = step()
    return outputs + [optimizer.state[p]["momentum_buffer"] for p in model.parameters()]


def exact_results(model):
    model = copy.deepcopy(model).double()
    loss, outputs = loss_fn(model)
    return outputs + list(torch.autograd.grad(loss, model.parameters()))


def assert_near(actual, expected, tolerance):
    for index, (got, wanted) in enumerate(zip(actual, expected, strict=True)):
        assert (got - wanted).norm() <= tolerance * wanted.norm().clamp(min=1), index


@pytest.fixture(params=["avx512", "avx2", "sse2"])
def engine(request, monkeypatch):
    needs = {"avx512": ["AVX512"], "avx2": ["AVX512", "AVX2"]}.get(request.param)
    if needs and torch.backends.cpu.get_cpu_capability() not in needs:
        pytest.skip(f"this processor has no {request.param}")
    monkeypatch.setenv("STEPC_MATMUL", request.param)


def test_outputs_and_gradients_match_pytorch(engine):
    model = all_cases()
    assert_near(compiled_results(model), exact_results(model), 2e-6)


@pytest.mark.parametrize(("amp", "tolerance"), [("bf16", 2e-2), ("fp16", 2e-3)])
def test_sixteen_bits_lose_only_their_rounding(engine, amp, tolerance):
    model = all_cases()
    results = compiled_results(model, amp=stepc.AMP(amp, init_scale=1))
    assert_near(results, exact_results(model), tolerance)


def test_dropout_drops_what_the_decomposition_drops(engine):
    model = all_cases(dropout=0.3)
    assert_near(compiled_results(model), compiled_results(model, disable="block-attention"), 2e-6)


def test_memory_does_not_grow_with_the_square_of_the_sequence():
    def arena(length):
        model = nn.ModuleList([Attend(Case(length, length, 8, 8, causal=True), 0.1)])
        step = stepc.compile(model, torch.optim.SGD(model.parameters()), (), loss_fn)
        return step.report()["memory"]["arena"]

    assert arena(1024) <= 4.1 * arena(256)
