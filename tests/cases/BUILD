load("//bazel:lit.bzl", "lit_tests")

lit_tests(
    name = "cases",
    data = ["tensors.py"],
    tools = [
        "//tests/tools:stepc-compare",
        "//tests/tools:stepc-interpret",
        "//tools:stepc",
        "//tools:stepc-opt",
        "//tools:stepc-run",
    ],
)
