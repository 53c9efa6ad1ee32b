package_group(
    name = "users",
    packages = [
        "//compiler/...",
        "//dialects/...",
        "//interpreter/...",
        "//passes/...",
        "//tests/...",
        "//tools/...",
    ],
)
