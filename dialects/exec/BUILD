load("//bazel:mlir.bzl", "mlir_cc_library", "tablegen")

FAMILIES = [path.removesuffix(".td") for path in glob(["*ops.td"])]

tablegen(
    name = "base_inc",
    outs = {
        "dialect.cc.inc": "-gen-dialect-defs -dialect=exec",
        "dialect.h.inc": "-gen-dialect-decls -dialect=exec",
        "interfaces.cc.inc": "-gen-op-interface-defs",
        "interfaces.h.inc": "-gen-op-interface-decls",
        "types.cc.inc": "-gen-typedef-defs -typedefs-dialect=exec",
        "types.h.inc": "-gen-typedef-decls -typedefs-dialect=exec",
    },
    includes = ["//dialects/train:base_td"],
    td_file = "base.td",
)

[
    tablegen(
        name = family + "_inc",
        outs = {
            family + ".cc.inc": "-gen-op-defs",
            family + ".h.inc": "-gen-op-decls",
        },
        includes = [
            "base.td",
            "//dialects/train:base_td",
        ],
        td_file = family + ".td",
    )
    for family in FAMILIES
]

mlir_cc_library(
    name = "exec",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//dialects:users"],
    deps = [
        ":base_inc",
        "//dialects/support",
        "//dialects/train",
    ] + [family + "_inc" for family in FAMILIES],
)
