"""What becomes of a state that is divided among the ranks. mesh_scenarios.py runs these."""

import copy
import io
from unittest import mock

import pytest
import torch
import torch.distributed as dist
from mesh_support import assert_mesh_matches_eager, compile_alone, optimizer_bytes
from scenarios import of_every_rank, share
from support import Classifier, adamw, assert_same_bits, classifier_batch, eager_step
from torch import nn

import models
import stepc

BATCH = classifier_batch(0)


def assert_close(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=1e-4, atol=1e-6)


def dampened_sgd(model):
    return torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9, dampening=0.5)


def checkpoints(stages=1, **options):
    """From one process to the mesh, and back."""
    own = share(BATCH, stages)
    for make_optimizer in (adamw, dampened_sgd):
        first, second, third = Classifier(), Classifier(), Classifier()
        alone = compile_alone(first, make_optimizer(first), BATCH)
        alone(*BATCH)
        step = stepc.compile(second, make_optimizer(second), own, stages=stages, **options)
        step.load_state_dict(alone.state_dict())
        assert_same_bits(step.state_dict(), alone.state_dict())
        assert_close(step(*own), alone(*BATCH))
        resumed = compile_alone(third, make_optimizer(third), BATCH)
        resumed.load_state_dict(step.state_dict())
        assert_close(resumed(*BATCH), alone(*BATCH))
        assert_close(resumed.state_dict(), alone.state_dict())


def checking(stages=1, **options):
    """A rank has only a part of the state that a check needs."""
    model, own = Classifier(), share(BATCH, stages)
    step = stepc.compile(model, adamw(model), own, stages=stages, **options)
    step(*own)
    before = step.state_dict()
    verdicts = dict(step.check(own).verdicts)
    assert verdicts["plan-memory"] == "keeps the result"
    assert verdicts["eager PyTorch"] == "matches the generated code, on one rank"
    assert_same_bits(step.state_dict(), before)
    step(*own)


def adoption(stages=1, **options):
    """The optimizer has stepped eagerly, before compiling and after it."""
    model, own = Classifier(), share(BATCH, stages)
    reference = copy.deepcopy(model)
    optimizer = adamw(model)
    eager, alone = eager_step(model, optimizer), compile_alone(reference, adamw(reference), BATCH)
    eager(*BATCH)
    step = stepc.compile(model, optimizer, own, stages=stages, **options)
    eager(*BATCH)
    whole = optimizer_bytes(optimizer)
    with pytest.raises(stepc.Error):
        step(own[0] + 99, own[1])
    assert optimizer_bytes(optimizer) == whole
    step(*own)
    assert optimizer_bytes(optimizer) < whole
    for _ in range(3):
        alone(*BATCH)
    assert_close(step.state_dict(), alone.state_dict())


def two_shapes(stages=1, **options):
    def batch(i):
        return classifier_batch(i, 12 - i % 2 * 8)

    def run():
        return assert_mesh_matches_eager(
            Classifier(), batch, stages=stages, accumulate=2, **options
        )[0]

    step = run()
    with (
        mock.patch("stepc.torch.variants.write_program", None),
        mock.patch("stepc.torch.binding.Binding._bind", None),
        mock.patch.object(dist, "new_group", None),
        mock.patch.object(dist, "all_gather", None),
    ):
        for i in range(4):
            step(*share(batch(i), stages))
    restarted = run()
    for i in range(2):
        restarted(*share(batch(i), stages))
        assert restarted.report()["cache"] == "hit"


def rebuilt_for_each_step(stages=1, **options):
    model, own = Classifier(), share(BATCH, stages)
    reference, optimizer = copy.deepcopy(model), adamw(model)
    alone = compile_alone(reference, adamw(reference), BATCH)
    for _ in range(3):
        step = stepc.compile(model, optimizer, own, stages=stages, **options)
        assert_close(step(*own), alone(*BATCH))
    assert_close(step.state_dict(), alone.state_dict())


def cuts_stay_for_other_shapes():
    class TwoInputs(nn.Module):
        """The first half of the work grows with one input, and the second with the other."""

        def __init__(self):
            super().__init__()
            self.first, self.second = (
                nn.Sequential(*(nn.Linear(32, 32) for _ in range(4))) for _ in range(2)
            )

        def forward(self, x, y):
            return self.second(y + self.first(x).mean(1, keepdim=True)).square().mean()

    def batch(i):
        generator, lengths = torch.Generator().manual_seed(i), (256, 1)[:: (-1) ** i]
        return tuple(torch.randn(2, length, 32, generator=generator) for length in lengths)

    def held(step):
        return [name for name, _ in step.named_parameters()]

    step, _, _ = assert_mesh_matches_eager(TwoInputs(), batch, stages=2, accumulate=2)
    model = TwoInputs()
    balanced = stepc.compile(model, adamw(model), batch(1), stages=2, accumulate=2)
    assert held(step) != held(balanced)


def _gpt_tiny_alone():
    model, batch = models.build("gpt-tiny")
    return compile_alone(model, adamw(model), batch(0), accumulate=2), batch(0)


def meta_model():
    alone, batch = _gpt_tiny_alone()
    with torch.device("meta"):
        model = models.GPT(models.SHAPES["gpt-tiny"])
    step = stepc.compile(model, adamw(model), batch, stages=2, accumulate=2)
    if dist.get_rank() == 0:
        step.load_state_dict(alone.state_dict())
    for use in (step.state_dict, lambda: step(*batch)):
        with pytest.raises(stepc.Error, match=r"on rank 1, '.*' is on the meta device"):
            use()
    step.load_state_dict(alone.state_dict())
    real = [name for name, parameter in model.named_parameters() if not parameter.is_meta]
    assert real == [name for name, _ in step.named_parameters()]
    assert model.head.weight is model.tokens.weight
    for _ in range(2):
        assert_close(step(*batch), alone(*batch))
    with pytest.warns(stepc.StepWarning, match="only another stage"):
        model.state_dict()


def other_stages_on_meta():
    alone, batch = _gpt_tiny_alone()
    model, _ = models.build("gpt-tiny")
    (model.blocks[2:] if dist.get_rank() == 0 else model.blocks[:2]).to("meta")
    step = stepc.compile(model, adamw(model), batch, stages=["blocks.2"], accumulate=2)
    for _ in range(2):
        assert_close(step(*batch), alone(*batch))


def stale_weights():
    model = Classifier()
    step = stepc.compile(model, adamw(model), BATCH, stages=["head"])
    own, other = (model.hidden, model.head)[:: (-1) ** dist.get_rank()]
    before = copy.deepcopy(other).weight
    model(*BATCH), model.state_dict()
    step(*BATCH)
    assert_same_bits(other.weight, before)
    own(torch.ones(8)), own.state_dict()
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.clamp_(-9, 9)  # A write does not make it current.
    for use in (
        lambda: model(*BATCH),
        model.state_dict,
        other.state_dict,
        nn.Sequential(model).state_dict,
        lambda: copy.deepcopy(model),
        lambda: torch.save(model, io.BytesIO()),
    ):
        with pytest.warns(stepc.StepWarning, match=r"step.state_dict\(\)") as caught:
            use()
        assert [warning.filename for warning in caught] == [__file__]
    step(*BATCH)
    model.load_state_dict(step.state_dict(), strict=False)
    assert_same_bits(*of_every_rank(model.state_dict()))
    assert_close(model(*BATCH), step(*BATCH))


def partial_optimizer():
    for options in ({"stages": 2}, {"shard_optimizer": True}):
        model = Classifier()
        optimizer = adamw(model)
        step = stepc.compile(model, optimizer, BATCH, **options)
        optimizer.state_dict()
        step(*BATCH)
        with pytest.warns(stepc.StepWarning, match="only this rank's part"):
            own = copy.deepcopy(optimizer.state_dict())
        with pytest.raises(stepc.Error, match="only this rank's part"):
            optimizer.step()
        before = step.state_dict()
        optimizer.load_state_dict(own)
        assert_same_bits(step.state_dict(), before)


def another_mesh_needs_the_whole_state(is_earlier):
    model = Classifier()
    optimizer = adamw(model)
    if is_earlier:
        step = stepc.compile(model, optimizer, share(BATCH))
        step(*share(BATCH))
    staged = stepc.compile(model, optimizer, BATCH, stages=2)
    staged(*BATCH)
    saved = staged.state_dict()
    if not is_earlier:
        step = stepc.compile(model, optimizer, share(BATCH))
    for load in (
        lambda: model.load_state_dict(saved, strict=False),
        lambda: step.load_state_dict(saved),
    ):
        with pytest.raises(stepc.Error, match=r"an earlier step trained|not for the whole"):
            step(*share(BATCH))
        load()
    loss = step(*share(BATCH))
    staged.load_state_dict(saved)
    for _ in range(2):  # After the other step's load, and after its step.
        with pytest.raises(stepc.Error, match="an earlier step trained"):
            step(*share(BATCH))
        staged.load_state_dict(saved)
        assert_close(staged(*BATCH), loss)


def gathering_on_one_rank():
    model = Classifier()
    stepc.compile(model, adamw(model), BATCH, stages=2)  # The short timeout need not cover this.
    step = stepc.compile(model, adamw(model), BATCH, stages=2, timeout=2)
    if dist.get_rank() == 0:
        with pytest.raises(stepc.Error, match=r"not every rank came to state_dict\(\)"):
            step.state_dict()
    dist.barrier()


def resuming_wrongly(stages=1, **options):
    def fresh(optimizer_state=None):
        model = Classifier()
        optimizer = adamw(model)
        if optimizer_state:
            optimizer.load_state_dict(optimizer_state)
        return optimizer, stepc.compile(model, optimizer, own, stages=stages, **options)

    own = share(BATCH, stages)
    optimizer, step = fresh()
    step(*own)
    whole = step.state_dict()
    with pytest.warns(stepc.StepWarning):
        first = of_every_rank(optimizer.state_dict())[0]
    optimizer.load_state_dict(first)
    for each in (step, fresh(first)[1]):
        with pytest.raises(stepc.Error, match="on rank 1, the optimizer has the state for"):
            each(*own)
        each.load_state_dict(whole)
        assert_same_bits(each.state_dict(), whole)
        each(*own)


def loading_on_one_rank():
    for options in ({}, {"stages": 2}, {"shard_optimizer": True}):
        model = Classifier()
        step = stepc.compile(model, adamw(model), BATCH, **options)
        whole = step.state_dict()
        if dist.get_rank() == 0:
            step.load_state_dict(whole)
        with pytest.raises(stepc.Error, match="load_state_dict, but rank 1 has not"):
            step(*BATCH)
        step.load_state_dict(whole)
        step(*BATCH)
