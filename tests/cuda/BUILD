load("@toolchain//:paths.bzl", "CUDA")
load("//bazel:mlir.bzl", "mlir_cc_test")
load("//tests/simulator:environment.bzl", "SIMULATOR_DATA", "SIMULATOR_ENV")

cc_library(
    name = "harness",
    testonly = True,
    srcs = ["harness.cc"],
    hdrs = ["harness.h"],
    deps = [
        "//runtime:header",
        "//runtime/api",
        "//runtime/artifact",
        "//tests/properties:thread_collectives",
        "//tests/simulator:control",
        "@toolchain//:gtest_main",
    ],
)

# On hand-built artifacts, with no compiler.
cc_test(
    name = "runtime_test",
    size = "small",
    srcs = [
        "collectives_test.cc",
        "loading_test.cc",
        "product_test.cc",
        "split_test.cc",
        "step_test.cc",
        "stepc_run_test.cc",
        "steps.cc",
        "steps.h",
    ],
    data = SIMULATOR_DATA,
    env = SIMULATOR_ENV | {"CUDA_PREFIX": CUDA},
    deps = [
        ":harness",
        "//runtime/cuda",
        "//tests/runtime:stepc_run_fixture",
        "//tests/runtime:testing",
    ],
)

mlir_cc_test(
    name = "training_test",
    srcs = [
        "random_program_test.cc",
        "training_test.cc",
    ],
    data = SIMULATOR_DATA + glob(["*.mlir"]),
    env = SIMULATOR_ENV,
    deps = [
        ":harness",
        "//tests/properties:artifact_runner",
        "//tests/properties:fixture",
    ],
)
