// What each of Paddle's ops means, in `train` ops. Gradients follow Paddle's at kinks and ties too.

#ifndef STEPC_COMPILER_IMPORTERS_PADDLE_LOWERINGS_H_
#define STEPC_COMPILER_IMPORTERS_PADDLE_LOWERINGS_H_

#include <cstdint>

#include "compiler/importers/paddle/call.h"

namespace stepc::paddle {

struct Lowering {
  enum Kind {
    Plain,
    /// To mixed precision, what it becomes is one op with Paddle's name.
    Composite,
    /// Its result is a list.
    Listing,
  };

  llvm::StringLiteral name;
  /// See `Call::matches`.
  llvm::StringLiteral signature;
  /// Gives the results, or the tensors of the list. Those that only serve Paddle's own backward
  /// pass are null or left off.
  Exprs (*lower)(Call&);
  Kind kind = Plain;
};

/// Null for an op that is not supported.
const Lowering* findLowering(llvm::StringRef name);

llvm::ArrayRef<Lowering> activationLowerings();
llvm::ArrayRef<Lowering> arithmeticLowerings();
llvm::ArrayRef<Lowering> indexingLowerings();
llvm::ArrayRef<Lowering> layerLowerings();
llvm::ArrayRef<Lowering> lossLowerings();
llvm::ArrayRef<Lowering> makingLowerings();
llvm::ArrayRef<Lowering> reductionLowerings();
llvm::ArrayRef<Lowering> sliceLowerings();
llvm::ArrayRef<Lowering> viewLowerings();

// Formulas that several families share.

Expr detach(Expr input);
/// The bounds themselves pass no gradient.
Expr clampOpen(Expr input, Expr low, Expr high);
Expr logSigmoid(Expr input);
Expr permute(Expr input, llvm::ArrayRef<int64_t> order);
/// Keeps the order of the others.
Expr moveAxisLast(Expr input, int64_t axis);
/// The shape with one more axis, and with one fewer.
Shape withAxis(llvm::ArrayRef<int64_t> shape, int64_t axis, int64_t extent = 1);
Shape withoutAxes(llvm::ArrayRef<int64_t> shape, llvm::ArrayRef<int64_t> axes);
/// The elements of a vector that the indices name, in the indices' shape.
Expr lookUp(Expr vector, Expr indices);

}  // namespace stepc::paddle

#endif  // STEPC_COMPILER_IMPORTERS_PADDLE_LOWERINGS_H_
