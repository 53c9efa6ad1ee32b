load("//bazel:mlir.bzl", "mlir_cc_library")

mlir_cc_library(
    name = "support",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//compiler:__subpackages__",
        "//passes:__subpackages__",
    ],
    deps = ["//dialects/train"],
)
