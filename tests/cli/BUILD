load("//bazel:lit.bzl", "lit_tests")

lit_tests(
    name = "cli",
    data = [
        "//examples:spirals",
        "//tests/cases:tensors.py",
    ],
    tools = [
        "//tools:stepc",
        "//tools:stepc-opt",
        "//tools:stepc-run",
    ],
)
