#include "dialects/train/formulas.h"
#include "dialects/train/indexing_ops.h"
#include "dialects/train/shape_ops.h"
#include "passes/fusion/inlining.h"
#include "passes/fusion/kernel_formation.h"
#include "passes/fusion/passes.h"
#include "passes/fusion/transposed_copies.h"

namespace stepc {

#define GEN_PASS_DEF_FUSEKERNELSPASS
#include "passes/fusion/passes.h.inc"

using namespace mlir;

namespace {

/// A row is one thread's work, so fewer rows than this leave threads idle.
constexpr int64_t kEnoughRows = 32;
constexpr int64_t kMinPiece = 512;
constexpr int64_t kMaxPiece = 8192;

/// Reduces a long row in pieces, and then the pieces. That also keeps a float sum accurate.
void splitLongRows(train::Reducing op) {
  Value result = op->getResult(0);
  int64_t rows = elementCount(result);
  ArrayRef<int64_t> axes = op.getAxes();
  bool isTrailing =
      !axes.empty() && axes.front() + std::ssize(axes) == op.getInput().getType().getRank();
  // Partial sums in a narrow type would be rounded twice.
  if (!isTrailing || rows == 0 || rows >= kEnoughRows || elementBytes(result.getType()) < 4) return;
  int64_t length = elementCount(op.getInput()) / rows;
  if (length < 4 * kMaxPiece) return;
  int64_t piece = kMaxPiece;
  while (piece >= kMinPiece && length % piece != 0) --piece;
  if (piece < kMinPiece) return;

  ImplicitLocOpBuilder builder(op.getLoc(), op);
  train::Expr pieces = train::reshape({builder, op.getInput()}, {rows, length / piece, piece});
  train::Expr partial = reduce(op.getReduction(), pieces, {2});
  result.replaceAllUsesWith(reshape(reduce(op.getReduction(), partial, {1, 2}), shapeOf(result)));
  op.erase();
}

/// A table must be in memory, so it is the narrow one that is gathered from.
void widenAfterGathering(train::GatherOp op) {
  Value table = op.getInput();
  while (auto view = table.getDefiningOp<train::ReshapeOp>()) table = view.getInput();
  Operation* widening = table.getDefiningOp();
  if (!widening || !isWidening(widening)) return;
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  auto [narrow, indices] = train::exprs(builder, widening->getOperand(0), op.getIndices());
  train::Expr picked = gather(reshape(narrow, shapeOf(op.getInput())), indices, op.getAxis());
  op.replaceAllUsesWith(castLike(picked, op).value());
  op.erase();
}

struct FuseKernelsPass : impl::FuseKernelsPassBase<FuseKernelsPass> {
  void runOnOperation() override {
    for (train::StepOp step : getOperation().getOps<train::StepOp>()) {
      step.walk(splitLongRows);
      step.walk(widenAfterGathering);
      formKernels(step, Fusion::Greedy);
      addResultsForTransposes(step);
    }
  }
};

}  // namespace
}  // namespace stepc
