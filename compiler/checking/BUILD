load("//bazel:mlir.bzl", "mlir_cc_library")

mlir_cc_library(
    name = "checking",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//compiler:__pkg__",
        "//tools/cli:__pkg__",
    ],
    deps = [
        "//dialects/exec",
        "//dialects/train",
        "//interpreter",
    ],
)
