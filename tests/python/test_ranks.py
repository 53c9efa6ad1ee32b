"""Two data-parallel ranks under torchrun."""

import pytest
import rank_scenarios
from scenarios import assert_passed, launch

TORCHRUN = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--local-addr=127.0.0.1"]
TORCHRUN += ["--rdzv-backend=c10d", "--rdzv-conf=store_type=file"]


@pytest.fixture(scope="module")
def launched(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outcomes")
    endpoint = f"--rdzv-endpoint={folder}/launcher"
    return folder, launch(*TORCHRUN, endpoint, rank_scenarios.__file__, folder)


@pytest.mark.parametrize("name", rank_scenarios.SCENARIOS)
def test_scenario(launched, name):
    folder, process = launched
    assert_passed(folder, name, 2, process)


def test_the_ranks_exit_cleanly(launched):
    _, process = launched
    assert process.returncode == 0, process.stderr
