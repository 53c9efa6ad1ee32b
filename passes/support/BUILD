load("//bazel:mlir.bzl", "mlir_cc_library")

mlir_cc_library(
    name = "support",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//passes:__subpackages__"],
    deps = ["//dialects/train"],
)
