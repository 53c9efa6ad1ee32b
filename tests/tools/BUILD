load("//bazel:mlir.bzl", "mlir_cc_binary", "mlir_cc_library")

mlir_cc_library(
    name = "module_reader",
    srcs = ["module_reader.cc"],
    hdrs = ["module_reader.h"],
    deps = [
        "//dialects/exec",
        "//dialects/train",
        "//interpreter",
    ],
)

[
    mlir_cc_binary(
        name = "stepc-" + tool,
        srcs = [tool + ".cc"],
        visibility = ["//tests:__subpackages__"],
        deps = [
            ":module_reader",
            "//interpreter",
        ],
    )
    for tool in [
        "compare",
        "interpret",
    ]
]
