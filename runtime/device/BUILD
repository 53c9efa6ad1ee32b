cc_library(
    name = "device",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//runtime:__subpackages__",
        "//tests:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//runtime:header",
        "//runtime/artifact",
        "//runtime/collectives",
        "//runtime/profile",
        "//runtime/support",
        "@toolchain//:absl",
        "@toolchain//:xxhash",
    ],
)
