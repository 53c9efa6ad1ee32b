"""Compares a step whose state is divided among the ranks with one process."""

import copy
from unittest import mock

import torch.distributed as dist
from scenarios import of_every_rank, share
from support import Run, adamw, assert_runs_match, assert_same_bits, call, eager_step, record

import stepc


def compile_alone(*arguments, **options):
    """The step of a process that is not one of several."""
    with mock.patch.object(dist, "is_initialized", return_value=False):
        return stepc.compile(*arguments, **options)


def parameters_of(model):
    return {name: parameter.detach().clone() for name, parameter in model.named_parameters()}


def record_gathered(step, start, batches):
    """As `record` does, but from the state that the step gathers."""
    losses, gradients = [], {}
    for batch in batches:
        losses.append(call(step, batch).item())
        if not gradients:
            first = step.state_dict()
            factor = 1 - first["param_groups.0.betas.0"].item()
            trained = [name for name in start if f"{name}.exp_avg" in first]
            gradients = {name: first[f"{name}.exp_avg"] / factor for name in trained}
    end = step.state_dict()
    return Run(losses, gradients, {name: end[name] - start[name] for name in start})


def assert_mesh_matches_eager(model, batch, loss_fn=None, stages=1, **options):
    """Gives the step, its optimizer, and the eager step that it matched."""
    batches = [batch(i) for i in range(10)]
    reference = copy.deepcopy(model)
    optimizer = adamw(reference)
    eager = eager_step(reference, optimizer, loss_fn, options.get("clip_grad_norm"))
    expected = record(reference, optimizer, eager, batches)

    optimizer, shares = adamw(model), [share(each, stages) for each in batches]
    step = stepc.compile(model, optimizer, shares[0], loss_fn, stages=stages, **options)
    start = parameters_of(model)
    actual = record_gathered(step, start, shares)
    assert_runs_match(actual, expected)
    assert all(losses == actual.losses for losses in of_every_rank(actual.losses))
    for name, parameter in step.named_parameters():  # Each holder has the bits that were gathered.
        assert_same_bits(parameter - start[name], actual.changes[name])
    return step, optimizer, eager


def optimizer_bytes(optimizer):
    tensors = (tensor for entries in optimizer.state.values() for tensor in entries.values())
    return sum(tensor.untyped_storage().nbytes() for tensor in tensors)
