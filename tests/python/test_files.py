"""Files as people write and name them, and saves that are cut short."""

import os
import resource
import shutil
import signal
import socket
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from stepc.errors import Error
from stepc.files import write_atomically

EXAMPLES = Path(__file__).parents[2] / "examples"
SOURCE, DATA = EXAMPLES / "spirals.mlir", EXAMPLES / "spirals.safetensors"


def run(*command, status=0, **options):
    process = subprocess.run(command, capture_output=True, text=True, timeout=60, **options)
    assert process.returncode == status, process.stderr
    return process.stdout if status == 0 else process.stderr


@pytest.fixture(scope="module")
def artifact(tmp_path_factory):
    path = tmp_path_factory.mktemp("spirals") / "spirals.stepc"
    run("stepc", "compile", SOURCE, "-o", path)
    return path


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8-sig", "\n"), ("utf-8", "\r\n"), ("utf-8-sig", "\r\n")]
)
def test_ir_from_windows_trains_alike(artifact, tmp_path, encoding, newline):
    folder = tmp_path / "mes modèles"
    folder.mkdir()
    source, step, data = folder / "à la main.mlir", folder / "étape 1", folder / "données 一"
    source.write_text(SOURCE.read_text(), encoding=encoding, newline=newline)
    shutil.copy(DATA, data)
    assert run("stepc-opt", source) == run("stepc-opt", SOURCE)
    run("stepc", "compile", source, "-o", step)
    run("stepc-run", step, "--data", data, "--save", folder / "état final")
    run("stepc-run", artifact, "--data", DATA, "--save", tmp_path / "plain")
    assert (folder / "état final").read_bytes() == (tmp_path / "plain").read_bytes()


@pytest.mark.parametrize("command", [["stepc-opt"], ["stepc", "check"]])
def test_utf16_is_named(tmp_path, command):
    (tmp_path / "wide.mlir").write_text(SOURCE.read_text(), encoding="utf-16")
    assert "save it as UTF-8" in run(*command, tmp_path / "wide.mlir", status=1)


def test_a_binary_file_is_named(tmp_path):
    (tmp_path / "model.pdiparams").write_bytes(bytes(range(100)))
    assert "binary file" in run("stepc", "check", tmp_path / "model.pdiparams", status=1)


# `step.save` and `Profile.save` do this. Python would otherwise turn the signal into an error.
SAVE_FROM_PYTHON = """
import signal, sys
from stepc.files import write_atomically
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
write_atomically(sys.argv[1], bytes(1000))
"""


def die_while_writing():
    """The kernel kills the process in the middle of its first file."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))


@pytest.mark.parametrize(
    "writer", ["stepc", "stepc-opt", "--save", "--results", "--profile", "python"]
)
def test_a_kill_during_a_save_leaves_the_old_file(artifact, tmp_path, writer):
    command = {
        "stepc": ["stepc", "compile", SOURCE, "-o"],
        "stepc-opt": ["stepc-opt", SOURCE, "-o"],
        "python": [sys.executable, "-B", "-c", SAVE_FROM_PYTHON],
    }.get(writer, ["stepc-run", artifact, "--data", DATA, writer])
    path = tmp_path / "out"
    path.write_text("old")
    run(*command, path, status=-signal.SIGXFSZ, preexec_fn=die_while_writing)
    assert path.read_text() == "old"
    run(*command, path)
    assert path.stat().st_size > 20


def test_python_replaces_what_a_link_names_and_keeps_its_permissions(tmp_path):
    target, link = tmp_path / ("n" * 255), tmp_path / "link"
    link.symlink_to(target.name)
    write_atomically(link, b"old")
    target.chmod(0o600)
    write_atomically(link, b"new")
    assert link.is_symlink() and target.read_bytes() == b"new"
    assert stat.S_IMODE(target.stat().st_mode) == 0o600
    assert len(os.listdir(tmp_path)) == 2


def test_python_writes_to_a_pipe():
    reader, writer = os.pipe()
    with open(reader, "rb") as source, open(writer, "wb"):
        write_atomically(f"/dev/fd/{writer}", b"piped")
        assert source.read(5) == b"piped"


@pytest.mark.parametrize("writer", ["stepc-run", "python"])
def test_standard_output_may_be_a_socket(artifact, tmp_path, writer):
    command = {
        "stepc-run": ["stepc-run", artifact, "--data", DATA, "--save"],
        "python": [sys.executable, "-B", "-c", SAVE_FROM_PYTHON],
    }[writer]
    run(*command, tmp_path / "plain")
    ours, theirs = socket.socketpair()
    with ours, theirs, subprocess.Popen([*command, "/dev/stdout"], stdout=theirs) as process:
        theirs.close()
        with ours.makefile("rb") as stream:
            assert stream.read() == (tmp_path / "plain").read_bytes()
    assert process.returncode == 0


@pytest.mark.parametrize("name", ["", "absent/file", "absent/", "a\0b"])
def test_python_explains_a_path_that_cannot_be_written(tmp_path, name):
    with pytest.raises(Error, match="cannot write"):
        write_atomically(f"{tmp_path}/{name}", b"bytes")
    assert not os.listdir(tmp_path)
