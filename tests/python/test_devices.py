"""What the front end does for a model on a GPU, as far as a machine without one can show it."""

from types import SimpleNamespace

import pytest
import torch
from support import Classifier, adamw, classifier_batch

import stepc
from stepc.torch.devices import device_at, place_of, target_for


def test_code_that_names_a_gpu_gives_the_same_program():
    def program(gpu):
        def loss_fn(model, tokens, labels):
            tokens = tokens.cuda() if gpu else tokens.to("cpu")
            device = torch.device("cuda", 0) if gpu else "cpu"
            weights = torch.arange(5, device=device) + torch.ones(5).to(device, torch.float32)
            return (model.logits(tokens) * weights).sum()

        model = Classifier()
        return stepc.compile(model, adamw(model), classifier_batch(0), loss_fn).ir()

    assert program(gpu=True) == program(gpu=False)


def test_the_default_device_does_not_reach_the_trace():
    def loss_fn(model, tokens, labels):
        return (model.logits(tokens) * torch.arange(5)).sum()

    model, batch = Classifier(), classifier_batch(0)
    expected = loss_fn(model, *batch)
    with torch.device("meta"):
        step = stepc.compile(model, adamw(model), batch, loss_fn)
    torch.testing.assert_close(step(*batch), expected)


def test_a_model_on_another_kind_of_device_is_refused():
    with pytest.raises(stepc.Error, match="on mps, which is neither the CPU nor an NVIDIA GPU"):
        device_at(torch.device("mps"))


def test_the_step_runs_on_the_gpu_that_has_any_parameter_or_else_the_batch():
    cpu, meta = torch.empty(1), torch.empty(1, device="meta")
    gpu = SimpleNamespace(device=torch.device("cuda:1"), is_meta=False)
    assert place_of([meta, cpu, gpu], [cpu]) == place_of([meta], [cpu, gpu]) == gpu.device
    assert place_of([meta, cpu], [gpu]) == place_of([meta], []) == cpu.device


def test_a_gpu_gets_the_latest_target_that_it_can_run():
    assert [target_for(n) for n in (80, 87, 90, 103)] == ["sm_80", "sm_86", "sm_90", "sm_100"]
    with pytest.raises(stepc.Error, match="is an sm_75; stepc needs sm_80 or later"):
        target_for(75)
