load("//bazel:mlir.bzl", "pass_library")

pass_library(
    name = "verification",
    visibility = [
        "//passes:__subpackages__",
        "//tests/properties:__pkg__",
    ],
    deps = [
        "//dialects/exec",
        "//dialects/train",
    ],
)
