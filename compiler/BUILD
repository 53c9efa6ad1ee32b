load("//bazel:mlir.bzl", "mlir_cc_library")

package(default_visibility = [
    "//tests:__subpackages__",
    "//tools:__subpackages__",
])

mlir_cc_library(
    name = "compiler",
    srcs = [
        "address_book.cc",
        "address_book.h",
        "artifact_writer.cc",
        "artifact_writer.h",
        "cache_key.cc",
        "cache_note.cc",
        "command_summary.cc",
        "command_summary.h",
        "command_writer.cc",
        "command_writer.h",
        "compiler.cc",
        "own_image.cc",
        "session.cc",
        "source_positions.cc",
    ],
    hdrs = [
        "cache_key.h",
        "cache_note.h",
        "compiler.h",
        "own_image.h",
        "session.h",
        "source_positions.h",
    ],
    deps = [
        "//compiler/codegen",
        "//compiler/importers",
        "//compiler/report",
        "//dialects/exec",
        "//dialects/train",
        "//passes",
        "//passes/cost",
        "//runtime/artifact",
        "//runtime/cache",
    ],
)

mlir_cc_library(
    name = "check",
    srcs = ["check.cc"],
    hdrs = ["check.h"],
    deps = [
        ":compiler",
        "//compiler/checking",
        "//interpreter",
    ],
)

mlir_cc_library(
    name = "c_api",
    srcs = ["c_api.cc"],
    hdrs = ["include/stepc/compiler.h"],
    deps = [
        ":check",
        ":compiler",
    ],
    alwayslink = True,
)

cc_binary(
    name = "libstepc_compiler.so",
    additional_linker_inputs = ["exports.map"],
    linkopts = [
        # Another LLVM may be in the process, so nothing of this one is exported.
        "-Wl,--version-script=$(location exports.map)",
        "-Wl,-soname,libstepc_compiler.so",
    ],
    linkshared = True,
    visibility = [
        "//:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [":c_api"],
)
