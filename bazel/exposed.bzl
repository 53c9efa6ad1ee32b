"""Opens C++ that was compiled with hidden symbols to plugins and to other projects."""

load("@toolchain//:paths.bzl", "TOOLCHAIN")

# MLIR tells types and traits apart by the addresses of symbols, so a plugin has to share its host's.
# They become protected, as code that was compiled for hidden ones cannot have them preempted.
_EXPOSE = """
set -euo pipefail
bin=$1 archive=$2 object=${2%.a}.o
shift 2
trap 'rm -f "$object" "$object.symbols"' EXIT
"$bin/ld.lld" --relocatable "$@" -o "$object"
"$bin/llvm-nm" --defined-only --extern-only --no-sort -j "$object" | grep ^_Z >"$object.symbols"
"$bin/llvm-objcopy" --set-symbols-visibility="$object.symbols=protected" "$object"
"$bin/llvm-ar" rcs "$archive" "$object"
"""

# The headers go below stepc/, where their folders' names cannot clash with another project's.
_COPY_HEADERS = r"""
set -euo pipefail
folder=$1
shift
for header; do
  copy=$folder/${header#bazel-out/*/bin/}
  mkdir -p "${copy%/*}"
  sed -E 's,^#include "(dialects|passes)/,#include "stepc/\1/,' "$header" >"$copy"
done
"""

def _exposed_library_impl(ctx):
    info = cc_common.merge_cc_infos(cc_infos = [dep[CcInfo] for dep in ctx.attr.deps])
    inputs = info.linking_context.linker_inputs.to_list()
    objects = [o for each in inputs for library in each.libraries for o in library.pic_objects or []]
    archive = ctx.actions.declare_file("lib%s.a" % ctx.label.name)
    ctx.actions.run_shell(
        command = _EXPOSE,
        arguments = [TOOLCHAIN + "/bin", archive.path] + [o.path for o in objects],
        inputs = objects,
        outputs = [archive],
        mnemonic = "ExposeSymbols",
    )

    all_headers = info.compilation_context.headers.to_list()
    headers = [h for h in all_headers if h.basename.endswith((".h", ".h.inc"))]
    folder = ctx.actions.declare_directory(ctx.label.name + ".include")
    ctx.actions.run_shell(
        command = _COPY_HEADERS,
        arguments = [folder.path] + [h.path for h in headers],
        inputs = headers,
        outputs = [folder],
        mnemonic = "CopyHeaders",
    )

    linked = cc_common.create_linker_input(
        owner = ctx.label,
        user_link_flags = [archive.path] + [f for each in inputs for f in each.user_link_flags],
        additional_inputs = depset([archive] + [f for each in inputs for f in each.additional_inputs]),
    )
    return [
        DefaultInfo(files = depset([archive, folder])),
        CcInfo(linking_context = cc_common.create_linking_context(linker_inputs = depset([linked]))),
    ]

exposed_library = rule(
    implementation = _exposed_library_impl,
    doc = "Makes libNAME.a of all the project's code in `deps`, and NAME.include of its headers.",
    attrs = {"deps": attr.label_list(providers = [CcInfo])},
)
