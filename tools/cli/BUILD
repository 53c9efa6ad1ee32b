load("//bazel:mlir.bzl", "mlir_cc_library")

mlir_cc_library(
    name = "main",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    visibility = ["//tools:__pkg__"],
    deps = [
        "//:version",
        "//compiler",
        "//compiler:check",
        "//compiler/checking",
        "//compiler/report",
        "//passes",
        "//passes/cost",
        "//runtime/artifact",
        "//runtime/cache",
        "//runtime/collectives",
        "//runtime/collectives:mpi",
        "//runtime/executor",
        "//runtime/support",
        "//tools/run:safetensors",
        "//tools/run:training",
    ],
    alwayslink = True,
)
