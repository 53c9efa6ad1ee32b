"""Precompiles headers of the toolchain."""

load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "use_cpp_toolchain")
load("@toolchain//:paths.bzl", "TOOLCHAIN")
load(":compile_flags.bzl", "CC_TOOLCHAIN_ATTRS", "compile_flags")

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
    attrs = {"headers": attr.string_list()} | CC_TOOLCHAIN_ATTRS,
    fragments = ["cpp"],
    toolchains = use_cpp_toolchain(),
)
