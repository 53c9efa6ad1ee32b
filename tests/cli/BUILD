load("//bazel:lit.bzl", "lit_tests")

lit_tests(
    name = "cli",
    data = ["//examples:spirals"],
    tools = [
        "//tools:stepc",
        "//tools:stepc-opt",
        "//tools:stepc-run",
    ],
)
