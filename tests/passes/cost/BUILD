load("//bazel:mlir.bzl", "mlir_cc_test")

mlir_cc_test(
    name = "cost_test",
    size = "small",
    srcs = glob(["*_test.cc"]),
    deps = [
        "//passes/cost",
        "//passes/parallel",
    ],
)
