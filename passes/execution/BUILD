load("//bazel:mlir.bzl", "pass_library")

pass_library(
    name = "execution",
    visibility = [
        "//compiler/report:__pkg__",
        "//passes:__subpackages__",
    ],
    deps = [
        "//dialects/exec",
        "//dialects/train",
        "//passes/fusion",
        "//passes/support",
    ],
)
