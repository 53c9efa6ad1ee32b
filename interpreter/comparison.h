// Whether two runs of a step agree.

#ifndef STEPC_INTERPRETER_COMPARISON_H_
#define STEPC_INTERPRETER_COMPARISON_H_

#include <cstdint>
#include <optional>
#include <string>

#include "interpreter/interpreter.h"

namespace stepc {

/// How far a float may be off, as a share of the largest magnitude in its tensor, or of 0.1 if that
/// is more. Integers must be equal, and a NaN on either side is a difference.
struct Tolerance {
  /// If unset, it follows from each tensor's element type. At 0 the bits must be equal.
  std::optional<double> share;

  static Tolerance exact() { return {0.0}; }
  /// That of the narrowest float in the module, whose rounding may reach any result.
  static Tolerance ofNarrowestType(mlir::ModuleOp module);
};

/// Describes the first result, state or fault that differs, with its rank and its worst element.
/// State that only `actual` has is ignored.
std::optional<std::string> findDifference(llvm::ArrayRef<RankOutcome> expected,
                                          llvm::ArrayRef<RankOutcome> actual,
                                          Tolerance tolerance = {});

/// The same for two tensors.
std::optional<std::string> findDifference(const HostTensor& expected, const HostTensor& actual,
                                          Tolerance tolerance);

/// The same for one rank, where any bit counts, and a NaN equals itself.
std::optional<std::string> findDifferentBits(const RankOutcome& expected,
                                             const RankOutcome& actual);

/// Prints a float to seven digits.
std::string formatElement(const HostTensor& tensor, int64_t position);

}  // namespace stepc

#endif  // STEPC_INTERPRETER_COMPARISON_H_
