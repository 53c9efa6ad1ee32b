load("//bazel:mlir.bzl", "mlir_cc_library")

mlir_cc_library(
    name = "importers",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//compiler:__pkg__",
        "//tests:__subpackages__",
        "//tools:__pkg__",
    ],
    deps = [
        "//compiler/importers/paddle",
        "//compiler/importers/stablehlo",
        "//dialects/exec",
        "//dialects/text",
        "//dialects/train",
    ],
)
