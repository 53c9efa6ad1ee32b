load("//bazel:mlir.bzl", "mlir_cc_library", "tablegen")

tablegen(
    name = "ops_inc",
    outs = {
        "dialect.cc.inc": "-gen-dialect-defs -dialect=exec",
        "dialect.h.inc": "-gen-dialect-decls -dialect=exec",
        "ops.cc.inc": "-gen-op-defs",
        "ops.h.inc": "-gen-op-decls",
        "types.cc.inc": "-gen-typedef-defs -typedefs-dialect=exec",
        "types.h.inc": "-gen-typedef-decls -typedefs-dialect=exec",
    },
    includes = ["//dialects/train:base_td"],
    td_file = "ops.td",
)

mlir_cc_library(
    name = "exec",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//dialects:users"],
    deps = [
        ":ops_inc",
        "//dialects/support",
        "//dialects/train",
    ],
)
