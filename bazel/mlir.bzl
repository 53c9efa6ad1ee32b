"""Rules for code that uses MLIR: TableGen, and libraries built with a precompiled header."""

load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "use_cpp_toolchain")
load("@toolchain//:paths.bzl", "TOOLCHAIN")
load(":compile_flags.bzl", "CC_TOOLCHAIN_ATTRS", "compile_flags")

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

    # The precompiled header takes four seconds off each file. clang-tidy runs without it, and so
    # finds any missing include that it hides.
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

def _precompiled_header_impl(ctx):
    out = ctx.actions.declare_file(ctx.label.name + ".pch")
    paths = ["%s/include/%s" % (TOOLCHAIN, header) for header in ctx.attr.headers]
    arguments = ctx.actions.args().add_all(compile_flags(ctx))
    arguments.add_all(paths[:-1], before_each = "-include")

    # No file of the checkout goes in, since its path would differ from one sandbox to the next.
    arguments.add_all(["-w", "-fpch-instantiate-templates", "-Xclang", "-fno-pch-timestamp"])
    arguments.add_all(["-c", "-x", "c++-header", paths[-1], "-o", out])
    ctx.actions.run(
        executable = TOOLCHAIN + "/bin/clang",
        arguments = [arguments],
        outputs = [out],
        mnemonic = "CppPrecompile",
    )
    return [DefaultInfo(files = depset([out]))]

precompiled_header = rule(
    implementation = _precompiled_header_impl,
    doc = "Precompiles headers of the toolchain.",
    attrs = {"headers": attr.string_list()} | CC_TOOLCHAIN_ATTRS,
    fragments = ["cpp"],
    toolchains = use_cpp_toolchain(),
)
