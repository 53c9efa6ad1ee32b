load("//bazel:lit.bzl", "lit_tests")

lit_tests(
    name = "exec",
    tools = ["//tools:stepc-opt"],
)
