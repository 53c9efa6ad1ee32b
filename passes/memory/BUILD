load("//bazel:mlir.bzl", "pass_library")

pass_library(
    name = "memory",
    visibility = ["//passes:__subpackages__"],
    deps = [
        "//dialects/exec",
        "//dialects/train",
        "//passes/execution",
        "//passes/fusion",
        "//passes/support",
    ],
)
