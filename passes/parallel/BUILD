load("//bazel:mlir.bzl", "pass_library")

pass_library(
    name = "parallel",
    visibility = [
        "//passes:__subpackages__",
        "//tests/passes:__subpackages__",
    ],
    deps = [
        "//dialects/exec",
        "//dialects/train",
        "//passes/cost",
        "//passes/support",
    ],
)
