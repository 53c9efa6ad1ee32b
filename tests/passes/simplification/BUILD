load("//bazel:lit.bzl", "lit_tests")

lit_tests(
    name = "simplification",
    tools = [
        "//tests/tools:stepc-compare",
        "//tools:stepc-opt",
    ],
)
