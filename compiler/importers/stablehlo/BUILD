load("//bazel:mlir.bzl", "mlir_cc_library")

mlir_cc_library(
    name = "stablehlo",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//compiler/importers:__pkg__"],
    deps = [
        "//dialects/train",
        "//passes/support",
    ],
)
