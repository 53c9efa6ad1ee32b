load("//bazel:lit.bzl", "lit_tests")

lit_tests(
    name = "ranks",
    tools = [
        "//tests/tools:stepc-interpret",
        "//tools:stepc-opt",
    ],
)
