cc_library(
    name = "profile",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//runtime:__subpackages__",
        "//tests:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//runtime/artifact",
        "//runtime/collectives",
        "//runtime/support",
        "@toolchain//:absl",
    ],
)
