load("//bazel:lit.bzl", "lit_tests")
load("//bazel:mlir.bzl", "mlir_cc_test")

lit_tests(
    name = "train",
    tools = [
        "//tests/tools:stepc-compare",
        "//tests/tools:stepc-interpret",
        "//tools:stepc-opt",
    ],
)

mlir_cc_test(
    name = "coverage_test",
    size = "small",
    srcs = ["coverage_test.cc"],
    data = glob([
        "decompositions/*.mlir",
        "gradients/*.mlir",
    ]),
    deps = ["//dialects/train"],
)
