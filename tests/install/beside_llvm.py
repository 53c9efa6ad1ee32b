"""Compiles on many threads, in a fresh process whose global symbols hold another LLVM and MLIR.

They are of the compiler's own version, so that every symbol that could clash does.
"""

import ctypes
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from installed import ROOT, TOOLCHAIN

import stepc
from stepc.native import compiler

STEP = (ROOT / "examples/spirals.mlir").read_text()
TARGETS = ["cpu", "sm_90"] * 3
start = threading.Barrier(len(TARGETS))


def compile_variant(index):
    """Its own program, and its own error, which no other thread may see."""
    options = [("target", TARGETS[index])]
    artifact = compiler.compile_text(STEP.replace("<64x", f"<{60 + index}x"), options)
    with pytest.raises(stepc.Error) as raised:
        compiler.compile_text(STEP.replace("train.gelu", f"train.op{index}"), options)
    assert f"train.op{index}" in str(raised.value) and str(raised.value).count("train.op") == 1
    assert not artifact.was_cached
    return artifact.data


def compile_with_the_others(index):
    start.wait()
    return compile_variant(index)


def targets_of(llvm):
    llvm.LLVMGetFirstTarget.restype = llvm.LLVMGetNextTarget.restype = ctypes.c_void_p
    target, count = llvm.LLVMGetFirstTarget(), 0
    while target:
        target, count = llvm.LLVMGetNextTarget(ctypes.c_void_p(target)), count + 1
    return count


llvm = ctypes.CDLL(TOOLCHAIN / "lib/libLLVM.so", mode=ctypes.RTLD_GLOBAL)
ctypes.CDLL(next(TOOLCHAIN.glob("lib/libMLIR.so.*")), mode=ctypes.RTLD_GLOBAL)
llvm.LLVMInitializeMSP430TargetInfo()

with ThreadPoolExecutor(len(TARGETS)) as pool:
    together = list(pool.map(compile_with_the_others, range(len(TARGETS))))
os.environ["STEPC_CACHE_DIR"] += "/alone"
assert together == [compile_variant(index) for index in range(len(TARGETS))]
assert targets_of(llvm) == 1
