load("//bazel:lit.bzl", "lit_tests")

exports_files(["classifier.json"])

lit_tests(
    name = "paddle",
    data = ["classifier.json"],
    tools = [
        "//tests/tools:stepc-compare",
        "//tools:stepc-opt",
    ],
)
