package(default_visibility = [
    "//runtime:__subpackages__",
    "//tests:__subpackages__",
    "//tools:__subpackages__",
])

cc_library(
    name = "collectives",
    srcs = [
        "calibration.cc",
        "collective.cc",
        "collective_stream.cc",
        "communicator.cc",
        "reduce.cc",
    ],
    hdrs = [
        "calibration.h",
        "collective.h",
        "collective_stream.h",
        "communicator.h",
        "reduce.h",
    ],
    deps = [
        "//runtime/artifact",
        "//runtime/support",
        "@toolchain//:absl",
    ],
)

cc_library(
    name = "host",
    srcs = [
        "bundle.cc",
        "bundle.h",
        "host_communicator.cc",
    ],
    hdrs = ["host_communicator.h"],
    deps = [
        ":collectives",
        "//runtime:header",
        "//runtime/artifact",
        "//runtime/support",
        "@toolchain//:absl",
    ],
)

cc_library(
    name = "mpi",
    srcs = [
        "mpi_carrier.h",
        "mpi_channel.cc",
        "mpi_channel.h",
        "mpi_communicator.cc",
        "mpi_messages.cc",
        "mpi_messages.h",
        "mpi_session.cc",
        "mpi_session.h",
    ],
    hdrs = ["mpi_communicator.h"],
    deps = [
        ":collectives",
        "//runtime/artifact",
        "//runtime/support",
        "@toolchain//:absl",
    ],
)
