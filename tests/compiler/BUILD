load("//bazel:lit.bzl", "lit_tests")
load("//bazel:mlir.bzl", "mlir_cc_test")

cc_test(
    name = "api_test",
    size = "small",
    srcs = ["api_test.cc"],
    deps = [
        "//compiler:c_api",
        "//runtime/artifact",
        "@toolchain//:gtest_main",
    ],
)

mlir_cc_test(
    name = "check_test",
    size = "small",
    srcs = ["check_test.cc"],
    deps = [
        "//compiler:check",
        "//dialects/exec",
        "//dialects/train",
    ],
)

mlir_cc_test(
    name = "cache_note_test",
    size = "small",
    srcs = ["cache_note_test.cc"],
    deps = [
        "//compiler",
        "//runtime/artifact",
        "//runtime/cache",
    ],
)

lit_tests(
    name = "compiler",
    data = ["//compiler:libstepc_compiler.so"],
    tools = [
        "//tests/tools:stepc-compare",
        "//tools:stepc",
        "//tools:stepc-opt",
    ],
)
