load("//bazel:mlir.bzl", "mlir_cc_library")

mlir_cc_library(
    name = "text",
    srcs = ["screening.cc"],
    hdrs = ["screening.h"],
    visibility = ["//dialects:users"],
)
