load(":mlir.bzl", "precompiled_header")

exports_files(
    ["run_lit.sh"],
    visibility = ["//tests:__subpackages__"],
)

precompiled_header(
    name = "mlir_pch",
    headers = [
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
    ],
    visibility = ["//:__subpackages__"],
)
