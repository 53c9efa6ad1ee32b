// Traces a number that is not finite back to the op that made it.

#ifndef STEPC_COMPILER_CHECKING_OVERFLOW_H_
#define STEPC_COMPILER_CHECKING_OVERFLOW_H_

#include <cstdint>
#include <optional>
#include <string>

#include "interpreter/interpreter.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/MapVector.h"

namespace stepc {

struct Overflow {
  mlir::Location location;
  std::string description;
};

/// Watches one run of a `train.step`. An infinity that a later op absorbs, as a softmax does a
/// mask's, is no fault, so it works backwards from what the step gives.
class OverflowTracer {
 public:
  /// For the interpreter's `Observer`.
  void observe(mlir::Operation& op, ValueFinder find);

  /// The cause of the first result or committed state that is not finite, unless that only passes
  /// on an infinity that the step was given.
  std::optional<Overflow> conclude() const;

 private:
  /// Which of NaN and the two infinities a value has held, as bits.
  using Kinds = unsigned;

  /// From the likeliest cause to the least.
  enum class Blame { Given, Made, MadeMinusInfinity, MadeOfInfinity, GivenMinusInfinity };

  struct Suspect {
    Blame blame;
    /// Its place in the order in which the ops ran.
    size_t turn;
    Overflow overflow;
  };

  Kinds scan(mlir::ValueRange values, ValueFinder find);
  std::optional<Suspect> suspect(mlir::Value value) const;
  std::optional<Suspect> traceBack(mlir::Value value) const;

  llvm::DenseMap<mlir::Value, Kinds> kinds_;
  /// The ops that gave an infinity or a NaN without taking one.
  llvm::DenseMap<mlir::Operation*, Suspect> makers_;
  /// What to call each result or committed value that is not finite.
  llvm::MapVector<mlir::Value, std::string> results_;
  llvm::MapVector<mlir::Value, std::string> commits_;
  mlir::Value loss_;
};

}  // namespace stepc

#endif  // STEPC_COMPILER_CHECKING_OVERFLOW_H_
