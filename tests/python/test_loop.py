"""A whole training run: short batches, checkpoints, interruptions and a long life."""

import copy
import ctypes
import gc
import io
import itertools
import signal
import sys
from pathlib import Path

import pytest
import torch
from support import (
    Classifier,
    adamw,
    assert_matches_eager,
    assert_same_bits,
    classifier_batch,
    eager_step,
    everything,
    refused,
)
from torch import nn

import stepc

BATCH = classifier_batch(0)


def test_a_short_batch_that_accumulate_does_not_divide():
    def batch(i):
        return classifier_batch(i, rows=(12, 6, 3, 5)[i % 4])

    assert_matches_eager(Classifier(), batch, accumulate=4)
    model = Classifier()
    optimizer = adamw(model)
    step = stepc.compile(model, optimizer, BATCH, accumulate=4, combine="average")
    with refused(model, optimizer, "6 rows, which accumulate=4 does not divide"):
        step(*batch(1))


@pytest.mark.parametrize("options", [{}, {"weight": torch.rand(5), "label_smoothing": 0.1}])
def test_a_batch_whose_labels_are_all_ignored_has_no_gradient(options):
    def loss_fn(model, tokens, labels):
        return nn.functional.cross_entropy(model.logits(tokens), labels, **options)

    model, batch = Classifier(), (BATCH[0], torch.full((12,), -100))
    before = copy.deepcopy(model.state_dict())
    step = stepc.compile(model, torch.optim.SGD(model.parameters(), 0.1), batch, loss_fn)
    assert step(*batch).isnan()
    assert_same_bits(model.state_dict(), before)


class Run:
    def __init__(self, **options):
        self.model = nn.Sequential(nn.Linear(16, 16), nn.Dropout(0.3), nn.Linear(16, 16))
        self.optimizer, self._options = adamw(self.model), options
        self.scheduler = torch.optim.lr_scheduler.OneCycleLR(self.optimizer, 0.01, total_steps=20)
        self.parts = (self.model, self.optimizer, self.scheduler)

    @staticmethod
    def loss_fn(model, x):
        return model(x).square().mean()

    def compile(self):
        example = (torch.ones(16, 16),)
        self.step = stepc.compile(
            self.model, self.optimizer, example, self.loss_fn, **self._options
        )

    def train(self, steps):
        losses = []
        for _ in range(steps):
            losses.append(self.step(torch.randn(16, 16)))
            self.scheduler.step()
        return losses, self.step.state_dict()

    def save(self):
        file = io.BytesIO()
        torch.save([[part.state_dict() for part in self.parts], torch.get_rng_state()], file)
        return file.getvalue()

    def load(self, data):
        states, generator = torch.load(io.BytesIO(data))
        for part, state in zip(self.parts, states, strict=True):
            part.load_state_dict(state)
        torch.set_rng_state(generator)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"amp": stepc.AMP("fp16", init_scale=8, growth_interval=2)},
        {"fp8": stepc.FP8(history=4)},
    ],
    ids=["f32", "fp16", "fp8"],
)
def test_resuming_from_pytorchs_state_dicts_is_exact(options):
    run = Run(**options)
    run.compile()
    start = run.save()
    beginning = run.train(3)
    middle = run.save()
    ending = run.train(4)

    loaded_first, compiled_first = Run(**options), Run(**options)
    loaded_first.load(middle)
    loaded_first.compile()
    assert_same_bits(loaded_first.train(4), ending)
    compiled_first.compile()
    for each in (compiled_first, run):
        each.load(middle)
        assert_same_bits(each.train(4), ending)
    run.load(start)
    assert_same_bits(run.train(3), beginning)


def test_the_loss_scale_survives_a_stay_in_plain_pytorch():
    options = {"amp": stepc.AMP("fp16", init_scale=8, growth_interval=2)}
    run, plain = Run(**options), Run()
    run.compile()
    run.train(2)
    plain.load(run.save())
    eager_step(plain.model, plain.optimizer, plain.loss_fn)(torch.randn(16, 16))
    run = Run(**options)
    run.compile()
    run.load(plain.save())
    assert run.step.loss_scale == 16


def with_signal_at(position, function):
    """Raises SIGINT before the package's line of that number. False if there are fewer."""
    package, lines = str(Path(stepc.__file__).parent), itertools.count()

    def watch(frame, event, argument):
        if event == "line" and next(lines) == position:
            signal.raise_signal(signal.SIGINT)
        return watch if frame.f_code.co_filename.startswith(package) else None

    previous = sys.gettrace()
    sys.settrace(watch)
    try:
        function()
    finally:
        sys.settrace(previous)
    return next(lines) > position


@pytest.mark.parametrize("is_first", [True, False], ids=["first step", "later step"])
@pytest.mark.parametrize("is_copied", [True, False], ids=["transposed", "contiguous"])
def test_ctrl_c_anywhere_leaves_all_of_an_update_or_none(is_first, is_copied):
    model = nn.Sequential(nn.Dropout(), nn.Linear(3, 3, bias=False))
    weight, x = model[1].weight, torch.randn(4, 3)
    weight.data = weight.data.t() if is_copied else weight.data
    optimizer, threads = adamw(model), torch.get_num_threads()
    step = stepc.compile(model, optimizer, (x,), Run.loss_fn)
    if not is_first:
        step(x)
    before = everything(model, optimizer)
    step(x)
    after = everything(model, optimizer)

    outcomes = set()
    for position in itertools.count(step=7 if is_first else 1):
        model.load_state_dict(before[0])
        torch.set_rng_state(before[2])
        if is_first:
            optimizer.state.clear()
        for key, value in before[1].get(0, {}).items():
            optimizer.state[weight][key].copy_(value)
        try:
            assert not with_signal_at(position, lambda: step(x)), "the signal was lost"
            break
        except KeyboardInterrupt:
            was_taken = not torch.equal(weight, before[0]["1.weight"])
        outcomes.add(was_taken)
        assert_same_bits(everything(model, optimizer), after if was_taken else before)
        assert torch.get_num_threads() == threads
    assert outcomes == {False, True}
    assert_same_bits(everything(model, optimizer), after)


def test_ctrl_c_while_compiling_leaves_pytorch_usable():
    def loss_fn(model, *batch):
        loss = model(*batch)
        signal.raise_signal(signal.SIGINT)
        return loss

    model = Classifier()
    with pytest.raises(KeyboardInterrupt):
        stepc.compile(model, adamw(model), BATCH, loss_fn)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    assert_matches_eager(model, classifier_batch, steps=1)


class MallocInfo(ctypes.Structure):
    _fields_ = (("before", ctypes.c_size_t * 4), ("mapped", ctypes.c_size_t))
    _fields_ += (("between", ctypes.c_size_t * 2), ("used", ctypes.c_size_t))
    _fields_ += (("after", ctypes.c_size_t * 2),)


def memory_in_use():
    """Bytes from malloc, and Python's small objects."""
    gc.collect()
    mallinfo2 = ctypes.CDLL(None).mallinfo2
    mallinfo2.restype = MallocInfo
    info = mallinfo2()
    return info.used + info.mapped, sys.getallocatedblocks()


def test_ten_thousand_steps_leak_nothing():
    """The smallest leak would be 32 bytes, or one object, for each step."""
    model = Classifier(dropout=0.1)
    model.hidden.weight.data = model.hidden.weight.data.t()
    step = stepc.compile(
        model, adamw(model), BATCH, lambda m, *batch: (m(*batch), [m.head.bias]), clip_grad_norm=1
    )
    batches = itertools.cycle([BATCH, BATCH, [tensor[::2] for tensor in BATCH]])

    def train(steps):
        for batch in itertools.islice(batches, steps):
            step(*batch)
        return memory_in_use()

    bytes_before, objects_before = train(300)
    bytes_after, objects_after = train(10_000)
    assert bytes_after - bytes_before < 50_000
    assert objects_after - objects_before < 1_000
