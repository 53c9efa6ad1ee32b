load("//bazel:mlir.bzl", "mlir_cc_library")

mlir_cc_library(
    name = "paddle",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = ["importer.h"],
    ),
    hdrs = ["importer.h"],
    visibility = ["//compiler/importers:__pkg__"],
    deps = [
        "//dialects/text",
        "//dialects/train",
        "//passes/support",
    ],
)
