"""A compiled program on plain host memory."""

import array
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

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


TWO_RANKS = f"""
import sys, time
from stepc.host_program import HostProgram
from stepc.native import mpi

program = HostProgram({STEP!r}, [("ranks", "2")])
program.executor()
if mpi.rank() == 1:
    sys.exit(int(sys.argv[1]))
if sys.argv[1] == "1":
    program.executor().start_profile()
    program.executor().finish_profile()
time.sleep(1)
print("saved")
"""


def launch(status):
    variables = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "STEPC_TIMEOUT": "600"}
    command = ["mpiexec", "-n", "2", sys.executable, "-c", TWO_RANKS, str(status)]
    return subprocess.run(command, env=variables, capture_output=True, text=True, timeout=60)


def test_a_rank_that_exits_fails_those_that_wait_for_it():
    process = launch(1)
    assert process.returncode != 0 and "rank 1 has left the job" in process.stderr


def test_a_rank_may_end_while_another_still_works_alone():
    process = launch(0)
    assert (process.returncode, process.stdout) == (0, "saved\n"), process.stderr


def test_concurrent_compilations_leave_the_size_of_stacks_alone():
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: HostProgram(STEP, []), range(32)))
    assert threading.stack_size() == 0


@pytest.mark.parametrize("name", ["jax", "paddle"])
def test_a_front_end_says_which_framework_it_lacks(name, monkeypatch):
    monkeypatch.setitem(sys.modules, name, None)
    with pytest.raises(Error, match=rf"stepc\.{name} needs .*pip install {name}"):
        getattr(stepc, name)
