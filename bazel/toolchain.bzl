"""Presents the conda environments that ./dev installs as the repository @toolchain."""

_BACK_ENDS = ["NVPTX", "X86"]

# All that a pass plugin can call of MLIR and LLVM.
_FOR_PLUGINS = [
    "libLLVMSupport.a",
    "libMLIRAnalysis.a",
    "libMLIRArithDialect.a",
    "libMLIRAsmParser.a",
    "libMLIRCallInterfaces.a",
    "libMLIRControlFlowInterfaces.a",
    "libMLIRFuncDialect.a",
    "libMLIRFunctionInterfaces.a",
    "libMLIRIR.a",
    "libMLIRInferTypeOpInterface.a",
    "libMLIRMathDialect.a",
    "libMLIRParser.a",
    "libMLIRPass.a",
    "libMLIRRewrite.a",
    "libMLIRSideEffectInterfaces.a",
    "libMLIRSupport.a",
    "libMLIRTransformUtils.a",
    "libMLIRTransforms.a",
]

def _environment(ctx, variable):
    prefix = ctx.os.environ.get(variable)
    if not prefix:
        fail("%s is not set: run Bazel as `./dev bazel ...`" % variable)
    return ctx.path(prefix)

def _libraries(prefix, stems, suffix):
    return sorted([
        str(path)
        for path in prefix.get_child("lib").readdir()
        if path.basename.endswith(suffix) and any([path.basename.startswith(s) for s in stems])
    ])

def _unused_back_ends(ctx, prefix):
    lines = ctx.read(prefix.get_child("include/llvm/Config/Targets.def")).splitlines()
    names = [line[len("LLVM_TARGET("):-1] for line in lines if line.startswith("LLVM_TARGET(")]
    return [name for name in names if name not in _BACK_ENDS]

def _mlir_script(archives, unused):
    """lld initializes every back end, which would double a program's size.

    So the unused ones are initialized by a function that does nothing after its first call.
    """
    stems = tuple(["libLLVM" + name for name in unused])
    used = [path for path in archives if not path.rpartition("/")[2].startswith(stems)]
    return "GROUP(%s)\n" % " ".join(['"%s"' % path for path in used]) + "".join([
        "PROVIDE_HIDDEN(LLVMInitialize%s%s = LLVMInitializeX86TargetInfo);\n" % (name, part)
        for name in unused
        for part in ["AsmParser", "AsmPrinter", "Target", "TargetInfo", "TargetMC"]
    ])

def _plugin_host_flags(archives):
    names = [path.rpartition("/")[2] for path in archives] + ["libz.a"]
    hidden = [name for name in names if name not in _FOR_PLUGINS]
    return "\n".join(
        ["--export-dynamic", "--exclude-libs=" + ":".join(hidden), "--whole-archive"] +
        ["-l:" + name for name in _FOR_PLUGINS] +
        ["--no-whole-archive"],
    )

def _conda_toolchain_impl(ctx):
    prefix = _environment(ctx, "STEPC_TOOLCHAIN")
    cuda = _environment(ctx, "STEPC_CUDA")
    ctx.symlink(prefix.get_child("bin/flatc"), "flatc")
    ctx.symlink(prefix.get_child("bin/mlir-tblgen"), "mlir-tblgen")
    ctx.symlink(cuda.get_child("nvvm/libdevice/libdevice.10.bc"), "libdevice.10.bc")
    ctx.symlink(cuda.get_child("targets/x86_64-linux/include"), "cuda")
    ctx.symlink(cuda.get_child("include/nccl.h"), "nccl/nccl.h")
    ctx.file("paths.bzl", "TOOLCHAIN = %r\nCUDA = %r\n" % (str(prefix), str(cuda)))

    # Linker scripts, so that lld takes what a program uses from hundreds of libraries.
    mlir = _libraries(prefix, ["libMLIR", "libLLVM", "liblldCommon", "liblldELF"], ".a")
    ctx.file("mlir.ld", _mlir_script(mlir, _unused_back_ends(ctx, prefix)))
    ctx.file("plugin_host.flags", _plugin_host_flags(mlir))
    absl = _libraries(prefix, ["libabsl_"], ".so")
    ctx.file("absl.ld", "GROUP(AS_NEEDED(%s))\n" % " ".join(['"%s"' % path for path in absl]))
    ctx.symlink(ctx.attr._build_file, "BUILD")

conda_toolchain = repository_rule(
    implementation = _conda_toolchain_impl,
    attrs = {"_build_file": attr.label(default = "//bazel:toolchain.BUILD")},
    environ = ["STEPC_CUDA", "STEPC_TOOLCHAIN"],
)
