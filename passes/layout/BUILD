load("//bazel:mlir.bzl", "pass_library")

pass_library(
    name = "layout",
    visibility = ["//passes:__subpackages__"],
    deps = [
        "//dialects/train",
        "//passes/support",
    ],
)
