# The environment's clang finds its headers and libraries by itself, so these name only what to link.

package(default_visibility = ["//visibility:public"])

exports_files([
    "flatc",
    "libdevice.10.bc",
    "mlir-tblgen",
    "plugin_host.flags",
])

# MLIR, LLVM and lld. The runtime may not depend on them.
cc_library(
    name = "mlir",
    additional_linker_inputs = ["mlir.ld"],
    linkopts = [
        "$(location mlir.ld)",
        "-l:libz.a",
        "-lzstd",
    ],
    visibility = [
        "@stepc//compiler:__subpackages__",
        "@stepc//dialects:__subpackages__",
        "@stepc//interpreter:__subpackages__",
        "@stepc//passes:__subpackages__",
        "@stepc//tests:__subpackages__",
        "@stepc//tools:__subpackages__",
    ],
)

cc_library(
    name = "absl",
    additional_linker_inputs = ["absl.ld"],
    linkopts = ["$(location absl.ld)"],
)

# The driver's, cuBLASLt's and NCCL's. Nothing links them: the runtime loads them when it needs them.
cc_library(
    name = "cuda_headers",
    hdrs = glob(
        [
            "cuda/*.h",
            "cuda/*.hpp",
            "cuda/crt/*",
            "cuda/nv/**",
        ],
    ) + ["nccl/nccl.h"],
    includes = [
        "cuda",
        "nccl",
    ],
)

cc_library(
    name = "gtest_main",
    testonly = True,
    linkopts = [
        "-lgmock_main",
        "-lgmock",
        "-lgtest",
    ],
)

cc_library(
    name = "xxhash",
    linkopts = ["-l:libxxhash.a"],
)
