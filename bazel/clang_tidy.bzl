"""Runs clang-tidy as a build action per source file, so that its verdicts are cached."""

load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "use_cpp_toolchain")
load("@toolchain//:paths.bzl", "TOOLCHAIN")
load(":compile_flags.bzl", "CC_TOOLCHAIN_ATTRS", "compile_flags")

def _clang_tidy_impl(target, ctx):
    if CcInfo not in target:
        return []
    context = target[CcInfo].compilation_context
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
                "--quiet",
                "--config-file=" + ctx.file._config.path,
                source.path,
                "--",
                "-isystem" + TOOLCHAIN + "/include",
                "--sysroot=" + TOOLCHAIN + "/x86_64-conda-linux-gnu/sysroot",
            ] + compile_flags(ctx, context),
            inputs = depset([source, ctx.file._config], transitive = [context.headers]),
            outputs = [verdict],
            mnemonic = "ClangTidy",
            progress_message = "Tidying " + source.short_path,
        )
        verdicts.append(verdict)
    return [OutputGroupInfo(clang_tidy = depset(verdicts))]

clang_tidy = aspect(
    implementation = _clang_tidy_impl,
    attrs = {"_config": attr.label(default = "//:.clang-tidy", allow_single_file = True)} | CC_TOOLCHAIN_ATTRS,
    fragments = ["cpp"],
    toolchains = use_cpp_toolchain(),
)
