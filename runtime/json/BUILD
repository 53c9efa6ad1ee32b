cc_library(
    name = "json",
    srcs = ["nesting.cc"],
    hdrs = ["nesting.h"],
    visibility = [
        "//runtime:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = ["@toolchain//:absl"],
)
