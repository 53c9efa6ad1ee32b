load("//bazel:lit.bzl", "lit_tests")

lit_tests(
    name = "memory",
    tools = [
        "//tests/tools:stepc-compare",
        "//tools:stepc-opt",
    ],
)
