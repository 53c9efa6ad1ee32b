"""Enough of bzl_library for Bazel's own packages to load."""

def bzl_library(name, srcs = [], **_kwargs):
    native.filegroup(name = name, srcs = srcs)
