load(":precompiled_header.bzl", "precompiled_header")

exports_files(
    ["run_lit.sh"],
    visibility = ["//tests:__subpackages__"],
)

MLIR_HEADERS = [
    "llvm/ADT/MapVector.h",
    "llvm/ADT/SetVector.h",
    "llvm/ADT/TypeSwitch.h",
    "llvm/Support/FormatVariadic.h",
    "mlir/Bytecode/BytecodeOpInterface.h",
    "mlir/Dialect/Arith/IR/Arith.h",
    "mlir/IR/Builders.h",
    "mlir/IR/BuiltinOps.h",
    "mlir/IR/DialectImplementation.h",
    "mlir/IR/IRMapping.h",
    "mlir/IR/Matchers.h",
    "mlir/IR/OpImplementation.h",
    "mlir/IR/PatternMatch.h",
    "mlir/Interfaces/SideEffectInterfaces.h",
    "mlir/Pass/Pass.h",
]

precompiled_header(
    name = "mlir_pch",
    headers = MLIR_HEADERS,
    visibility = ["//:__subpackages__"],
)

# clang-tidy spends most of its time parsing, so it gets more headers precompiled.
precompiled_header(
    name = "tidy_mlir_pch",
    headers = MLIR_HEADERS + ["gmock/gmock.h"],
    tags = ["manual"],
    visibility = ["//:__subpackages__"],
)

precompiled_header(
    name = "tidy_plain_pch",
    headers = [
        "absl/container/flat_hash_map.h",
        "absl/status/statusor.h",
        "absl/strings/str_join.h",
        "flatbuffers/flatbuffers.h",
        "gmock/gmock.h",
    ],
    tags = ["manual"],
    visibility = ["//:__subpackages__"],
)

cc_binary(
    name = "tidy_scope.so",
    srcs = ["tidy_scope.cc"],
    copts = ["-fvisibility=default"],
    linkshared = True,
    tags = ["manual"],
    visibility = ["//:__subpackages__"],
    deps = ["@clang_headers"],
)
