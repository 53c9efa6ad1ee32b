cc_library(
    name = "safetensors",
    srcs = ["safetensors.cc"],
    hdrs = ["safetensors.h"],
    visibility = [
        "//tests:__subpackages__",
        "//tools/cli:__pkg__",
    ],
    deps = [
        "//runtime/artifact",
        "//runtime/json",
        "//runtime/support",
        "@toolchain//:absl",
    ],
)

cc_library(
    name = "training",
    srcs = glob(
        ["*.cc"],
        exclude = [
            "main.cc",
            "safetensors.cc",
        ],
    ),
    hdrs = glob(
        ["*.h"],
        exclude = ["safetensors.h"],
    ),
    visibility = [
        "//tests:__subpackages__",
        "//tools/cli:__pkg__",
    ],
    deps = [
        ":safetensors",
        "//runtime/artifact",
        "//runtime/collectives",
        "//runtime/collectives:mpi",
        "//runtime/device",
        "//runtime/executor",
        "//runtime/support",
        "@toolchain//:absl",
        "@toolchain//:xxhash",
    ],
)

cc_library(
    name = "main",
    srcs = ["main.cc"],
    visibility = [
        "//tests/runtime:__pkg__",
        "//tools:__pkg__",
    ],
    deps = [
        ":training",
        "//:version",
        "@toolchain//:absl",
    ],
    alwayslink = True,
)
