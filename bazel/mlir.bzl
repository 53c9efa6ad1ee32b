"""Rules for code that uses MLIR: TableGen, and libraries built with a precompiled header."""

load("@toolchain//:paths.bzl", "TOOLCHAIN")

def tablegen(name, td_file, outs, includes = [], **kwargs):
    """Runs mlir-tblgen and makes the results a library of textual headers.

    Args:
      name: the library's name.
      td_file: the TableGen source.
      outs: maps each generated file to its mlir-tblgen flags.
      includes: the project's .td files that td_file includes.
      **kwargs: passed to the library.
    """
    for out, flags in outs.items():
        native.genrule(
            name = out.replace(".", "_"),
            srcs = depset([td_file] + includes).to_list(),
            outs = [out],
            cmd = "$(execpath @toolchain//:mlir-tblgen) %s -I . -I '%s/include' $(execpath %s) -o $@" %
                  (flags, TOOLCHAIN, td_file),
            tools = ["@toolchain//:mlir-tblgen"],
        )
    native.cc_library(name = name, textual_hdrs = outs.keys(), **kwargs)

def pass_library(name, deps, **kwargs):
    """The passes of one phase: the package's passes.td and all of its C++ files."""
    tablegen(
        name = name + "_inc",
        td_file = "passes.td",
        outs = {"passes.h.inc": "-gen-pass-decls -name " + name.capitalize()},
    )
    mlir_cc_library(
        name = name,
        srcs = native.glob(["*.cc"]),
        hdrs = native.glob(["*.h"]),
        deps = deps + [name + "_inc"],
        **kwargs
    )

def mlir_cc_library(name, deps = [], **kwargs):
    """A cc_library that includes and links MLIR."""

    # The precompiled header takes four seconds off each file.
    native.cc_library(
        name = name,
        deps = deps + ["@toolchain//:mlir"],
        copts = ["-O1", "-include-pch", "$(execpath //bazel:mlir_pch)"],
        additional_compiler_inputs = ["//bazel:mlir_pch"],
        **kwargs
    )

def mlir_cc_binary(name, srcs, deps, **kwargs):
    """A cc_binary whose sources include MLIR."""
    mlir_cc_library(name = name + "_main", srcs = srcs, deps = deps, alwayslink = True)
    native.cc_binary(name = name, deps = [name + "_main"], **kwargs)

def mlir_cc_test(name, srcs, deps, **kwargs):
    """A GoogleTest whose sources include MLIR."""
    mlir_cc_library(
        name = name + "_cases",
        testonly = True,
        srcs = srcs,
        deps = deps + ["@toolchain//:gtest_main"],
        alwayslink = True,
    )
    native.cc_test(name = name, deps = [name + "_cases"], **kwargs)
