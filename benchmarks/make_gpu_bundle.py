"""Makes a folder that checks and times stepc on a machine with a GPU and PyTorch."""

import argparse
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import torch

import amax
import stepc
from gpu.cases import CASES, TIMED
from gpu.checks import FP8_CASTS
from stepc.native import compiler, library
from stepc.torch.batch import Batch
from stepc.torch.capture import Objective
from stepc.torch.options import Options
from stepc.torch.program import write_program

HERE = Path(__file__).parent
SCRIPT = "run_gpu_bundle.py"
WITHOUT_FP8 = ("sm_80", "sm_86")

Source = tuple[str, compiler.Options]


def source_of(name: str, target: str) -> Source:
    case = CASES[name]
    options = Options(
        target,
        tf32=case.tf32,
        amp=case.amp,
        fp8=case.fp8,
        accumulate=case.accumulate,
        clip_grad_norm=case.clip_grad_norm,
        disable=case.disable,
    )
    model, optimizer = case.start(torch.device("cpu"))
    inputs = case.batch(0)
    objective = Objective(model, None, Batch(inputs, {}, []))
    return write_program(objective, optimizer, inputs, options).text, options.for_compiler()


def _sources(target: str, timed: bool) -> Iterator[tuple[str, Source]]:
    has_fp8 = target not in WITHOUT_FP8
    for name, case in CASES.items():
        if (has_fp8 or not case.fp8) and (timed or name not in TIMED):
            yield name, source_of(name, target)
    options = [("target", target)]
    if has_fp8:
        yield "fp8-casts", (FP8_CASTS, options)
    if timed:
        yield "amax-fused", (amax.program(1), options)
        yield "amax-unfused", (amax.program(1), [*options, ("disable", "fuse-amax-updates")])


def _copy_runtime(folder: Path) -> None:
    """With the toolchain's libraries that it links. They all look for each other beside them."""
    runtime = library.find("runtime")
    listing = subprocess.run(["ldd", runtime], check=True, capture_output=True, text=True).stdout
    needed = [Path(path) for path in re.findall(r"=> (/.*) \(0x", listing)]
    toolchain = Path(os.environ["STEPC_TOOLCHAIN"])
    folder.mkdir()
    for path in [runtime, *(path for path in needed if path.is_relative_to(toolchain))]:
        command = ["llvm-objcopy", "--strip-unneeded", str(path), str(folder / path.name)]
        subprocess.run(command, check=True)


def make(folder: Path, target: str, timed: bool = True) -> None:
    # Compiling comes first, so that a failure leaves an earlier bundle as it was.
    artifacts = {name: compiler.compile_text(*source) for name, source in _sources(target, timed)}
    if (folder / SCRIPT).exists():
        shutil.rmtree(folder)
    (folder / "artifacts").mkdir(parents=True)
    for name, output in artifacts.items():
        (folder / "artifacts" / f"{name}.stepc").write_bytes(output.data)
    for package in (HERE / "gpu", Path(stepc.__file__).parent):
        shutil.copytree(
            package, folder / package.name, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in (SCRIPT, "models.py"):
        shutil.copy(HERE / name, folder)
    _copy_runtime(folder / "stepc" / "lib")


def _is_replaceable(folder: Path) -> bool:
    is_bundle = (folder / SCRIPT).exists() and (folder / "artifacts").is_dir()
    return is_bundle or not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev gpu-bundle", description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path("gpu-bundle"))
    parser.add_argument("--target", default="sm_90", help="the oldest GPU to run on (sm_90)")
    parser.add_argument("--checks-only", action="store_true", help="leave out what is timed")
    arguments = parser.parse_args()
    folder = arguments.folder
    if not arguments.target.startswith("sm_"):
        parser.error(f"the target must be a GPU, such as sm_90, not {arguments.target}")
    if not _is_replaceable(folder):
        parser.error(f"{folder} holds something other than a bundle")
    try:
        make(folder, arguments.target, timed=not arguments.checks_only)
    except stepc.Error as error:
        sys.exit(str(error))
    size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    print(f"Made {folder} ({size / 2**20:.1f} MiB). With a GPU, run: python {folder / SCRIPT}")


if __name__ == "__main__":
    main()
