load("//bazel:lit.bzl", "lit_tests")

lit_tests(
    name = "stages",
    tools = [
        "//tests/tools:stepc-compare",
        "//tests/tools:stepc-interpret",
        "//tools:stepc-opt",
    ],
)
