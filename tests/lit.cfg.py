"""Runs the RUN lines of a .mlir file, from the root of a Bazel test's runfiles."""

import os
from pathlib import Path

import lit.formats

config = globals()["config"]  # lit passes it in.
root = Path.cwd()
toolchain = Path(os.environ["STEPC_TOOLCHAIN"])
scratch = Path(os.environ["TEST_TMPDIR"])

config.name = "stepc"
config.suffixes = [".mlir"]
config.test_format = lit.formats.ShTest()
config.test_source_root = str(root / "tests")
config.test_exec_root = str(scratch)
config.substitutions.append(("%root", str(root)))
config.environment["STEPC_CACHE_DIR"] = str(scratch / "cache")
config.environment["PATH"] = os.pathsep.join(
    [
        str(root / "tools"),
        str(root / "tests/tools"),
        str(toolchain / "libexec/llvm"),
        str(toolchain / "bin"),
        str(Path(os.environ["STEPC_CUDA"]) / "bin"),
        os.environ["PATH"],
    ]
)
