filegroup(
    name = "spirals",
    srcs = [
        "spirals.mlir",
        "spirals.safetensors",
    ],
    visibility = ["//tests:__subpackages__"],
)
