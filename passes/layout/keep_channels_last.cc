#include "dialects/train/formulas.h"
#include "dialects/train/loop_ops.h"
#include "dialects/train/shape_ops.h"
#include "dialects/train/step_ops.h"
#include "dialects/train/windows.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/TypeSwitch.h"
#include "passes/layout/passes.h"
#include "passes/support/blocks.h"
#include "passes/support/ordering.h"

namespace stepc {

#define GEN_PASS_DEF_KEEPCHANNELSLASTPASS
#include "passes/layout/passes.h.inc"

using namespace mlir;
using train::Expr;

namespace {

bool isStoredChannelsLast(Value value) {
  auto transpose = value.getDefiningOp<train::TransposeOp>();
  int64_t rank = std::ssize(shapeOf(value));
  return transpose && rank >= 3 &&
         transpose.getPermutation() == ArrayRef(train::channelsFirstOrder(rank));
}

/// Builds one op again, on operands that are channels last.
class Mover {
 public:
  explicit Mover(Operation* op) : builder_(op->getLoc(), op) {}

  /// Null for an op that stays as it is.
  Expr move(Operation* op) {
    return TypeSwitch<Operation*, Expr>(op)
        .Case<train::Pointwise, train::Reducing, train::SliceOp, train::ConcatOp,
              train::TransposeOp>([&](auto movable) { return rebuild(movable); })
        .Default(Expr());
  }

 private:
  /// An operand that is broadcast may lack leading axes.
  Expr stored(Value operand, int64_t rank) {
    if (shapeOf(operand).empty()) return {builder_, operand};
    Shape shape(rank - shapeOf(operand).size(), 1);
    llvm::append_range(shape, shapeOf(operand));
    return toChannelsLast(reshape(Expr(builder_, operand), shape));
  }
  Expr stored(Value image) { return toChannelsLast(Expr(builder_, image)); }

  static int64_t storedAxisOf(Value image, int64_t axis) {
    return train::channelsFirstOrder(std::ssize(shapeOf(image)))[axis];
  }

  Expr rebuild(train::Pointwise op) {
    auto type = cast<RankedTensorType>(op->getResult(0).getType());
    auto decides = [&](Value operand) {
      return isStoredChannelsLast(operand) && shapeOf(operand) == type.getShape();
    };
    auto image = llvm::find_if(op->getOperands(), decides);
    if (image == op->operand_end()) return {};
    auto operands = llvm::map_to_vector(
        op->getOperands(), [&](Value operand) -> Value { return stored(operand, type.getRank()); });
    Operation* copy = builder_.clone(*op);
    copy->setOperands(operands);
    copy->getResult(0).setType(type.clone(shapeOf(operands[image - op->operand_begin()])));
    return toChannelsFirst(Expr(builder_, copy->getResult(0)));
  }

  Expr rebuild(train::Reducing op) {
    Shape axes;
    for (int64_t axis : op.getAxes()) axes.push_back(storedAxisOf(op.getInput(), axis));
    llvm::sort(axes);
    Expr reduced = reduce(op.getReduction(), stored(op.getInput()), axes);
    return reshape(toChannelsFirst(reduced), shapeOf(op->getResult(0)));
  }

  Expr rebuild(train::SliceOp op) {
    return toChannelsFirst(slice(stored(op.getInput()), storedAxisOf(op, op.getAxis()),
                                 op.getStart(), shapeOf(op)[op.getAxis()], op.getStep()));
  }

  Expr rebuild(train::ConcatOp op) {
    auto parts = llvm::map_to_vector(op.getInputs(), [&](Value part) { return stored(part); });
    return toChannelsFirst(concat(parts, storedAxisOf(op, op.getAxis())));
  }

  /// The two transposes fold into one, or into none.
  Expr rebuild(train::TransposeOp op) {
    return transpose(Expr(builder_, op.getInput()), op.getPermutation());
  }

  ImplicitLocOpBuilder builder_;
};

void keepChannelsLast(Block& block) {
  bool hasChanged = false;
  for (Operation& op : block) {
    if (llvm::none_of(op.getOperands(), isStoredChannelsLast)) continue;
    if (Value moved = Mover(&op).move(&op)) {
      op.getResult(0).replaceAllUsesWith(moved);
      hasChanged = true;
    }
  }
  if (hasChanged) eraseDeadOps(block);
}

struct KeepChannelsLastPass : impl::KeepChannelsLastPassBase<KeepChannelsLastPass> {
  void runOnOperation() override {
    for (train::StepOp step : getOperation().getOps<train::StepOp>()) {
      for (Block* block : withLoopBodies<train::MicroBatchesOp>(*step.getBody())) {
        keepChannelsLast(*block);
      }
    }
  }
};

}  // namespace
}  // namespace stepc
