load("//bazel:mlir.bzl", "mlir_cc_binary")

package(default_visibility = [
    "//:__pkg__",
    "//tests:__subpackages__",
])

mlir_cc_binary(
    name = "stepc-opt",
    srcs = ["stepc_opt.cc"],
    deps = [
        "//compiler/codegen",
        "//passes",
    ],
)

cc_binary(
    name = "stepc",
    deps = ["//tools/cli:main"],
)

cc_binary(
    name = "stepc-run",
    deps = ["//tools/run:main"],
)
