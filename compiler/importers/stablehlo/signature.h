// What the arguments and results of `main` are to the caller of a step.

#ifndef STEPC_COMPILER_IMPORTERS_STABLEHLO_SIGNATURE_H_
#define STEPC_COMPILER_IMPORTERS_STABLEHLO_SIGNATURE_H_

#include <optional>
#include <string>

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace stepc::stablehlo {

struct Argument {
  /// Distinct from the others', and fit for an input or a state.
  std::string name;
  /// The result that is its next value, if it is donated. Then it is a state.
  std::optional<unsigned> next;
};

mlir::FailureOr<llvm::SmallVector<Argument>> readArguments(mlir::func::FuncOp main);

}  // namespace stepc::stablehlo

#endif  // STEPC_COMPILER_IMPORTERS_STABLEHLO_SIGNATURE_H_
