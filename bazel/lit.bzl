"""Makes each .mlir file of a package a lit test."""

load("@toolchain//:paths.bzl", "CUDA", "TOOLCHAIN")

def lit_tests(name, tools, data = []):
    """One test per .mlir file below the package, and a suite of them all.

    Args:
      name: the suite's name.
      tools: the programs that the RUN lines call.
      data: other files that they read.
    """
    files = native.glob(["**/*.mlir"])
    for file in files:
        native.sh_test(
            name = file + ".test",
            size = "small",
            srcs = ["//bazel:run_lit.sh"],
            args = ["$(rootpath %s)" % file],
            data = [file, "//tests:lit.cfg.py"] + tools + data,
            env = {"STEPC_CUDA": CUDA, "STEPC_TOOLCHAIN": TOOLCHAIN},
        )
    native.test_suite(name = name, tests = [file + ".test" for file in files])
