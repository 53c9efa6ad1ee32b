load("//bazel:lit.bzl", "lit_tests")

lit_tests(
    name = "execution",
    tools = [
        "//tests/tools:stepc-compare",
        "//tests/tools:stepc-interpret",
        "//tools:stepc-opt",
    ],
)
