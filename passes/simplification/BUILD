load("//bazel:mlir.bzl", "pass_library")

pass_library(
    name = "simplification",
    visibility = ["//passes:__subpackages__"],
    deps = [
        "//dialects/train",
        "//passes/fusion",
        "//passes/support",
    ],
)
