"""A compiled program on plain host memory."""

import array
import sys

import pytest
from test_native import STEP

import stepc
from stepc.errors import Error
from stepc.host_program import HostProgram


def address(values):
    return values.buffer_info()[0]


def test_state_is_updated_wherever_it_lies():
    program = HostProgram(STEP, [])
    assert [(slot.name, slot.shape, slot.nbytes) for slot in program.states] == [("sum", (2,), 8)]
    first, second, x, old = (array.array("f", [n, n]) for n in (1, 2, 10, 0))
    for state in (first, first, second):
        program.run([address(state)], [address(x)], [address(old)])
    assert (first[0], second[0], old[0]) == (21, 12, 2)


def test_a_step_for_two_ranks_compiles_alone_but_needs_mpiexec_to_run():
    program = HostProgram(STEP, [("ranks", "2")])
    with pytest.raises(Error, match="for 2 ranks, but the job has 1"):
        program.executor()


@pytest.mark.parametrize("name", ["jax", "paddle"])
def test_a_front_end_says_which_framework_it_lacks(name, monkeypatch):
    monkeypatch.setitem(sys.modules, name, None)
    with pytest.raises(Error, match=rf"stepc\.{name} needs .*pip install {name}"):
        getattr(stepc, name)
