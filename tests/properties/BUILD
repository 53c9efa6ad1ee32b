load("//bazel:mlir.bzl", "mlir_cc_library", "mlir_cc_test")

package(default_visibility = ["//tests/cuda:__pkg__"])

mlir_cc_library(
    name = "fixture",
    testonly = True,
    srcs = [
        "fixture.cc",
        "low_precision_ops.cc",
        "low_precision_ops.h",
        "random_ops.cc",
        "random_ops.h",
        "random_program.cc",
        "step_writer.cc",
        "step_writer.h",
    ],
    hdrs = [
        "fixture.h",
        "options.h",
        "random_program.h",
    ],
    deps = [
        "//dialects/support",
        "//interpreter",
        "//passes",
    ],
)

mlir_cc_test(
    name = "pipeline_test",
    srcs = [
        "halves_test.cc",
        "passes_test.cc",
        "schedule_test.cc",
        "splitting_test.cc",
    ],
    deps = [
        ":fixture",
        "//dialects/exec",
        "//passes/verification",
    ],
)

mlir_cc_test(
    name = "spreading_test",
    srcs = ["spreading_test.cc"],
    deps = [
        ":fixture",
        "//dialects/train",
    ],
)

cc_library(
    name = "thread_collectives",
    testonly = True,
    srcs = ["thread_collectives.cc"],
    hdrs = ["thread_collectives.h"],
    visibility = ["//tests:__subpackages__"],
    deps = ["//runtime:header"],
)

mlir_cc_library(
    name = "artifact_runner",
    testonly = True,
    srcs = ["artifact_runner.cc"],
    hdrs = ["artifact_runner.h"],
    deps = [
        ":fixture",
        ":thread_collectives",
        "//compiler:c_api",
        "//dialects/train",
        "//runtime:header",
        "//runtime/api",
    ],
)

mlir_cc_test(
    name = "artifact_test",
    srcs = ["artifact_test.cc"],
    deps = [
        ":artifact_runner",
        ":fixture",
    ],
)
