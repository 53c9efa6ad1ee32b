"""Runs clang-tidy as a build action per source file, so that its verdicts are cached."""

load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "use_cpp_toolchain")
load("@toolchain//:paths.bzl", "TOOLCHAIN")
load(":compile_flags.bzl", "CC_TOOLCHAIN_ATTRS", "compile_flags")

def _clang_tidy_impl(target, ctx):
    if CcInfo not in target:
        return []
    context = target[CcInfo].compilation_context
    libraries = [target] + getattr(ctx.rule.attr, "implementation_deps", [])
    headers = [library[CcInfo].compilation_context.headers for library in libraries]
    uses_mlir = "-include-pch" in getattr(ctx.rule.attr, "copts", [])
    precompiled = ctx.file._mlir_pch if uses_mlir else ctx.file._plain_pch
    verdicts = []
    for source in getattr(ctx.rule.files, "srcs", []):
        if source.extension != "cc" or not source.is_source:
            continue
        verdict = ctx.actions.declare_file("%s.tidy/%s" % (ctx.label.name, source.short_path))
        ctx.actions.run_shell(
            command = 'verdict=$1; shift; "$@" >"$verdict" 2>&1 || { cat "$verdict"; exit 1; }',
            arguments = [
                verdict.path,
                TOOLCHAIN + "/bin/clang-tidy",
                "--load=" + ctx.file._plugin.path,
                "--quiet",
                "--config-file=" + ctx.file._config.path,
                source.path,
                "--",
                "-include-pch",
                precompiled.path,
                "-isystem" + TOOLCHAIN + "/include",
                "--sysroot=" + TOOLCHAIN + "/x86_64-conda-linux-gnu/sysroot",
            ] + compile_flags(ctx, context),
            inputs = depset([source, ctx.file._config, precompiled], transitive = headers),
            tools = [ctx.file._plugin],
            outputs = [verdict],
            mnemonic = "ClangTidy",
            progress_message = "Tidying " + source.short_path,
        )
        verdicts.append(verdict)
    return [OutputGroupInfo(clang_tidy = depset(verdicts))]

clang_tidy = aspect(
    implementation = _clang_tidy_impl,
    attrs = {
        "_config": attr.label(default = "//:.clang-tidy", allow_single_file = True),
        "_mlir_pch": attr.label(default = "//bazel:tidy_mlir_pch", allow_single_file = True),
        "_plain_pch": attr.label(default = "//bazel:tidy_plain_pch", allow_single_file = True),
        "_plugin": attr.label(default = "//bazel:tidy_scope.so", allow_single_file = True),
    } | CC_TOOLCHAIN_ATTRS,
    fragments = ["cpp"],
    toolchains = use_cpp_toolchain(),
)
