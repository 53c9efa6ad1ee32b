"""Runs what is installed as a user would: outside ./dev's environment and outside the checkout."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
TOOLCHAIN = Path(os.environ["STEPC_TOOLCHAIN"])


def succeed(command, **options):
    process = subprocess.run(command, capture_output=True, text=True, timeout=3600, **options)
    assert process.returncode == 0, process.stdout + process.stderr
    return process


def dev(*arguments):
    return succeed([ROOT / "dev", *arguments]).stdout


class User:
    def __init__(self, home):
        self.home = home
        self.environment = {"HOME": str(home), "PATH": "/usr/bin:/bin"}

    def run(self, *command, **variables):
        """Also checks that the loader opened nothing of the toolchain or of the build."""
        log = self.home / "loaded"
        variables = self.environment | variables | {"LD_DEBUG": "files", "LD_DEBUG_OUTPUT": log}
        output = succeed(command, cwd=self.home, env=variables).stdout
        traces = list(self.home.glob("loaded.*"))
        loaded = "".join(trace.read_text() for trace in traces)
        for trace in traces:
            trace.unlink()
        assert "calling init" in loaded
        assert str(TOOLCHAIN) not in loaded and "/bazel-out/" not in loaded
        return output

    def train_spirals(self, commands, **variables):
        """With all three commands. Returns the last loss."""
        examples = ROOT / "examples"
        self.run(
            commands / "stepc-opt", examples / "spirals.mlir", "--canonicalize", "-o", "s.mlir"
        )
        self.run(commands / "stepc", "compile", "s.mlir", "-o", "s.stepc")
        data = examples / "spirals.safetensors"
        options = ["--data", data, "--steps", "500", "--results", "results", "--quiet"]
        self.run(commands / "stepc-run", "s.stepc", *options, **variables)
        return memoryview((self.home / "results").read_bytes()[-4:]).cast("f")[0]
