"""Forks each number of ranks in turn, and writes the outcomes to FOLDER/<ranks>/<name>.<rank>.

Forking imports PyTorch once for all. A second argument is a pattern for the names to run.
"""

import multiprocessing
import os
import re
import sys
from functools import partial
from pathlib import Path

import mesh_state_scenarios as state
import pytest
import torch
import torch.distributed as dist
import torch.nn.functional as F
from fp8_support import scaling_states, small_gpt
from hugging_face import gpt2, padded_batch
from mesh_support import (
    assert_mesh_matches_eager,
    compile_alone,
    optimizer_bytes,
    parameters_of,
    record_gathered,
)
from scenarios import of_every_rank, run_scenarios, share
from simulated_gpu import SimulatedGpu, controls
from split_losses import several_terms, uneven_batch
from support import Classifier, adamw, assert_runs_match, assert_same_bits, classifier_batch
from vision_models import assert_matches_parts, images, normed

import models
import stepc
from stepc.torch import devices

MODELS = {
    "gpt-tiny": lambda: models.build("gpt-tiny"),
    "gpt2": lambda: (gpt2(0, layers=4), padded_batch),
}


def pipeline(name, stages, **options):
    model, batch = MODELS[name]()
    accumulate = 4 // stepc.position(stages).data_size
    step, optimizer, _ = assert_mesh_matches_eager(
        model, batch, stages=stages, accumulate=accumulate, **options
    )
    held = dict(step.named_parameters())
    assert 0 < len(held) < len(list(model.parameters()))
    assert {*map(id, optimizer.state)} <= {*map(id, held.values())}


def sharded(**options):
    model, _ = models.build("gpt-tiny")

    def batch(i):
        return tuple(torch.randint(256, (2, 6, 16), generator=torch.Generator().manual_seed(i)))

    _, optimizer, _ = assert_mesh_matches_eager(model, batch, shard_optimizer=True, **options)
    whole = sum(2 * parameter.nbytes for parameter in model.parameters())
    assert whole <= optimizer_bytes(optimizer) * dist.get_world_size() <= 1.01 * whole


def clipping(**options):
    """With ignored labels, and a penalty on a weight."""
    step, _, eager = assert_mesh_matches_eager(
        Classifier(), uneven_batch, several_terms, accumulate=2, clip_grad_norm=0.1, **options
    )
    torch.testing.assert_close(step.grad_norm, eager.grad_norm)


def marked_stages():
    model, batch = models.build("gpt-tiny")
    starts = [model.blocks[0].norm2, "blocks.3"][: dist.get_world_size() - 1]
    step, _, _ = assert_mesh_matches_eager(model, batch, stages=starts, accumulate=2)
    names = of_every_rank([name for name, _ in step.named_parameters()])
    assert names[0][-1] == "blocks.0.out.bias" and "blocks.0.norm2.weight" in names[1]
    assert "tokens.weight" in names[0] and "tokens.weight" in names[-1]


def overflow_on_one_rank(stages=1, **options):
    def loss_fn(model, tokens, labels, gate):
        x = model.table(tokens)
        x = x + ((x.square() + 1) * gate[:, None]).sqrt()  # At 0, only the table's gradient fails.
        return F.cross_entropy(model.head(model.hidden(x)), labels)

    model, gate = Classifier(), torch.ones(12)
    good, bad = (share((*classifier_batch(0), g), stages) for g in (gate, gate.cumsum(0) - 1))
    amp = stepc.AMP("fp16", init_scale=1024)
    step = stepc.compile(model, adamw(model), good, loss_fn, amp=amp, stages=stages, **options)
    step(*good)
    before = step.state_dict()
    assert not step.skipped and step(*bad).isfinite()
    assert step.skipped and step.loss_scale == 512
    changed = {name for name, value in step.state_dict().items() if not value.equal(before[name])}
    assert changed == {"amp.loss_scale", "amp.skipped", "amp.good_steps"}
    step(*good)
    assert not step.skipped and not step.state_dict()["head.bias"].equal(before["head.bias"])


def as_undivided(make, stages=1, shard_optimizer=False, **options):
    """For what eager PyTorch does otherwise: stages against one process, pieces against none."""
    position, steps, runs = stepc.position(stages), [], []
    divided = partial(stepc.compile, stages=stages, shard_optimizer=shard_optimizer)
    reference = partial(stepc.compile, stages=stages) if shard_optimizer else compile_alone
    for compile in (reference, divided):
        torch.manual_seed(0)
        model, batch = make()
        is_alone = compile is compile_alone
        batches = [batch(i) if is_alone else share(batch(i), stages) for i in range(10)]
        accumulate = 2 * position.data_size if is_alone else 2
        steps.append(compile(model, adamw(model), batches[0], accumulate=accumulate, **options))
        torch.manual_seed(steps[-1].position.stage)  # Only the first stage's generator counts.
        runs.append(record_gathered(steps[-1], parameters_of(model), batches))
    assert_runs_match(runs[1], runs[0])
    return steps


def fp8(**mesh):
    steps = as_undivided(lambda: small_gpt(2), fp8=stepc.FP8(history=3), **mesh)
    expected, actual = map(scaling_states, steps)
    assert expected
    torch.testing.assert_close(actual, expected, rtol=1e-3, atol=0)


def bf16(**mesh):
    steps = as_undivided(lambda: small_gpt(2), amp="bf16", **mesh)
    assert steps[1].report()["casts"] > 0


def dropout(**mesh):
    assert " dropout " in as_undivided(lambda: (gpt2(0.2), padded_batch), **mesh)[1].ir()


def on_simulated_gpus(**options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(devices, "device_at", SimulatedGpu)
        before = controls().stepc_sim_counter(b"collectives_run")
        clipping(**options)
    assert controls().stepc_sim_counter(b"collectives_run") > before


def extras_reach_every_stage():
    def loss_fn(model, tokens, labels):
        return model(tokens, labels), (model.table(tokens), model.logits(tokens).mean())

    model, batch = Classifier(), classifier_batch(0)
    expected = loss_fn(model, *batch)
    step = stepc.compile(model, adamw(model), batch, loss_fn, stages=["head"], accumulate=3)
    torch.testing.assert_close(step(*batch), expected)


def fault_on_one_stage():
    model, (tokens, labels) = Classifier(), classifier_batch(0)
    step = stepc.compile(model, adamw(model), (tokens, labels), stages=2, accumulate=2)
    before = step.state_dict()
    for batch in ((tokens + 88, labels), (tokens, labels + 88)):
        with pytest.raises(stepc.Error, match=r"support.py:\d+"):
            step(*batch)
    assert_same_bits(step.state_dict(), before)
    assert step(tokens, labels).isfinite()


def refusals():
    """Each comes before any group is made, and without waiting for another rank."""
    model, batch = Classifier(), classifier_batch(0)
    model.spare = torch.nn.Linear(2, 2)
    cases = [
        ({"stages": 3}, "3 stages need a multiple of 3 ranks, not 4"),
        ({"stages": 4, "loss_fn": lambda model, *_: model.head.bias.sum()}, "too many stages: 4"),
        ({"stages": 2, "accumulate": 13}, "fewer rows"),
        ({"stages": ["spare"]}, "'spare' cannot start a stage, since it is never called"),
        ({"stages": ["head", "hidden", "dropout"]}, "lists 'head' before 'hidden'"),
    ]
    for rank in range(dist.get_world_size()):
        for options, pattern in cases if rank == dist.get_rank() else ():
            with pytest.MonkeyPatch.context() as patch, pytest.raises(stepc.Error, match=pattern):
                patch.setattr(dist, "new_group", None)
                stepc.compile(model, adamw(model), batch, **options)
        dist.barrier()


def different_shares():
    model, position = Classifier(), stepc.position(2)
    assert position == (dist.get_rank() // 2, 2, dist.get_rank() % 2, 2)
    step = stepc.compile(model, adamw(model), classifier_batch(0), stages=2)
    assert step.position == position
    with pytest.raises(stepc.Error, match="ranks 1 and 3 are stages of one pipeline"):
        step(*classifier_batch(dist.get_rank() // 3))
    assert step(*classifier_batch(position.data_rank)).isfinite()


def _pipelines(stages):
    return {
        f"{name}, {stages} stages, {schedule}": partial(pipeline, name, stages, schedule=schedule)
        for name in MODELS
        for schedule in ("1f1b", "f-then-b")
    }


def _named(*scenarios):
    return {scenario.__name__: scenario for scenario in scenarios}


def _on(label, scenarios, **options):
    return {f"{each.__name__}, {label}": partial(each, **options) for each in scenarios}


def batch_norm(stages):
    """Each data rank keeps the running statistics of its own micro-batches."""
    position = stepc.position(stages)
    own = range(2 * position.data_rank, 2 * position.data_rank + 2)
    split = partial(share, stages=stages)
    assert_matches_parts(normed(), 2 * position.data_size, own, split, accumulate=2, stages=stages)


def synchronised_batch_norm():
    model = torch.nn.SyncBatchNorm.convert_sync_batchnorm(normed())
    with pytest.raises(stepc.Error, match=r"vision_models.py:\d+.*SyncBatchNorm on several ranks"):
        stepc.compile(model, adamw(model), share(images(0)))


FEATURES = [clipping, overflow_on_one_rank]
DIVIDED_STATE = [
    state.checkpoints,
    state.adoption,
    state.two_shapes,
    state.rebuilt_for_each_step,
    state.checking,
]
SCENARIOS = {
    2: {
        **_pipelines(2),
        **_on("2 stages", [*FEATURES, *DIVIDED_STATE, on_simulated_gpus], stages=["hidden"]),
        **_on("sharded", [*FEATURES, *DIVIDED_STATE, on_simulated_gpus], shard_optimizer=True),
        **_on("1 stage", [batch_norm], stages=1),
        **_on("2 stages", [batch_norm], stages=2),
        **_named(synchronised_batch_norm),
        **_named(sharded, marked_stages, extras_reach_every_stage),
        **_on("2 stages", [fp8, bf16, dropout, state.resuming_wrongly], stages=2),
        **_on("sharded", [fp8, bf16, state.resuming_wrongly], shard_optimizer=True),
        **_named(fault_on_one_stage, state.cuts_stay_for_other_shapes, state.meta_model),
        **_named(state.other_stages_on_meta, state.stale_weights, state.partial_optimizer),
        **_on("compiled later", [state.another_mesh_needs_the_whole_state], is_earlier=False),
        **_on("compiled earlier", [state.another_mesh_needs_the_whole_state], is_earlier=True),
        **_named(state.gathering_on_one_rank, state.loading_on_one_rank),
    },
    3: {
        **_named(sharded, marked_stages),
        **_on("sharded", [clipping, state.checkpoints, state.adoption], shard_optimizer=True),
    },
    4: {
        **_pipelines(4),
        **_pipelines(2),
        "gpt2, 2 stages, sharded": partial(pipeline, "gpt2", 2, shard_optimizer=True),
        **_on("2 stages, sharded", [*FEATURES, *DIVIDED_STATE], stages=2, shard_optimizer=True),
        **_on("2 stages", [fp8], stages=2),
        **_on("2 stages, sharded", [dropout], stages=2, shard_optimizer=True),
        **_named(refusals, different_shares),
    },
}


def run_rank(scenarios, folder, rank, ranks):
    os.environ.update(LOCAL_RANK=str(rank), LOCAL_WORLD_SIZE=str(ranks))
    run_scenarios(scenarios, folder, rank, ranks)


def main(folder, pattern=""):
    torch.set_num_threads(1)
    adamw(gpt2(0))  # Each imports much on first use.
    failures = 0
    for ranks, scenarios in SCENARIOS.items():
        chosen = {k: v for k, v in scenarios.items() if re.search(pattern, f"{ranks}: {k}")}
        if not chosen:
            continue
        outcomes = Path(folder) / str(ranks)
        outcomes.mkdir(parents=True)
        fork = partial(multiprocessing.get_context("fork").Process, target=run_rank)
        processes = [fork(args=(chosen, outcomes, rank, ranks)) for rank in range(ranks)]
        for process in processes:
            process.start()
        for process in processes:
            process.join()
            failures += process.exitcode != 0
    return failures


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
