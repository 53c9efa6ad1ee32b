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
        "//compiler/importers",
        "//passes",
        "//runtime/support",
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
