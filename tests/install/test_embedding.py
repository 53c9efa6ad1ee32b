"""The examples build with CMake against an installed prefix, and work."""

import re
import shutil
import subprocess

import pytest
from installed import ROOT, dev, succeed

DIVISIONS = """
train.step @train(%x: tensor<2xf32>) {
  %three = train.constant dense<3.0> : tensor<2xf32>
  %four = train.constant dense<4.0> : tensor<2xf32>
  %a = train.div %x, %three : tensor<2xf32>
  %b = train.div %a, %four : tensor<2xf32>
  train.return %b : tensor<2xf32>
}
"""


def build(example, prefix, folder, *options):
    source = ROOT / "examples" / example
    dev("cmake", "-S", source, "-B", folder, f"-DCMAKE_PREFIX_PATH={prefix}", *options)
    dev("cmake", "--build", folder, "--parallel", "2")
    return folder


@pytest.fixture(scope="module")
def mlir_project(prefix, tmp_path_factory):
    return build("mlir", prefix, tmp_path_factory.mktemp("mlir"))


@pytest.mark.skipif(not shutil.which("c++", path="/usr/bin"), reason="the system has no compiler")
def test_a_program_of_the_systems_compiler_trains(prefix, user):
    folder = build("cpp", prefix, user.home / "build", "-DCMAKE_CXX_COMPILER=/usr/bin/c++")
    losses = [float(loss) for loss in re.findall(r"loss (\S+)", user.run(folder / "train"))]
    assert losses[0] > 0.5 and losses[-1] < 0.2


def test_stepc_opt_runs_a_plugins_pass_among_its_own(prefix, mlir_project):
    plugin = f"--load-pass-plugin={mlir_project}/libexample_plugin.so"
    command = [prefix / "bin/stepc-opt", plugin]
    alone = "--pass-pipeline=builtin.module(multiply-by-inverse)"
    output = succeed([*command, alone], input=DIVISIONS).stdout
    assert re.findall(r"train\.(div|mul)", output) == ["div", "mul"]
    assert sorted(map(float, re.findall(r"dense<(.*?)>", output))) == [0.25, 3]
    mixed = "--pass-pipeline=builtin.module(multiply-by-inverse,stepc-pipeline)"
    assert "exec.program" in succeed([*command, mixed], input=DIVISIONS).stdout


def test_another_tool_runs_the_pipeline_as_stepc_opt_does(prefix, mlir_project):
    arguments = [ROOT / "examples/spirals.mlir", "--stepc-pipeline=ranks=2"]
    output = succeed([mlir_project / "example-opt", *arguments]).stdout
    assert "exec.program" in output
    assert output == succeed([prefix / "bin/stepc-opt", *arguments]).stdout


def test_cmake_names_a_component_that_is_missing(prefix, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.20)\nproject(p NONE)\n"
        "find_package(stepc REQUIRED COMPONENTS runtime python)\n"
    )
    command = [ROOT / "dev", "cmake", f"-DCMAKE_PREFIX_PATH={prefix}", "-B", "build"]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert process.returncode != 0 and "There is no 'python'" in process.stderr
