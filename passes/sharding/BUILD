load("//bazel:mlir.bzl", "pass_library")

pass_library(
    name = "sharding",
    visibility = ["//passes:__pkg__"],
    deps = [
        "//dialects/exec",
        "//dialects/train",
        "//passes/parallel",
        "//passes/support",
    ],
)
