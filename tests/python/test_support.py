"""The comparison that the other tests rely on notices small faults, and NaN."""

import math

import pytest
import torch
from support import Run, assert_runs_match


def run(loss=2.0, gradient=1.0, change=1.0):
    return Run([loss], {"w": torch.tensor([gradient])}, {"w": torch.tensor([change])})


@pytest.mark.parametrize(("name", "value"), [("loss", 2.001), ("gradient", 1.001), ("change", 1.1)])
def test_notices(name, value):
    assert_runs_match(run(), run())
    for wrong in (value, math.nan):
        with pytest.raises(AssertionError):
            assert_runs_match(run(**{name: wrong}), run())
