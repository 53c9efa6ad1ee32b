// Whether two programs differ by more than rounding explains.

#ifndef STEPC_COMPILER_CHECKING_DRIFT_H_
#define STEPC_COMPILER_CHECKING_DRIFT_H_

#include <optional>
#include <string>
#include <vector>

#include "interpreter/interpreter.h"
#include "mlir/IR/OwningOpRef.h"

namespace stepc {

/// A program, and what it gave.
struct Trial {
  mlir::OwningOpRef<mlir::ModuleOp> module;
  std::vector<RankData> data;
  std::vector<RankOutcome> outcomes;
};

/// Describes the first result or state of `actual` that is too far from that of `expected`, whose
/// data it must have had. `narrowest` is a module with the float type whose rounding is allowed
/// for.
///
/// A tensor may be off, in L2 norm, by that type's `Tolerance` of what the step changes in it,
/// since a weight hides a wrong update that is small beside it. No fixed bound suits a gradient
/// that is zero but for rounding, which Adam magnifies, or a ReLU that tips the other way. So a
/// tensor may also be off by a few times what either program moves it when the last bit of each
/// parameter and input is changed. A NaN is always too far.
llvm::FailureOr<std::optional<std::string>> findDrift(const Trial& expected, const Trial& actual,
                                                      mlir::ModuleOp narrowest, Observer observer);

}  // namespace stepc

#endif  // STEPC_COMPILER_CHECKING_DRIFT_H_
