import copy
import json

import pytest
import torch
from support import Classifier, adamw, classifier_batch

import stepc


def test_a_profiled_step_is_a_step_like_any_other():
    model = Classifier()
    twin = copy.deepcopy(model)
    batch = classifier_batch(0)
    stepc.compile(model, adamw(model), batch).profile(*batch)
    stepc.compile(twin, adamw(twin), batch)(*batch)
    assert all(map(torch.equal, model.parameters(), twin.parameters()))


def test_events_fill_the_step_and_name_their_source(tmp_path):
    model = Classifier()
    batch = classifier_batch(0)
    step = stepc.compile(model, adamw(model), batch, accumulate=2)
    profile = step.profile(*batch)

    commands = [event for event in profile.events if event.kind != "step"]
    assert sum(event.seconds for event in commands) == pytest.approx(profile.seconds())
    products = [event for event in commands if event.kind == "matmul"]
    assert len(products) == step.report()["matmuls"]
    assert {event.micro_batch for event in products} == {0, 1}
    assert all("support.py:" in event.source for event in products)
    assert sum(event.flops for event in products) == 3 * 2 * 12 * (8 * 8 + 8 * 5)
    assert "GFLOP/s" in str(profile)

    profile.save(tmp_path / "trace.json")
    trace = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert sum(event["ph"] == "X" for event in trace) == len(profile.events)


def test_a_fault_ends_the_profile():
    model = Classifier()
    tokens, labels = classifier_batch(0)
    step = stepc.compile(model, adamw(model), (tokens, labels))
    with pytest.raises(stepc.Error, match="100"):
        step.profile(torch.full_like(tokens, 100), labels)
    assert sum(event.kind == "step" for event in step.profile(tokens, labels).events) == 1
