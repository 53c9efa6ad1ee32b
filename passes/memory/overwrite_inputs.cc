#include "passes/execution/commands.h"
#include "passes/memory/passes.h"
#include "passes/support/blocks.h"

namespace stepc {

#define GEN_PASS_DEF_OVERWRITEINPUTSPASS
#include "passes/memory/passes.h.inc"

using namespace mlir;
using exec::Place;

namespace {

/// Later passes compare each use of a buffer with all the earlier ones.
constexpr int kMostOverwrites = 8;

class Overwriter {
 public:
  Overwriter(Block& block, int64_t leastBytes)
      : block_(block), leastBytes_(leastBytes), lives_(livesOf(block)) {
    for (auto [time, op] : llvm::enumerate(block)) times_[&op] = time;
  }

  void run() {
    for (exec::LaunchOp launch : llvm::to_vector(block_.getOps<exec::LaunchOp>())) {
      for (OpOperand& output : launch.getOutputsMutable()) {
        Place place = exec::placeOf(output.get());
        if (!isMadeBy(launch, place)) continue;
        if (Value input = youngestSpareInput(launch, place)) merge(place.buffer, input);
      }
    }
  }

 private:
  /// Null for a buffer that is not a temporary of this block.
  Life* lifeOf(Value buffer) {
    auto* found = lives_.find(buffer);
    return found != lives_.end() && buffer.getDefiningOp<exec::AllocOp>() ? &found->second
                                                                          : nullptr;
  }

  /// Whether the output is all of a buffer that nothing has used yet.
  bool isMadeBy(exec::LaunchOp launch, const Place& output) {
    Life* life = lifeOf(output.buffer);
    return life && life->first == launch && byteCount(output.buffer) >= leastBytes_ &&
           output.layout.size() == elementCount(output.buffer);
  }

  bool canOverwrite(exec::LaunchOp launch, Value buffer, const Place& output) {
    Life* life = lifeOf(buffer);
    auto isInBuffer = [&](Value view) { return exec::placeOf(view).buffer == buffer; };
    return life && life->last == launch && overwrites_.lookup(buffer) < kMostOverwrites &&
           elementCount(buffer) == elementCount(output.buffer) &&
           getElementTypeOrSelf(buffer) == getElementTypeOrSelf(output.buffer) &&
           llvm::none_of(launch.getOutputs(), isInBuffer) &&
           llvm::all_of(
               launch.getInputsMutable(),
               [&](OpOperand& input) {
                 return !isInBuffer(input.get()) ||
                        exec::isReadInPlace(input, {buffer, output.layout});
               });
  }

  Value youngestSpareInput(exec::LaunchOp launch, const Place& output) {
    auto birthOf = [&](Value buffer) { return times_.at(lifeOf(buffer)->first); };
    Value best;
    for (Value input : launch.getInputs()) {
      Value buffer = exec::placeOf(input).buffer;
      if (canOverwrite(launch, buffer, output) && (!best || birthOf(buffer) > birthOf(best))) {
        best = buffer;
      }
    }
    return best;
  }

  void merge(Value output, Value input) {
    Operation* alloc = output.getDefiningOp();
    if (times_.at(alloc) <= times_.at(input.getDefiningOp())) {
      input.getDefiningOp()->moveBefore(alloc);
      times_[input.getDefiningOp()] = times_.at(alloc);
    }
    ++overwrites_[input];
    *lifeOf(input) = *lifeOf(output);
    OpBuilder builder(alloc);
    output.replaceAllUsesWith(
        exec::buildView(builder, alloc->getLoc(), {input, Layout::dense(shapeOf(output))}));
    alloc->erase();
  }

  Block& block_;
  int64_t leastBytes_;
  /// That of an overwritten buffer starts again.
  llvm::MapVector<Value, Life> lives_;
  DenseMap<Operation*, size_t> times_;
  DenseMap<Value, int> overwrites_;
};

struct OverwriteInputsPass : impl::OverwriteInputsPassBase<OverwriteInputsPass> {
  using Base::Base;

  void runOnOperation() override {
    for (exec::ProgramOp program : getOperation().getOps<exec::ProgramOp>()) {
      if (program.getArenaBytes()) continue;
      for (Block* block : withLoopBodies<exec::MicroBatchesOp>(*program.getBody())) {
        Overwriter(*block, leastBytes).run();
      }
    }
  }
};

}  // namespace
}  // namespace stepc
