cc_library(
    name = "cpu",
    srcs = glob(["**/*.cc"]),
    hdrs = glob(["**/*.h"]),
    visibility = [
        "//runtime/executor:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//runtime/artifact",
        "//runtime/collectives",
        "//runtime/device",
        "//runtime/support",
        "@toolchain//:absl",
    ],
)
