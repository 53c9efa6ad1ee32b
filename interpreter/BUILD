load("//bazel:mlir.bzl", "mlir_cc_library")

PUBLIC_HEADERS = [
    "comparison.h",
    "interpreter.h",
    "seeded_data.h",
    "signature.h",
]

mlir_cc_library(
    name = "interpreter",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = PUBLIC_HEADERS,
    ),
    hdrs = PUBLIC_HEADERS,
    visibility = [
        "//compiler:__subpackages__",
        "//tests:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//dialects/exec",
        "//dialects/support",
        "//dialects/train",
    ],
)
