exports_files([".clang-tidy"])

filegroup(
    name = "products",
    srcs = [
        "//compiler:libstepc_compiler.so",
        "//runtime:libstepc_runtime.so",
        "//tools:stepc",
        "//tools:stepc-opt",
        "//tools:stepc-run",
    ],
)

# What ./dev install needs.
filegroup(
    name = "installed",
    srcs = [
        ":products",
        "//tools:stepc_mlir",
    ],
)

genrule(
    name = "version_h",
    srcs = ["python/stepc/version.py"],
    outs = ["version.h"],
    cmd = "sed -n 's/^__version__ =/#define STEPC_VERSION/p' $< > $@",
)

cc_library(
    name = "version",
    textual_hdrs = ["version.h"],
    visibility = ["//tools:__subpackages__"],
)
