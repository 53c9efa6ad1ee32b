load("//bazel:mlir.bzl", "mlir_cc_library")

mlir_cc_library(
    name = "cost",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    implementation_deps = ["//dialects/text"],
    visibility = [
        "//compiler:__subpackages__",
        "//passes:__subpackages__",
        "//tests:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//dialects/exec",
        "//dialects/train",
    ],
)
