load("//bazel:mlir.bzl", "pass_library")

pass_library(
    name = "stages",
    visibility = ["//passes:__subpackages__"],
    deps = [
        "//dialects/train",
        "//passes/cost",
        "//passes/gradient",
        "//passes/support",
    ],
)
