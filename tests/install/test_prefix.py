"""`./dev install` gives a prefix that stands alone, and whose libraries suit any host."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from installed import ROOT, TOOLCHAIN, succeed

from stepc.native import library

PARTS = ["compiler", "runtime"]


@pytest.mark.parametrize("engine", ["sse2", "onednn"])
def test_the_commands_train(prefix, user, engine):
    assert user.train_spirals(prefix / "bin", STEPC_MATMUL=engine) < 0.2


def test_a_gpu_needs_no_toolkit_to_be_compiled_for(prefix, user):
    user.run(
        prefix / "bin/stepc", "compile", ROOT / "examples/spirals.mlir", "--target=sm_90", "-os"
    )
    assert b".target sm_90" in (user.home / "s").read_bytes()


def test_ranks_use_the_mpi_of_their_launcher(prefix, user):
    user.run(prefix / "bin/stepc", "compile", ROOT / "examples/spirals.mlir", "--ranks=2", "-os")
    train = [prefix / "bin/stepc-run", "s", "--data", ROOT / "examples/spirals.safetensors"]
    environment = user.environment | {"PATH": f"{TOOLCHAIN}/bin:/usr/bin:/bin"}
    assert "step" in succeed(["mpiexec", "-n", "2", *train], cwd=user.home, env=environment).stdout


def test_licences_come_along(prefix):
    folder = prefix / "share/licenses/stepc"
    works = re.findall(r"^(\S+) \S+ \(", (folder / "NOTICE").read_text(), re.MULTILINE)
    assert {"llvmdev", "cuda-nvvm-impl", "onednn", "libstdcxx"} <= set(works)
    for work in works:
        assert any(path.is_file() for path in (folder / work).rglob("*")), work
    terms = (folder / "cuda-nvvm-impl/nvvm/LICENSE").read_text()
    assert "libdevice.10.bc" in terms.partition("may be distributed with")[2]


@pytest.mark.parametrize("arguments", [[], ["--help"], ["a", "b"], ["/dev/null/a"]])
def test_a_bad_prefix_is_refused_before_the_build(arguments):
    process = subprocess.run([ROOT / "dev", "install", *arguments], capture_output=True, text=True)
    assert process.returncode == 1
    assert "dev: " in process.stderr and "building" not in process.stderr


@pytest.mark.parametrize("part", PARTS)
def test_a_library_exports_its_header_and_nothing_else(prefix, part):
    header = (prefix / f"include/stepc/{part}.h").read_text()
    code = re.sub(r"/\*.*?\*/", "", header, flags=re.DOTALL)
    listing = succeed(["llvm-nm", "-Dj", "--defined-only", prefix / f"lib/libstepc_{part}.so"])
    assert sorted(listing.stdout.split()) == sorted(re.findall(r"(stepc_\w+)\(", code))
    assert f"STEPC_{part.upper()}_API_VERSION {library.API_VERSIONS[part]}\n" in code


def test_the_headers_are_c99(prefix):
    program = "".join(f"#include <stepc/{part}.h>\n" for part in PARTS)
    strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wstrict-prototypes", "-Werror"]
    succeed(
        ["clang", *strict, "-fsyntax-only", "-I", prefix / "include", "-xc", "-"], input=program
    )


def test_threads_compile_at_once_beside_another_llvm(prefix, tmp_path):
    variables = {"STEPC_LIBRARY_PATH": str(prefix / "lib"), "STEPC_CACHE_DIR": str(tmp_path)}
    script = Path(__file__).with_name("beside_llvm.py")
    process = succeed([sys.executable, script], env=os.environ | variables)
    assert (process.stdout, process.stderr) == ("", "")
