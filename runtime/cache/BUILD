cc_library(
    name = "cache",
    srcs = [
        "cache.cc",
        "entry_file.cc",
        "entry_file.h",
    ],
    hdrs = ["cache.h"],
    visibility = [
        "//compiler:__subpackages__",
        "//tests:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//runtime/artifact",
        "//runtime/support",
        "@toolchain//:absl",
        "@toolchain//:xxhash",
    ],
)
