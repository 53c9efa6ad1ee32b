load("//bazel:mlir.bzl", "mlir_cc_library")

mlir_cc_library(
    name = "importers",
    srcs = ["import.cc"],
    hdrs = ["import.h"],
    visibility = [
        "//compiler:__pkg__",
        "//tests:__subpackages__",
        "//tools:__pkg__",
    ],
    deps = [
        "//dialects/exec",
        "//dialects/text",
        "//dialects/train",
    ],
)
