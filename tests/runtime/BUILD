load("@toolchain//:paths.bzl", "TOOLCHAIN")

# Two builds of the kernels, which `stamp` tells apart.
[
    cc_binary(
        name = "libkernels%d.so" % stamp,
        testonly = True,
        srcs = ["kernels.cc"],
        # So that the loader keeps the library's name after dlclose.
        linkopts = ["-Wl,-z,nodelete"],
        linkshared = True,
        local_defines = ["STAMP=%d" % stamp],
    )
    for stamp in (1, 2)
]

cc_library(
    name = "testing",
    testonly = True,
    srcs = [
        "split_steps.cc",
        "testing.cc",
    ],
    hdrs = [
        "split_steps.h",
        "testing.h",
    ],
    data = [
        "libkernels1.so",
        "libkernels2.so",
    ],
    local_defines = ['TOOLCHAIN=\\"%s\\"' % TOOLCHAIN],
    visibility = ["//tests/cuda:__pkg__"],
    deps = [
        "//runtime:header",
        "//runtime/artifact",
        "//runtime/support",
        "@toolchain//:absl",
        "@toolchain//:gtest_main",
    ],
)

cc_library(
    name = "allocations",
    testonly = True,
    srcs = ["allocations.cc"],
    hdrs = ["allocations.h"],
)

cc_library(
    name = "products",
    testonly = True,
    srcs = [
        "products.cc",
        "wide_engine.cc",
    ],
    hdrs = ["products.h"],
    deps = [
        ":testing",
        "//runtime/cpu",
    ],
)

cc_library(
    name = "split_checks",
    testonly = True,
    srcs = ["split_checks.cc"],
    hdrs = ["split_checks.h"],
    deps = [
        ":testing",
        "//runtime/collectives",
        "//runtime/executor",
    ],
)

cc_binary(
    name = "mpi_rank",
    testonly = True,
    srcs = ["mpi_rank.cc"],
    deps = [
        ":allocations",
        ":split_checks",
        ":testing",
        "//runtime/collectives",
        "//runtime/collectives:mpi",
        "//runtime/executor",
    ],
)

[
    cc_test(
        name = name + "_test",
        size = "small",
        srcs = [name + "_test.cc"],
        data = data,
        deps = deps + [":testing"],
    )
    for name, deps, data in [
        (
            "api",
            [
                "//runtime/api",
                "//runtime:header",
            ],
            [
                "//runtime:include/stepc/runtime.h",
                "//runtime:libstepc_runtime.so",
            ],
        ),
        ("attention", [], []),
        (
            "cache",
            ["//runtime/cache"],
            [],
        ),
        (
            "executor",
            [
                ":allocations",
                "//runtime/executor",
            ],
            [],
        ),
        ("files", [], []),
        ("format", [], []),
        (
            "host_collectives",
            [
                "//runtime/collectives:host",
                "//runtime/executor",
            ],
            [],
        ),
        (
            "matmul",
            [
                ":allocations",
                ":products",
                "//runtime/cpu",
            ],
            [],
        ),
        (
            "mpi",
            [],
            [":mpi_rank"],
        ),
        (
            "safetensors",
            ["//tools/run:training"],
            [],
        ),
        (
            "split",
            [
                ":split_checks",
                "//runtime/collectives:host",
                "//tests/properties:thread_collectives",
            ],
            [],
        ),
        (
            "stepc_run",
            [
                ":allocations",
                ":stepc_run_fixture",
            ],
            [],
        ),
        (
            "thread_pool",
            ["//runtime/cpu"],
            [],
        ),
        (
            "tiling",
            ["//runtime/cpu"],
            [],
        ),
    ]
]

cc_binary(
    name = "stepc-run",
    testonly = True,
    deps = ["//tools/run:main"],
)

cc_library(
    name = "stepc_run_fixture",
    testonly = True,
    hdrs = ["stepc_run_fixture.h"],
    data = [":stepc-run"],
    visibility = ["//tests/cuda:__pkg__"],
    deps = [
        ":testing",
        "//tools/run:training",
    ],
)
