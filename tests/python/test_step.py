"""The step's interface: its inputs and results, its variants, its cache and its saved state."""

import dataclasses
import subprocess
import sys
from collections import namedtuple

import pytest
import torch
import torch.nn.functional as F
from safetensors.torch import load_file, save_file
from support import (
    Classifier,
    adamw,
    assert_matches_eager,
    assert_same_bits,
    classifier_batch,
    marked_line,
    refused,
)

import stepc

TOKENS, LABELS = classifier_batch(0)
FIRST_ROWS = torch.arange(12) < 9


def compiled(dropout=0.0, make_optimizer=adamw, **options):
    model = Classifier(dropout)
    optimizer = make_optimizer(model)
    return model, optimizer, stepc.compile(model, optimizer, (TOKENS, LABELS), **options)


def test_importing_does_not_load_pytorch():
    subprocess.run(
        [sys.executable, "-c", "import stepc, sys; exit('torch' in sys.modules)"], check=True
    )


def test_nested_inputs_and_extras():
    Metrics = namedtuple("Metrics", "correct logits")

    @dataclasses.dataclass(frozen=True)
    class Targets:
        labels: torch.Tensor
        weight: float

    def loss_fn(model, *, features, targets):
        logits = model.logits(features["größe 1"][0])
        metrics = Metrics((logits.argmax(1) == targets.labels).sum(), logits)
        loss = F.cross_entropy(logits, targets.labels) * targets.weight
        return loss, {"metrics": metrics, "again": [loss, targets.labels], "note": "text"}

    model = Classifier()
    batch = {"features": {"größe 1": [TOKENS]}, "targets": Targets(LABELS, 0.5)}
    expected = loss_fn(model, **batch)
    step = stepc.compile(model, adamw(model), batch, loss_fn)
    loss, extras = step(**dict(reversed(batch.items())))
    assert extras.pop("note") == expected[1].pop("note")
    assert isinstance(extras["metrics"], Metrics)
    torch.testing.assert_close((loss, extras), expected)
    with pytest.raises(stepc.Error, match=r"'targets.weight' was compiled as 0.5 and is now 2"):
        step(features=batch["features"], targets=Targets(LABELS, 2))
    with pytest.raises(stepc.Error, match="'features' must have the entries"):
        step(features={}, targets=batch["targets"])


def test_results_are_fresh_and_writes_are_seen_by_autograd():
    model, _, step = compiled()
    pending = model(TOKENS, LABELS)
    first, second = step(TOKENS, LABELS), step(TOKENS, LABELS)
    assert first > second and first.shape == () and not first.requires_grad
    assert (step.grad_norm, step.skipped, step.loss_scale) == (None, False, 1.0)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        pending.backward()


def test_a_result_may_be_a_parameters_old_value():
    model, _, step = compiled(loss_fn=lambda m, *batch: (m(*batch), m.head.bias))
    before = model.head.bias.detach().clone()
    assert_same_bits(step(TOKENS, LABELS)[1], before)
    assert not torch.equal(model.head.bias, before)


def test_non_contiguous_inputs():
    assert_matches_eager(Classifier(), lambda i: [t[::2] for t in classifier_batch(i)])


@pytest.mark.parametrize(
    ("args", "pattern"),
    [
        ((TOKENS.int(), LABELS), "input 'tokens' must be torch.int64, not torch.int32"),
        ((TOKENS, LABELS.tolist()), "input 'labels' must be a tensor, not list"),
        ((TOKENS, LABELS.to("meta")), "input 'labels' is on the device meta"),
        ((TOKENS.to_sparse(), LABELS), "input 'tokens' is sparse"),
        ((TOKENS,), "compiled for 2 positional inputs"),
        ((TOKENS, LABELS[:5]), "batch_size"),
        ((TOKENS.where(FIRST_ROWS, 11), LABELS), r"support.py:\d+.*\b11\b"),
        ((TOKENS.where(FIRST_ROWS, -1), LABELS), r"support.py:\d+.*-1\b"),
        ((TOKENS, LABELS.where(FIRST_ROWS, 77)), r"support.py:\d+.*\b77\b"),
    ],
)
def test_a_bad_batch_changes_nothing(args, pattern):
    model, optimizer, step = compiled(dropout=0.5)
    for _ in range(2):  # Before the optimizer has any state, and after.
        with refused(model, optimizer, pattern):
            step(*args)
        assert step(TOKENS, LABELS).isfinite()


def test_each_of_several_indices_is_checked():
    def loss_fn(model, rows, columns):
        return model.head.weight[rows, columns].sum()  # here

    model, zero = Classifier(), torch.tensor([0])
    optimizer = adamw(model)
    step = stepc.compile(model, optimizer, (zero, zero), loss_fn)
    for column in (8, -9):
        with refused(model, optimizer, f"{marked_line(loss_fn)}.*{column}"):
            step(zero, zero + column)


@pytest.mark.parametrize(
    ("options", "pattern"),
    [
        ({"amp": "int8"}, "amp takes 'bf16' or 'fp16', not 'int8'"),
        ({"amp": stepc.AMP("bf16", level="O3")}, "O3"),
        ({"amp": stepc.AMP("bf16", promote="no")}, "promote must be True or False"),
        ({"amp": stepc.AMP("fp16", init_scale=0)}, "amp-init-scale"),
        ({"fp8": "e4m3"}, "fp8 must be True or a stepc.FP8"),
        ({"fp8": stepc.FP8(history=0)}, "fp8-history"),
        ({"stages": 2}, "2 stages need a multiple of 2 ranks, not 1; start them with torchrun"),
        ({"stages": 0}, "stages must be a positive integer"),
        ({"stages": "head"}, "a count, or a list of submodules or names, not 'head'"),
        ({"stages": ["tail"]}, "submodules of the model, and 'tail' is not one"),
        ({"stages": [torch.nn.ReLU()]}, "the ReLU in it is not one"),
        ({"stages": ["head", "head"]}, "lists 'head' twice"),
        ({"schedule": "zigzag"}, "1f1b or f-then-b, not 'zigzag'"),
        ({"shard_optimizer": 2}, "shard_optimizer must be True or False"),
        ({"target": "sm_90"}, "target is for a model on the CPU"),
        ({"accumulate": 16}, r"'tokens' has fewer rows \(12\) than accumulate=16 micro-batches"),
        ({"accumulate": 5}, "input 'tokens' has 12 rows, which accumulate=5 does not divide"),
        ({"accumulate": 0}, "accumulate must be a positive integer"),
        ({"clip_grad_norm": -1}, "clip_grad_norm must be a positive number"),
        ({"timeout": 0}, "timeout must be a positive number"),
        ({"combine": "median"}, "median"),
        ({"disable": ["no-such-pass"]}, "no-such-pass"),
        ({"loss_fn": lambda model, tokens, _: model.logits(tokens)}, r"not float32\[12, 5\]"),
        ({"loss_fn": lambda *_: None}, "NoneType with no loss"),
    ],
)
def test_bad_options(options, pattern):
    with pytest.raises(stepc.Error, match=pattern):
        compiled(**options)


def test_a_short_batch_is_a_variant_on_the_same_state():
    assert_matches_eager(Classifier(), lambda i: classifier_batch(i, rows=5 if i % 3 == 2 else 12))


def test_variants_that_pile_up_are_a_warning():
    _, _, step = compiled()
    with pytest.warns(stepc.StepWarning, match="compiled 8 times") as caught:
        for rows in [*range(1, 8)] * 2:
            step(*classifier_batch(0, rows))
    assert [warning.filename for warning in caught] == [__file__]


def test_train_and_eval_modes():
    model, _, step = compiled(dropout=0.5)
    for training in (False, True, False):
        expected = model.eval()(TOKENS, LABELS)
        model.train(training)
        generator = torch.get_rng_state()
        assert torch.isclose(step(TOKENS, LABELS), expected) != training
        assert torch.equal(torch.get_rng_state(), generator) != training


@pytest.mark.parametrize("steps_before", [0, 2])
@pytest.mark.parametrize(
    "make_optimizer", [adamw, lambda m: torch.optim.SGD(m.parameters(), 0.1, 0.9, 0.5)]
)
def test_the_steps_own_state_dict(make_optimizer, steps_before):
    _, optimizer, step = compiled(make_optimizer=make_optimizer)
    optimizer.param_groups[0]["lr"] = 0.03
    for _ in range(steps_before):
        step(TOKENS, LABELS)
    saved = step.state_dict()
    expected = [step(TOKENS, LABELS) for _ in range(2)], step.state_dict()

    model, optimizer, step = compiled(make_optimizer=make_optimizer)
    assert model.state_dict().keys() < saved.keys()
    with refused(model, optimizer, r"lacks \['head.bias'\]"):
        step.load_state_dict({k: v for k, v in saved.items() if k != "head.bias"})
    with refused(model, optimizer, r"'head.bias' must be float32\[5\], not float32\[4\]"):
        step.load_state_dict(saved | {"head.bias": torch.zeros(4)})
    step.load_state_dict(saved)
    assert_same_bits(([step(TOKENS, LABELS) for _ in range(2)], step.state_dict()), expected)


def test_a_model_on_the_meta_device_gets_its_values_from_a_state_dict():
    _, _, source = compiled()
    source(TOKENS, LABELS)
    saved = source.state_dict()
    with torch.device("meta"):
        model = Classifier()
    weight = model.head.weight
    step = stepc.compile(model, adamw(model), (TOKENS, LABELS))
    for use in (step.state_dict, lambda: step(TOKENS, LABELS)):
        with pytest.raises(stepc.Error, match=r"'table.weight' is on the meta device; give it"):
            use()
    with pytest.raises(stepc.Error, match="so it has no values"):
        step.load_state_dict(model.state_dict(), strict=False)
    step.load_state_dict(saved)
    assert model.head.weight is weight and weight.is_cpu and weight.requires_grad
    assert_same_bits(step(TOKENS, LABELS), source(TOKENS, LABELS))
    assert_same_bits(step.state_dict(), source.state_dict())


def test_pytorchs_threads_are_left_asleep():
    """They would spin on the step's cores. OpenMP makes its threads when it first needs them."""
    script = """
import os, torch, stepc
torch.set_num_threads(1)
model, x = torch.nn.Linear(300, 300), torch.randn(300, 300).t()
model.weight.data = model.weight.data.t()
optimizer = torch.optim.AdamW(model.parameters())
torch.set_num_threads(2)
step = stepc.compile(model, optimizer, (x,), lambda model, x: model(x).square().mean())
step(x), step(x)
threads = len(os.listdir("/proc/self/task"))
assert torch.get_num_threads() == 2
x.clone()
assert len(os.listdir("/proc/self/task")) == threads + 1
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_stepc_run_gives_the_same_bits(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OMP_NUM_THREADS", str(torch.get_num_threads()))
    _, _, step = compiled(dropout=0.5)
    step(TOKENS, LABELS)
    step.save("step.stepc")
    save_file(step.state_dict(), "before.safetensors")
    save_file({"tokens": TOKENS[None], "labels": LABELS[None]}, "data.safetensors")
    files = {"state": "before", "data": "data", "save": "after", "results": "results"}
    options = [f"--{option}={name}.safetensors" for option, name in files.items()]
    subprocess.run(["stepc-run", "step.stepc", *options], check=True)

    assert_same_bits(load_file("results.safetensors")["0"], step(TOKENS, LABELS))
    actual, expected = load_file("after.safetensors"), step.state_dict()
    del actual["seed"], expected["seed"]
    assert_same_bits(actual, expected)


def test_saving_where_it_cannot(tmp_path):
    with pytest.raises(stepc.Error, match=r"cannot write .*No such file"):
        compiled()[2].save(tmp_path / "absent" / "step.stepc")


def test_ir_and_report():
    _, _, step = compiled()
    assert "train.grad" in step.ir() and "train.grad" not in step.ir(after="autodiff")
    with pytest.raises(stepc.Error, match="no-such-pass"):
        step.ir(after="no-such-pass")
    report = step.report()
    assert report["peak_bytes"] > 0 and report["launches"] > 0 and report["collectives"] == 0


@pytest.mark.usefixtures("empty_cache")
def test_cache():
    def cache(edit=lambda model: None, rows=12, factor=1.5, make_optimizer=adamw, **options):
        model = Classifier()
        edit(model)
        options.setdefault("loss_fn", lambda model, tokens, labels: model(tokens, labels) * factor)
        step = stepc.compile(model, make_optimizer(model), classifier_batch(0, rows), **options)
        return step.report()["cache"]

    def untied(model):
        model.head = torch.nn.Linear(8, 11)

    def tied(model):
        untied(model)
        model.head.weight = model.table.weight

    assert cache() == "miss"
    assert cache() == "hit"
    assert cache(make_optimizer=lambda m: torch.optim.AdamW(m.parameters(), lr=0.5)) == "hit"
    assert cache(loss_fn=lambda model, tokens, labels: model(tokens, labels) * 1.5) == "hit"
    for change in (
        {"factor": 1.5000001},
        {"rows": 6},
        {"edit": untied},
        {"edit": tied},
        {"edit": lambda model: model.head.requires_grad_(False)},
        {"make_optimizer": lambda model: torch.optim.SGD(model.parameters())},
        {"clip_grad_norm": 1.0},
        {"accumulate": 2},
        {"disable": ["fuse-kernels"]},
    ):
        assert cache(**change) == "miss", change
