"""Presents the environment that ./dev installs for clang-tidy as the repository @clang_tidy."""

def _clang_tidy_repository_impl(ctx):
    prefix = ctx.os.environ.get("STEPC_TIDY")
    if not prefix:
        fail("STEPC_TIDY is not set: run clang-tidy as `./dev lint`")

    # Not links, since clang looks for its own headers beside the path that it was called by.
    for name, program in {"clang": "clang-22", "clang-tidy": "clang-tidy"}.items():
        ctx.file(name, '#!/bin/sh\nexec "%s/bin/%s" "$@"\n' % (prefix, program))
    ctx.file("BUILD", 'exports_files(["clang", "clang-tidy"])\n')

clang_tidy_repository = repository_rule(
    implementation = _clang_tidy_repository_impl,
    environ = ["STEPC_TIDY"],
)
