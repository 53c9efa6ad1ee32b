#include "passes/sharding/pieces.h"

#include <optional>

#include "dialects/train/collective_ops.h"
#include "dialects/train/formulas.h"
#include "dialects/train/reference.h"
#include "dialects/train/shape_ops.h"
#include "dialects/train/step_ops.h"
#include "dialects/train/training_ops.h"
#include "mlir/IR/Matchers.h"
#include "passes/parallel/shares.h"

namespace stepc {

using namespace mlir;
using namespace train;

RankedTensorType PieceBuilder::typeOf(Value whole) const {
  return pieceType(llvm::cast<ShapedType>(whole.getType()), ranks_);
}

Value PieceBuilder::pieceOf(Value whole, int depth) {
  if (Value known = pieces_.lookup(whole)) return known;
  Operation* op = whole.getDefiningOp<Pointwise>();
  if (op && op->getNumOperands() > 0 && whole.hasOneUse() && depth > 0) {
    computeOnPieces(op, depth - 1);
  } else {
    record(whole, cut(whole));
  }
  return pieces_.at(whole);
}

Value PieceBuilder::cut(Value whole) {
  RankedTensorType type = typeOf(whole);
  Attribute elements;
  matchPattern(whole, m_Constant(&elements));
  if (std::optional<HostTensor> splat = splatValue(elements)) {
    return broadcast(constant(builder_, *splat), type.getShape());
  }
  if (auto repeated = whole.getDefiningOp<BroadcastOp>();
      repeated && elementCount(repeated->getOperand(0)) == 1) {
    return broadcast(reshape(Expr(builder_, repeated->getOperand(0)), {}), type.getShape());
  }
  return builder_.create<ShardOp>(type, whole, kDataAxis);
}

void PieceBuilder::computeOnPieces(Operation* op, int depth) {
  Value first = op->getResult(0);
  if (isa<ReshapeOp>(op)) return record(first, pieceOf(op->getOperand(0), depth));
  Values operands;
  for (Value operand : op->getOperands()) {
    Expr whole(builder_, operand);
    if (elementCount(operand) == 1) {
      operands.push_back(reshape(whole, {}));
    } else if (elementCount(operand) == elementCount(first)) {
      operands.push_back(pieceOf(operand, depth));
    } else {
      operands.push_back(cut(broadcast(whole, shapeOf(first))));
    }
  }
  Operation* copy = builder_.clone(*op);
  copy->setOperands(operands);
  for (auto [whole, piece] : llvm::zip_equal(op->getResults(), copy->getResults())) {
    if (elementCount(whole) == 1) {
      whole.replaceAllUsesWith(piece);
    } else {
      piece.setType(typeOf(whole));
      record(whole, piece);
    }
  }
}

/// The piece, with what changes no reduction past the tensor's end.
Expr PieceBuilder::withPadding(Value whole, Reduction reduction) {
  Expr piece(builder_, pieceOf(whole));
  if (elementCount(whole) % ranks_ == 0) return piece;
  Expr rank = make<AxisIndexOp>(builder_, {}, builder_.getI64Type(), kDataAxis);
  Expr left = integer(builder_, elementCount(whole)) - rank * integer(builder_, piece.shape()[0]);
  return select(compare(Comparison::Lt, iota(builder_, piece.shape()), left), piece,
                constant(builder_, identityOf(reduction, piece.elementType())));
}

Expr PieceBuilder::globalNorm(Operation* op, function_ref<bool(Value)> isSharded) {
  Values pieces;
  Values wholes;
  for (Value operand : op->getOperands()) {
    if (isSharded(operand)) {
      pieces.push_back(withPadding(operand, Reduction::Sum));
    } else {
      wholes.push_back(operand);
    }
  }
  auto sumOfSquares = [&](const Values& tensors) {
    Expr norm =
        make<GlobalNormOp>(builder_, {}, widened(getElementTypeOrSelf(op->getResult(0))), tensors);
    return norm * norm;
  };
  Expr squares = allreduce(Reduction::Sum, sumOfSquares(pieces));
  return sqrt(wholes.empty() ? squares : squares + sumOfSquares(wholes));
}

Value PieceBuilder::reduce(Operation* op, function_ref<bool(Value)> isSharded) {
  Value result = op->getResult(0);
  if (isa<GlobalNormOp>(op)) return castLike(globalNorm(op, isSharded), result);
  Value input = op->getOperand(0);
  auto reducing = dyn_cast<Reducing>(op);
  Reduction reduction = reducing ? reducing.getReduction() : Reduction::Sum;
  Expr total = allreduce(reduction, reduceAll(reduction, widen(withPadding(input, reduction))));
  if (!reducing) total = total / static_cast<double>(elementCount(input));
  return reshape(castLike(total, result), shapeOf(result));
}

}  // namespace stepc
