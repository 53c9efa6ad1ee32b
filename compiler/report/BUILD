load("//bazel:mlir.bzl", "mlir_cc_library")

# The files of each part of the report's page, in order, become a list of bytes.
PAGE_PARTS = {
    "page_script": [
        "page/elements.js",
        "page/schedule.js",
        "page/charts.js",
        "page/sections.js",
    ],
    "page_style": ["page/page.css"],
}

[genrule(
    name = name,
    srcs = files,
    outs = [name + ".inc"],
    cmd = "od -An -v -tu1 $(SRCS) | sed -E 's/[0-9]+/&,/g' > $@",
) for name, files in PAGE_PARTS.items()]

mlir_cc_library(
    name = "report",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    textual_hdrs = [
        "page_script.inc",
        "page_style.inc",
    ],
    visibility = [
        "//compiler:__pkg__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//dialects/exec",
        "//dialects/train",
        "//passes/cost",
        "//passes/execution",
        "//passes/fp8",
        "//passes/support",
        "//runtime/artifact",
    ],
)
