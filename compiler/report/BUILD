load("//bazel:mlir.bzl", "mlir_cc_library")

mlir_cc_library(
    name = "report",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//compiler:__pkg__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//dialects/exec",
        "//dialects/train",
        "//passes/cost",
        "//passes/execution",
        "//passes/fp8",
        "//passes/support",
        "//runtime/artifact",
    ],
)
