genrule(
    name = "schema_h",
    srcs = ["artifact.fbs"],
    outs = ["artifact_generated.h"],
    cmd = "$(execpath @toolchain//:flatc) --cpp --cpp-std c++17 --scoped-enums --gen-object-api -o $(@D) $<",
    tools = ["@toolchain//:flatc"],
)

cc_library(
    name = "artifact",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]) + ["artifact_generated.h"],
    implementation_deps = ["//runtime/json"],
    visibility = [
        "//compiler:__subpackages__",
        "//runtime:__subpackages__",
        "//tests:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//runtime/support",
        "@toolchain//:absl",
        "@toolchain//:xxhash",
    ],
)
