load("//bazel:mlir.bzl", "mlir_cc_library")
load(":fuzz.bzl", "fuzz_target")

package(default_testonly = True)

cc_library(
    name = "target",
    srcs = ["target.cc"],
    hdrs = ["target.h"],
    alwayslink = True,
)

cc_library(
    name = "replay",
    srcs = ["replay.cc"],
    deps = [
        ":target",
        "//runtime/support",
        "@toolchain//:absl",
    ],
    alwayslink = True,
)

cc_library(
    name = "token_mutator",
    srcs = [
        "token_mutator.cc",
        "tokens.cc",
        "tokens.h",
    ],
    hdrs = ["token_mutator.h"],
    deps = [
        ":target",
        "@toolchain//:absl",
    ],
)

cc_library(
    name = "artifact_reader",
    srcs = ["artifact.cc"],
    deps = [
        ":target",
        "//runtime:header",
        "//runtime/api:description",
        "//runtime/artifact",
        "@toolchain//:xxhash",
    ],
    alwayslink = True,
)

fuzz_target(
    name = "artifact",
    library = ":artifact_reader",
)

cc_library(
    name = "safetensors_reader",
    srcs = ["safetensors.cc"],
    deps = [
        ":target",
        ":token_mutator",
        "//runtime/artifact",
        "//tools/run:safetensors",
    ],
    alwayslink = True,
)

fuzz_target(
    name = "safetensors",
    library = ":safetensors_reader",
)

mlir_cc_library(
    name = "program",
    srcs = ["program.cc"],
    deps = [
        ":target",
        ":token_mutator",
        "//compiler/importers",
    ],
    alwayslink = True,
)

[
    fuzz_target(
        name = name,
        library = ":program",
    )
    for name in ("ir", "paddle", "stablehlo")
]
