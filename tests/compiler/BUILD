load("//bazel:lit.bzl", "lit_tests")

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

lit_tests(
    name = "compiler",
    data = ["//compiler:libstepc_compiler.so"],
    tools = [
        "//tests/tools:stepc-compare",
        "//tools:stepc",
        "//tools:stepc-opt",
    ],
)
