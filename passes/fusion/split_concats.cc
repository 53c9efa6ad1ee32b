#include "dialects/train/formulas.h"
#include "dialects/train/loop_ops.h"
#include "dialects/train/reduction_ops.h"
#include "dialects/train/shape_ops.h"
#include "dialects/train/step_ops.h"
#include "dialects/train/verification.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SetVector.h"
#include "passes/fusion/passes.h"
#include "passes/support/blocks.h"
#include "passes/support/ordering.h"

namespace stepc {

#define GEN_PASS_DEF_SPLITCONCATSPASS
#include "passes/fusion/passes.h.inc"

using namespace mlir;
using train::Expr;

namespace {

/// Each part has its own copy of the code, and its own streams.
constexpr int64_t kMostParts = 8;

int64_t lastAxisOf(Value tensor) { return std::ssize(shapeOf(tensor)) - 1; }

/// The number of equal parts that a tensor is joined from along its last axis, or 0.
int64_t partsJoinedIn(Value tensor) {
  auto concat = tensor.getDefiningOp<train::ConcatOp>();
  bool isEven = concat && concat.getAxis() == lastAxisOf(tensor) && elementCount(tensor) > 0 &&
                llvm::all_equal(concat.getInputs().getTypes());
  return isEven ? std::ssize(concat.getInputs()) : 0;
}

/// The number of equal parts along the last axis that an op takes one of, or 0.
int64_t partsCutBy(Operation* op) {
  auto slice = dyn_cast<train::SliceOp>(op);
  if (!slice || slice.getAxis() != lastAxisOf(slice) || elementCount(slice) == 0) return 0;
  int64_t whole = shapeOf(slice.getInput()).back();
  int64_t width = shapeOf(slice).back();
  return slice.getStep() == 1 && whole % width == 0 && slice.getStart() % width == 0 ? whole / width
                                                                                     : 0;
}

/// An operand that is broadcast along the last axis serves every part.
Expr partOf(Expr whole, int64_t part, int64_t parts) {
  if (whole.rank() == 0 || whole.shape().back() == 1) return whole;
  if (partsJoinedIn(whole) == parts) {
    return {whole.builder(), whole.value().getDefiningOp()->getOperand(part)};
  }
  int64_t width = whole.shape().back() / parts;
  return slice(whole, lastAxisOf(whole), part * width, width);
}

Value splitPointwise(Operation* op, int64_t parts) {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  auto type = cast<RankedTensorType>(op->getResult(0).getType());
  int64_t axis = type.getRank() - 1;
  SmallVector<Expr> results;
  for (int64_t part : llvm::seq(parts)) {
    auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) -> Value {
      return partOf({builder, operand}, part, parts);
    });
    Operation* copy = builder.clone(*op);
    copy->setOperands(operands);
    copy->getResult(0).setType(
        type.clone(train::withExtent(type.getShape(), axis, type.getShape().back() / parts)));
    results.emplace_back(builder, copy->getResult(0));
  }
  return concat(results, axis);
}

Value splitSum(train::ReduceSumOp op, int64_t parts) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  Expr input(builder, op.getInput());
  SmallVector<Expr> sums;
  for (int64_t part : llvm::seq(parts)) {
    sums.push_back(sum(widen(partOf(input, part, parts)), op.getAxes()));
  }
  if (llvm::is_contained(op.getAxes(), lastAxisOf(input))) {
    Expr total = sums.front();
    for (Expr next : llvm::drop_begin(sums)) total = total + next;
    return reshape(castLike(total, op), shapeOf(op));
  }
  for (Expr& each : sums) each = castLike(each, op);
  return reshape(concat(sums, lastAxisOf(input)), shapeOf(op));
}

class Splitter {
 public:
  explicit Splitter(Block& block) : block_(block) {}

  /// New ops stand before the op that they replace, which is later, and so are visited too.
  void run() {
    for (Operation& op : block_) {
      if (op.getNumResults() != 1 || op.use_empty() || replaced_.contains(&op)) continue;
      Value value = op.getResult(0);
      if (isa<train::Pointwise>(op)) value = splitIfOnlySliced(&op);
      int64_t parts = partsJoinedIn(value);
      if (parts > 1 && parts <= kMostParts) splitUsers(value, parts);
    }
    eraseDeadOps(block_);
  }

 private:
  /// Without those that are replaced.
  SmallVector<Operation*> usersOf(Value value) const {
    llvm::SmallSetVector<Operation*, 4> users;
    for (Operation* user : value.getUsers()) {
      if (!replaced_.contains(user)) users.insert(user);
    }
    return {users.begin(), users.end()};
  }

  void replace(Operation* op, Value value) {
    op->getResult(0).replaceAllUsesWith(value);
    replaced_.insert(op);
  }

  Value splitIfOnlySliced(Operation* op) {
    auto cuts = llvm::map_to_vector(usersOf(op->getResult(0)), partsCutBy);
    if (cuts.empty() || cuts.front() < 2 || cuts.front() > kMostParts || !llvm::all_equal(cuts) ||
        std::ssize(cuts) != cuts.front()) {
      return op->getResult(0);
    }
    Value joined = splitPointwise(op, cuts.front());
    replace(op, joined);
    return joined;
  }

  void splitUsers(Value joined, int64_t parts) {
    SmallVector<Operation*> users = usersOf(joined);
    auto takesPart = [&](Operation* user) { return partsCutBy(user) == parts; };
    auto canSplit = [&](Operation* user) {
      return user->getBlock() == &block_ &&
             (takesPart(user) || isa<train::ReduceSumOp>(user) ||
              (isa<train::Pointwise>(user) && shapeOf(user->getResult(0)) == shapeOf(joined)));
    };
    // Otherwise the parts could spread through a whole model, along its residual connections.
    bool spreads = made_.contains(joined) && users.size() > 1 && !llvm::all_of(users, takesPart);
    if (spreads || !llvm::all_of(users, canSplit)) return;
    for (Operation* user : users) {
      if (auto slice = dyn_cast<train::SliceOp>(user)) {
        replace(user, joined.getDefiningOp()->getOperand(slice.getStart() / shapeOf(slice).back()));
      } else if (auto sum = dyn_cast<train::ReduceSumOp>(user)) {
        replace(user, splitSum(sum, parts));
      } else {
        Value result = splitPointwise(user, parts);
        made_.insert(result);
        replace(user, result);
      }
    }
  }

  Block& block_;
  DenseSet<Operation*> replaced_;
  /// The concatenations that have moved here from an operand.
  DenseSet<Value> made_;
};

struct SplitConcatsPass : impl::SplitConcatsPassBase<SplitConcatsPass> {
  void runOnOperation() override {
    for (train::StepOp step : getOperation().getOps<train::StepOp>()) {
      for (Block* block : withLoopBodies<train::MicroBatchesOp>(*step.getBody())) {
        Splitter(*block).run();
      }
    }
  }
};

}  // namespace
}  // namespace stepc
