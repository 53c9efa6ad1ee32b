load("//bazel:mlir.bzl", "mlir_cc_library")

mlir_cc_library(
    name = "passes",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//compiler:__subpackages__",
        "//tests:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//passes/cost",
        "//passes/execution",
        "//passes/fp8",
        "//passes/fusion",
        "//passes/gradient",
        "//passes/layout",
        "//passes/memory",
        "//passes/parallel",
        "//passes/precision",
        "//passes/recognition",
        "//passes/safety",
        "//passes/sharding",
        "//passes/simplification",
        "//passes/stages",
        "//passes/verification",
    ],
)
