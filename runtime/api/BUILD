cc_library(
    name = "description",
    srcs = ["description.cc"],
    hdrs = ["description.h"],
    visibility = ["//tests/fuzz:__pkg__"],
    deps = [
        "//runtime:header",
        "//runtime/artifact",
        "//runtime/support",
        "@toolchain//:absl",
    ],
)

cc_library(
    name = "api",
    srcs = ["runtime.cc"],
    visibility = [
        "//runtime:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        ":description",
        "//runtime:header",
        "//runtime/artifact",
        "//runtime/collectives",
        "//runtime/collectives:host",
        "//runtime/collectives:mpi",
        "//runtime/device",
        "//runtime/executor",
        "//runtime/support",
        "@toolchain//:absl",
    ],
    alwayslink = True,
)
