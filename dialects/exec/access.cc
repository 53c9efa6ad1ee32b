#include "dialects/exec/access.h"

#include "llvm/ADT/STLExtras.h"

namespace stepc::exec {

using namespace mlir;

namespace {

using Accesses = SmallVector<Access, 4>;

void putReadsFirst(Accesses& accesses) {
  std::stable_partition(accesses.begin(), accesses.end(),
                        [](const Access& access) { return !access.writes; });
}

Accesses declaredAccesses(MemoryEffectOpInterface op) {
  SmallVector<MemoryEffects::EffectInstance> effects;
  op.getEffects(effects);
  Accesses accesses;
  for (const MemoryEffects::EffectInstance& effect : effects) {
    if (auto* operand = effect.getEffectValue<OpOperand*>()) {
      accesses.push_back({placeOf(operand->get()), isa<MemoryEffects::Write>(effect.getEffect())});
    }
  }
  putReadsFirst(accesses);
  return accesses;
}

Accesses bucketAccesses(CoalesceTensorOp bucket) {
  Accesses accesses = declaredAccesses(bucket);
  for (Place& gap : gapsOf(bucket)) accesses.push_back({std::move(gap), true});
  for (auto [input, offset] : llvm::zip(bucket.getInputs(), bucket.getOffsets())) {
    accesses.push_back({{bucket, Layout::dense(shapeOf(input), offset)}, true});
  }
  return accesses;
}

Accesses loopAccesses(MicroBatchesOp loop) {
  Accesses accesses;
  for (Operation& op : *loop.getBody()) {
    for (Access& access : accessesOf(&op)) {
      if (auto piece = access.place.buffer.getDefiningOp<MicroBatchOp>()) {
        access.place = placeOf(piece.getSource());
      }
      if (access.place.buffer.getParentBlock() != loop.getBody()) {
        accesses.push_back(std::move(access));
      }
    }
  }
  return accesses;
}

Accesses groupAccesses(GroupOp group) {
  Accesses accesses;
  for (Operation& launch : *group.getBody()) llvm::append_range(accesses, accessesOf(&launch));
  putReadsFirst(accesses);
  return accesses;
}

}  // namespace

Accesses accessesOf(Operation* op) {
  if (auto wait = dyn_cast<WaitOp>(op)) return accessesOf(wait.getCompletion().getDefiningOp());
  if (auto bucket = dyn_cast<CoalesceTensorOp>(op)) return bucketAccesses(bucket);
  if (auto loop = dyn_cast<MicroBatchesOp>(op)) return loopAccesses(loop);
  if (auto group = dyn_cast<GroupOp>(op)) return groupAccesses(group);
  auto declaring = dyn_cast<MemoryEffectOpInterface>(op);
  return declaring ? declaredAccesses(declaring) : Accesses();
}

SmallVector<size_t> AccessHistory::add(size_t command, ArrayRef<Access> accesses) {
  SmallVector<size_t> conflicts = conflictsOf(accesses);
  for (const auto& [place, writes] : accesses) {
    auto& [readers, writers] = byBuffer_[place.buffer];
    if (writes && place.layout.isDense()) {
      readers.eraseWithin(place.layout.offset(), place.layout.end());
      writers.eraseWithin(place.layout.offset(), place.layout.end());
    }
    (writes ? writers : readers).insert(place.layout, command);
  }
  return conflicts;
}

SmallVector<size_t> AccessHistory::conflictsOf(ArrayRef<Access> accesses) const {
  SmallVector<size_t> conflicts;
  auto note = [&](size_t command) { conflicts.push_back(command); };
  for (const auto& [place, writes] : accesses) {
    auto commands = byBuffer_.find(place.buffer);
    if (commands == byBuffer_.end()) continue;
    commands->second.writers.forEachOverlapping(place.layout, note);
    if (writes) commands->second.readers.forEachOverlapping(place.layout, note);
  }
  llvm::sort(conflicts);
  conflicts.erase(llvm::unique(conflicts), conflicts.end());
  return conflicts;
}

SmallVector<Value> launchOperands(Operation* command) {
  SmallVector<Value> operands;
  command->walk([&](Operation* op) { llvm::append_range(operands, op->getOperands()); });
  return operands;
}

SmallVector<Place, 4> gapsOf(CoalesceTensorOp bucket) {
  SmallVector<Place, 4> gaps;
  int64_t start = 0;
  auto addGapUpTo = [&](int64_t end) {
    if (start < end) gaps.push_back({bucket, Layout::dense({end - start}, start)});
  };
  for (auto [offset, size] : llvm::zip(bucket.getOffsets(), bucket.getSizes())) {
    addGapUpTo(offset);
    start = offset + size;
  }
  addGapUpTo(elementCount(bucket.getBuffer()));
  return gaps;
}

}  // namespace stepc::exec
