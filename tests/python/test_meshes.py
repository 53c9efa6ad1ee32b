"""Pipelines and sharded optimizers, on two, three and four ranks."""

import mesh_scenarios
import pytest
from scenarios import assert_passed, launch

CASES = [(ranks, name) for ranks, names in mesh_scenarios.SCENARIOS.items() for name in names]


@pytest.fixture(scope="module")
def launched(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outcomes")
    return folder, launch(mesh_scenarios.__file__, folder)


@pytest.mark.parametrize(("ranks", "name"), CASES)
def test_scenario(launched, ranks, name):
    folder, process = launched
    assert_passed(folder / str(ranks), name, ranks, process)


def test_the_ranks_exit_cleanly(launched):
    _, process = launched
    assert process.returncode == 0, process.stderr
