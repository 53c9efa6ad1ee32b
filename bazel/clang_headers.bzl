"""Presents clang's own headers, which ./dev installs for linting, as the repository @clang_headers."""

_BUILD = """
cc_library(
    name = "clang_headers",
    hdrs = glob(["include/**"]),
    includes = ["include"],
    visibility = ["//visibility:public"],
)
"""

def _clang_headers_impl(ctx):
    prefix = ctx.os.environ.get("STEPC_TIDY")
    if not prefix:
        fail("STEPC_TIDY is not set: run clang-tidy as `./dev lint`")
    ctx.symlink(prefix + "/include", "include")
    ctx.file("BUILD", _BUILD)

clang_headers = repository_rule(
    implementation = _clang_headers_impl,
    environ = ["STEPC_TIDY"],
)
