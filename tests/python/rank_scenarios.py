"""Run by torchrun on two ranks. Writes each scenario's outcome to FOLDER/<name>.<rank>."""

import os
import sys
import time
import warnings
from functools import partial
from pathlib import Path

import pytest
import torch
import torch.distributed as dist
from fp8_support import scaling_states, train_small_gpt
from scenarios import of_every_rank, run_scenarios, share, write_outcome
from simulated_gpu import SimulatedGpu, controls
from split_losses import LOSSES, several_terms, uneven_batch
from support import (
    Classifier,
    adamw,
    assert_matches_eager,
    assert_same_bits,
    classifier_batch,
    eager_step,
    refused,
)

import models
import stepc
from stepc.torch import devices


def matches(loss_fn, **options):
    model = Classifier()
    step, eager = assert_matches_eager(model, uneven_batch, loss_fn, share=share, **options)
    assert_same_bits(*of_every_rank(model.state_dict()))
    if "clip_grad_norm" in options:
        torch.testing.assert_close(step.grad_norm, eager.grad_norm)


def gpt():
    step, _ = assert_matches_eager(*models.build("gpt-tiny"), share=share, bucket_bytes=100_000)
    report = step.report()
    assert report["bucket_copy_bytes"] == 0 and report["collectives"] > 4


def check_has_one_verdict():
    def loss_fn(model, tokens, labels):
        return model(tokens, labels) * float(os.environ.get("GAIN_OF_THE_LOSS", 1))

    model = Classifier()
    step = stepc.compile(model, adamw(model), share(classifier_batch(0)), loss_fn)
    for ignored in (slice(6), slice(6, None)):
        tokens, labels = classifier_batch(0)
        labels[ignored] = -100
        with warnings.catch_warnings():  # Until it is weighed, such a share's loss is NaN.
            warnings.filterwarnings("ignore", ".*the passes up to weigh-loss are not checked")
            first, second = of_every_rank(step.check(share((tokens, labels))).verdicts)
        assert first == second and first[-1][1] == "matches the generated code, on one rank"
    labels[-1] = 7
    with pytest.raises(stepc.Error, match="the step fails on this batch"):
        step.check(share((tokens, labels)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GAIN_OF_THE_LOSS", str(1 + dist.get_rank()))
        with pytest.raises(stepc.Error, match="on rank 1, the step runs another program"):
            step.check(share(classifier_batch(0)))


def passes_change_no_bits():
    def train(*disable):
        torch.manual_seed(0)
        model = Classifier()
        step = stepc.compile(model, adamw(model), share(uneven_batch(0)), disable=disable)
        return [step(*share(uneven_batch(i))) for i in range(3)], model.state_dict()

    expected = train()
    for name in ("fuse-allreduce", "hoist-coalesce-tensor", "overlap-communication"):
        assert_same_bits(train(name), expected)


def fp8_scales_are_shared():
    for accumulate in (1, 2):
        fused = train_small_gpt(share, accumulate=accumulate)
        unfused = train_small_gpt(share, accumulate=accumulate, disable=["fuse-amax-updates"])
        assert_same_bits(fused.state_dict(), unfused.state_dict())
        assert_same_bits(*of_every_rank(scaling_states(fused)))
        report = fused.report()
        tables = [b for b in report["buckets"] if (b["reduction"], b["type"]) == ("max", "f32")]
        assert len(tables) == 1 and report["amax_update_launches"] == 1
        assert report["bucket_copy_bytes"] == 0


def on_simulated_gpus():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(devices, "device_at", SimulatedGpu)
        matches(several_terms, accumulate=2, clip_grad_norm=0.1)
    assert controls().stepc_sim_counter(b"collectives_run") > 0


def short_batch():
    assert_matches_eager(Classifier(), lambda i: classifier_batch(i, 12 - i % 2 * 8), share=share)


def starts_from_rank_zero():
    torch.manual_seed(dist.get_rank())
    model, own = Classifier(), torch.tensor(1.0 + dist.get_rank())
    model.register_buffer("unused", torch.randn(2, 3).t())
    first = of_every_rank(model.state_dict())[0]
    stepc.compile(model, adamw(model), classifier_batch(0), lambda m, *batch: m(*batch) * own)
    assert_same_bits(model.state_dict(), first)
    assert own == 1 + dist.get_rank()


def wrapped_in_ddp():
    inner, batch = Classifier(), uneven_batch(0)
    model = torch.nn.parallel.DistributedDataParallel(inner)
    expected = inner(*batch)
    step = stepc.compile(model, adamw(model), share(batch))
    torch.testing.assert_close(step(*share(batch)), expected)
    assert model.state_dict().keys() < step.state_dict().keys()


def takes_turns_with_ddp():
    def train(is_compiled):
        torch.manual_seed(0)
        model = torch.nn.parallel.DistributedDataParallel(Classifier())
        optimizer = torch.optim.SGD(model.parameters(), 0.1, momentum=0.9)
        steps = [eager_step(model, optimizer)] * 2
        if is_compiled:
            steps[0] = stepc.compile(model, optimizer, share(classifier_batch(0)))
        for i in range(5):
            steps[i % 2](*share(classifier_batch(i)))
            with torch.no_grad():
                model(*classifier_batch(i))
        return model.state_dict()

    torch.testing.assert_close(train(True), train(False))


def different_learning_rates():
    model, batch = Classifier(), classifier_batch(0)
    optimizer = adamw(model)
    step = stepc.compile(model, optimizer, batch)
    for steps in (100, 1):  # They are compared at the first step, and at each hundredth after it.
        optimizer.param_groups[0]["lr"] = 0.25 * (1 + dist.get_rank())
        with refused(model, optimizer, "param_groups.0.lr is 0.5 on rank 1 but 0.25 on rank 0"):
            step(*batch)
        optimizer.param_groups[0]["lr"] = 0.001
        for _ in range(steps):
            step(*batch)


def dropout_differs_between_ranks():
    model, tokens = Classifier(dropout=0.5), torch.zeros(8, dtype=torch.int64)
    step = stepc.compile(model, adamw(model), (tokens,), lambda m, t: ((y := m.logits(t)).sum(), y))
    assert not torch.equal(*of_every_rank(step(tokens)[1]))


def fault_on_one_rank():
    model, (tokens, labels) = Classifier(), classifier_batch(0)
    optimizer = adamw(model)
    step = stepc.compile(model, optimizer, (tokens, labels))
    with refused(model, optimizer, "99"):
        step(tokens, labels if dist.get_rank() == 0 else torch.full_like(labels, 99))
    assert step(tokens, labels).isfinite()


def different_programs():
    model = Classifier()
    with pytest.raises(stepc.Error, match="different steps"):
        stepc.compile(model, adamw(model), classifier_batch(0, 4 + dist.get_rank()))


def compile_error_on_one_rank():
    def loss_fn(model, *batch):
        return model(*batch).lgamma() if dist.get_rank() else model(*batch)

    model = Classifier()
    with pytest.raises(stepc.Error, match="lgamma"):
        stepc.compile(model, adamw(model), classifier_batch(0), loss_fn)


def stalled_rank():
    model, batch = Classifier(), classifier_batch(0)
    stepc.compile(model, adamw(model), batch)  # So that the short timeout need not cover this.
    step = stepc.compile(model, adamw(model), batch, timeout=3)
    step(*batch)
    if dist.get_rank() == 0:
        with pytest.raises(stepc.Error, match="allreduce"):
            step(*batch)
        with pytest.raises(stepc.Error, match="earlier"):
            step(*batch)
    dist.barrier()


def dead_rank():
    """Comes last. The rank leaves with status 0, or torchrun would end the other one."""
    model, batch = Classifier(), classifier_batch(0)
    step = stepc.compile(model, adamw(model), batch)
    step(*batch)
    if dist.get_rank() == 0:
        time.sleep(0.5)
        with pytest.raises(stepc.Error, match="allreduce"):
            step(*batch)
    else:
        write_outcome(Path(sys.argv[1]), "dead_rank", "passed")
        os._exit(0)


SCENARIOS = {
    **{loss_fn.__name__: partial(matches, loss_fn) for loss_fn in LOSSES},
    "clipping": partial(matches, several_terms, clip_grad_norm=0.1),
    "accumulation": partial(matches, several_terms, accumulate=3),
    **{
        scenario.__name__: scenario
        for scenario in (
            gpt,
            passes_change_no_bits,
            fp8_scales_are_shared,
            on_simulated_gpus,
            check_has_one_verdict,
            short_batch,
            starts_from_rank_zero,
            wrapped_in_ddp,
            takes_turns_with_ddp,
            different_learning_rates,
            dropout_differs_between_ranks,
            fault_on_one_rank,
            different_programs,
            compile_error_on_one_rank,
            stalled_rank,
            dead_rank,
        )
    },
}


if __name__ == "__main__":
    run_scenarios(SCENARIOS, Path(sys.argv[1]), int(os.environ["RANK"]), 2)
