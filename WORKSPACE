workspace(name = "stepc")

load("//bazel:toolchain.bzl", "conda_toolchain")

conda_toolchain(name = "toolchain")

# Bazel would download these three. The stand-ins let it work without a network.
local_repository(
    name = "bazel_skylib",
    path = "bazel/stand_ins/bazel_skylib",
)

local_repository(
    name = "rules_cc",
    path = "bazel/stand_ins/rules_cc",
)

local_repository(
    name = "rules_python",
    path = "bazel/stand_ins/rules_python",
)

load("//bazel:clang_headers.bzl", "clang_headers")

clang_headers(name = "clang_headers")
