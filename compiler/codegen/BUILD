load("//bazel:mlir.bzl", "mlir_cc_library", "tablegen")

tablegen(
    name = "passes_inc",
    outs = {"passes.h.inc": "-gen-pass-decls -name Codegen"},
    td_file = "passes.td",
)

PUBLIC_HEADERS = [
    "cpu.h",
    "passes.h",
    "ptx.h",
]

mlir_cc_library(
    name = "codegen",
    srcs = glob(
        [
            "**/*.cc",
            "**/*.h",
        ],
        exclude = PUBLIC_HEADERS,
    ),
    hdrs = PUBLIC_HEADERS,
    visibility = [
        "//compiler:__pkg__",
        "//tests:__subpackages__",
        "//tools:__pkg__",
    ],
    deps = [
        ":passes_inc",
        "//dialects/exec",
        "//dialects/support",
        "//dialects/train",
    ],
)
