load("//bazel:mlir.bzl", "pass_library")

pass_library(
    name = "execution",
    visibility = ["//passes:__subpackages__"],
    deps = [
        "//dialects/exec",
        "//dialects/train",
        "//passes/fusion",
        "//passes/support",
    ],
)
