load("//bazel:mlir.bzl", "mlir_cc_library", "tablegen")

FAMILIES = [path.removesuffix(".td") for path in glob(["*_ops.td"])]

filegroup(
    name = "base_td",
    srcs = [
        "base.td",
        "interfaces.td",
    ],
    visibility = ["//dialects:__subpackages__"],
)

tablegen(
    name = "base_inc",
    outs = {
        "attributes.cc.inc": "-gen-attrdef-defs -attrdefs-dialect=train",
        "attributes.h.inc": "-gen-attrdef-decls -attrdefs-dialect=train",
        "dialect.cc.inc": "-gen-dialect-defs -dialect=train",
        "dialect.h.inc": "-gen-dialect-decls -dialect=train",
        "enums.cc.inc": "-gen-enum-defs",
        "enums.h.inc": "-gen-enum-decls",
        "types.cc.inc": "-gen-typedef-defs -typedefs-dialect=train",
        "types.h.inc": "-gen-typedef-decls -typedefs-dialect=train",
    },
    td_file = "base.td",
)

tablegen(
    name = "interfaces_inc",
    outs = {
        "interfaces.cc.inc": "-gen-op-interface-defs",
        "interfaces.h.inc": "-gen-op-interface-decls",
    },
    includes = ["base.td"],
    td_file = "interfaces.td",
)

[
    tablegen(
        name = family + "_inc",
        outs = {
            family + ".cc.inc": "-gen-op-defs",
            family + ".h.inc": "-gen-op-decls",
        },
        includes = [":base_td"],
        td_file = family + ".td",
    )
    for family in FAMILIES
]

mlir_cc_library(
    name = "train",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//dialects:users"],
    deps = [
        ":base_inc",
        ":interfaces_inc",
        "//dialects/support",
    ] + [family + "_inc" for family in FAMILIES],
)
