cc_library(
    name = "device",
    srcs = ["faults.cc"],
    hdrs = [
        "device_step.h",
        "faults.h",
    ],
    visibility = [
        "//runtime:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//runtime:header",
        "//runtime/artifact",
        "//runtime/collectives",
        "@toolchain//:absl",
    ],
)
