"""pip builds a wheel of the checkout, and it works in a virtual environment of its own."""

import base64
import hashlib
import subprocess
import sys
import tarfile
import zipfile

import pytest
from installed import ROOT, succeed

TRAIN = """
import copy, sys, torch, stepc
assert stepc.__file__.startswith(sys.prefix)
model = torch.nn.Linear(4, 3)
eager, x = copy.deepcopy(model), torch.randn(8, 4)
loss_fn = lambda model, x: model(x).square().mean()
stepc.compile(model, torch.optim.SGD(model.parameters(), lr=1), (x,), loss_fn=loss_fn)(x)
loss_fn(eager, x).backward()
torch.testing.assert_close(model.weight, eager.weight - eager.weight.grad)
"""
PIP = [sys.executable, "-I", "-m", "pip", "--no-cache-dir"]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    succeed([*PIP, "wheel", "--no-index", "--wheel-dir", folder, ROOT])
    (path,) = folder.iterdir()
    return path


@pytest.fixture(scope="module")
def commands(wheel, tmp_path_factory):
    """The environment borrows PyTorch from the tests' own."""
    folder = tmp_path_factory.mktemp("venv")
    succeed([sys.executable, "-m", "venv", "--without-pip", "--system-site-packages", folder])
    succeed([*PIP, "--python", folder / "bin/python", "install", "--no-index", wheel])
    return folder / "bin"


def test_pytorch_trains(commands, user):
    user.run(commands / "python", "-c", TRAIN)


def test_the_three_commands_come_along(commands, user):
    assert user.train_spirals(commands) < 0.2
    command = [commands / "stepc", "compile", "absent"]
    process = subprocess.run(command, env=user.environment, capture_output=True)
    assert process.returncode == 1 and b"absent" in process.stderr


def test_it_holds_every_module_and_records_every_file(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
        (record,) = (name for name in names if name.endswith(".dist-info/RECORD"))
        rows = [line.split(",") for line in archive.read(record).decode().splitlines()]
        digest = hashlib.sha256(archive.read("stepc/bin/stepc-run")).digest()
    hashes = {name: recorded for name, recorded, _ in rows}
    assert set(hashes) == names
    assert (
        hashes["stepc/bin/stepc-run"] + "=" == "sha256=" + base64.urlsafe_b64encode(digest).decode()
    )
    python = ROOT / "python"
    assert {str(path.relative_to(python)) for path in python.rglob("*.py")} <= names
    assert record.replace("RECORD", "licenses/NOTICE") in names


def test_an_sdist_holds_what_builds_it(tmp_path):
    code = "import sys, distribution.backend as backend; print(backend.build_sdist(sys.argv[1]))"
    name = succeed([sys.executable, "-c", code, tmp_path], cwd=ROOT).stdout.strip()
    with tarfile.open(tmp_path / name) as archive:
        modes = {entry.name.partition("/")[2]: entry.mode for entry in archive}
    assert {"PKG-INFO", "pyproject.toml", ".bazelrc", "distribution/backend.py"} <= set(modes)
    assert modes["dev"] & 0o100
