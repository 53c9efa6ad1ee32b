load("//bazel:mlir.bzl", "pass_library")

pass_library(
    name = "verification",
    visibility = ["//passes:__subpackages__"],
    deps = ["//dialects/exec"],
)
