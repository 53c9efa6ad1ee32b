load("//bazel:lit.bzl", "lit_tests")

exports_files(
    ["tensors.py"],
    visibility = ["//tests/cli:__pkg__"],
)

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
