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
