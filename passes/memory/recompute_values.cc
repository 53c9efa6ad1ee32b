#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "dialects/train/loop_ops.h"
#include "dialects/train/step_ops.h"
#include "llvm/ADT/SetVector.h"
#include "mlir/IR/IRMapping.h"
#include "passes/fusion/inlining.h"
#include "passes/fusion/runs.h"
#include "passes/memory/passes.h"
#include "passes/support/blocks.h"
#include "passes/support/ordering.h"

namespace stepc {

#define GEN_PASS_DEF_RECOMPUTEVALUESPASS
#include "passes/memory/passes.h.inc"

using namespace mlir;

namespace {

/// In additions per element. It admits any activation, but not the generator behind a dropout mask.
constexpr int kMaxCost = 64;
/// The milestones that a value must wait through, unused, for its memory to be of use to others.
constexpr int kLeastPause = 4;
/// A tensor this many times smaller than a value is cheap to keep in its place.
constexpr int64_t kNegligible = 16;

/// An op that loads a tensor from memory.
struct Reader {
  Operation* op;
  /// The number of milestones before it.
  int time;
};

/// A value, and the ops that will get it anew.
struct Recomputation {
  Value value;
  SmallVector<Operation*, 1> users;
  /// Whether a kernel in the run after the only user loads the same tensor.
  bool hasHost;
};

class Recomputer {
 public:
  Recomputer(Block& block, int64_t leastBytes)
      : block_(block), leastBytes_(leastBytes), inlined_(chooseInlinedValues(block)) {}

  void run() {
    findReaders();
    // Backward, so that a value is kept if a later one is recomputed from it.
    std::vector<Recomputation> chosen;
    for (Operation& op : llvm::reverse(block_)) {
      if (std::optional<Recomputation> next = consider(&op)) chosen.push_back(std::move(*next));
    }
    for (const Recomputation& recomputation : chosen) apply(recomputation);
    eraseDeadOps(block_);
  }

 private:
  void findReaders() {
    int time = 0;
    for (Operation& op : block_) {
      if (isa<train::Viewing>(op) || (isFusible(&op) && inlined_.contains(op.getResult(0)))) {
        continue;
      }
      if (isFusible(&op)) {
        for (Value load : recipeOf(&op, inlined_).loads) readers_[load].push_back({&op, time});
      } else {
        for (Value value : valuesUsedBy(&op)) readers_[baseOf(value)].push_back({&op, time});
      }
      time += isMilestone(&op);
    }
  }

  /// The readers after the longest pause, if that is long enough.
  ArrayRef<Reader> lateReadersOf(Value value) {
    ArrayRef<Reader> readers = readers_[value];
    ArrayRef<Reader> late;
    int longest = kLeastPause - 1;
    for (size_t next = 1; next < readers.size(); ++next) {
      int pause = readers[next].time - readers[next - 1].time;
      if (pause > longest) late = readers.drop_front(next);
      longest = std::max(longest, pause);
    }
    return late;
  }

  bool isTemporary(Value tensor) const {
    Operation* op = tensor.getDefiningOp();
    return op && op->getBlock() == &block_ && !isa<train::ReadOp, train::MicroBatchOp>(op);
  }

  std::optional<Recomputation> consider(Operation* op) {
    if (!isa<train::Pointwise>(op)) return std::nullopt;
    Value value = op->getResult(0);
    if (byteCount(value) < leastBytes_ || isFp8(value.getType()) || inlined_.contains(value) ||
        kept_.contains(value)) {
      return std::nullopt;
    }
    ArrayRef<Reader> late = lateReadersOf(value);
    auto isProduct = [](const Reader& reader) {
      return isMilestone(reader.op) && isPure(reader.op) && reader.op->getNumRegions() == 0;
    };
    Recipe recipe = recipeOf(op, inlined_);
    auto sources = llvm::filter_to_vector<4>(recipe.loads, [&](Value load) {
      return isTemporary(load) && byteCount(load) * kNegligible > byteCount(value);
    });
    if (late.empty() || !llvm::all_of(late, isProduct) || recipe.cost > kMaxCost ||
        sources.empty()) {
      return std::nullopt;
    }
    int time = late.front().time;
    auto outlasts = [&](Value source) { return readers_.at(source).back().time > time; };
    if (!llvm::all_of(sources, outlasts)) return std::nullopt;

    kept_.insert_range(recipe.loads);
    auto isHost = [&](const Reader& reader) {
      return reader.time == time + 1 && isFusible(reader.op);
    };
    return Recomputation{value, llvm::map_to_vector<1>(late, [](auto& each) { return each.op; }),
                         late.size() == 1 && llvm::any_of(readers_.at(sources.front()), isHost)};
  }

  /// Copies the op of a value, and the views and inlined values that it needs.
  Value rebuild(Value value, OpBuilder& builder, IRMapping& copies) const {
    if (Value copy = copies.lookupOrNull(value)) return copy;
    Operation* op = value.getDefiningOp();
    for (Value operand : op->getOperands()) {
      if (inlined_.contains(baseOf(operand))) rebuild(operand, builder, copies);
    }
    return builder.clone(*op, copies)->getResult(0);
  }

  /// The same view of the copy of its base.
  static Value viewOfCopy(Value view, OpBuilder& builder, IRMapping& copies) {
    if (Value copy = copies.lookupOrNull(view)) return copy;
    viewOfCopy(view.getDefiningOp()->getOperand(0), builder, copies);
    return builder.clone(*view.getDefiningOp(), copies)->getResult(0);
  }

  void apply(const Recomputation& recomputation) const {
    IRMapping copies;
    // Users that have moved have not passed another milestone.
    OpBuilder builder(recomputation.users.front());
    rebuild(recomputation.value, builder, copies);
    for (Operation* user : recomputation.users) {
      for (OpOperand& operand : user->getOpOperands()) {
        if (baseOf(operand.get()) != recomputation.value) continue;
        operand.set(viewOfCopy(operand.get(), builder, copies));
      }
    }
    if (recomputation.hasHost) moveBehindRun(recomputation.users.front());
  }

  /// Moves an op, and the views of its results, to the next milestone, unless more needs it.
  static void moveBehindRun(Operation* op) {
    llvm::SmallSetVector<Operation*, 4> moving;
    moving.insert(op);
    auto moves = [&](Value operand) { return moving.contains(operand.getDefiningOp()); };
    Operation* next = op->getNextNode();
    for (; !isMilestone(next); next = next->getNextNode()) {
      if (llvm::none_of(next->getOperands(), moves)) continue;
      if (!isa<train::Viewing>(next)) return;
      moving.insert(next);
    }
    for (Operation* each : moving) each->moveBefore(next);
  }

  Block& block_;
  int64_t leastBytes_;
  Recipes inlined_;
  /// In order of time.
  DenseMap<Value, SmallVector<Reader>> readers_;
  DenseSet<Value> kept_;
};

struct RecomputeValuesPass : impl::RecomputeValuesPassBase<RecomputeValuesPass> {
  using Base::Base;

  void runOnOperation() override {
    for (train::StepOp step : getOperation().getOps<train::StepOp>()) {
      for (Block* block : withLoopBodies<train::MicroBatchesOp>(*step.getBody())) {
        Recomputer(*block, leastBytes).run();
      }
    }
  }
};

}  // namespace
}  // namespace stepc
