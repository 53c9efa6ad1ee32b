load("//bazel:mlir.bzl", "mlir_cc_test")

mlir_cc_test(
    name = "layout_test",
    size = "small",
    srcs = ["layout_test.cc"],
    deps = ["//dialects/support"],
)
