load("//bazel:exposed.bzl", "exposed_library")
load("//bazel:mlir.bzl", "mlir_cc_library")

package(default_visibility = [
    "//:__pkg__",
    "//tests:__subpackages__",
])

mlir_cc_library(
    name = "opt_main",
    srcs = ["stepc_opt.cc"],
    deps = [
        "//compiler/codegen",
        "//compiler/importers",
        "//dialects/text",
        "//passes",
        "//runtime/support",
    ],
)

exposed_library(
    name = "opt_exposed",
    deps = [":opt_main"],
)

cc_binary(
    name = "stepc-opt",
    additional_linker_inputs = ["@toolchain//:plugin_host.flags"],
    linkopts = ["-Wl,@$(location @toolchain//:plugin_host.flags)"],
    deps = [":opt_exposed"],
)

# The dialects and passes, for other projects' tools.
exposed_library(
    name = "stepc_mlir",
    deps = ["//passes"],
)

cc_binary(
    name = "stepc",
    deps = ["//tools/cli:main"],
)

cc_binary(
    name = "stepc-run",
    deps = ["//tools/run:main"],
)
