#include "passes/parallel/buckets.h"

#include <algorithm>
#include <optional>

#include "dialects/exec/place.h"
#include "dialects/train/expr.h"
#include "dialects/train/shape_ops.h"
#include "passes/support/ordering.h"

namespace stepc {

using namespace mlir;
using train::AllreduceOp;

namespace {

/// The slot of the bucket whose elements, in order, are all that `user` takes.
std::optional<size_t> slotViewedBy(Operation* user, train::CoalesceTensorOp bucket) {
  auto view = dyn_cast<train::Viewing>(user);
  if (!view) return std::nullopt;
  Layout layout = view.getLayout();
  // The last with that offset, since only empty slots can come before it.
  size_t slot =
      llvm::upper_bound(bucket.getOffsets(), layout.offset()) - bucket.getOffsets().begin();
  if (slot-- == 0 || !layout.isDense() || bucket.getOffsets()[slot] != layout.offset() ||
      elementCount(bucket.getInputs()[slot]) != layout.size()) {
    return std::nullopt;
  }
  return slot;
}

}  // namespace

DenseMap<Operation*, int> chainLengths(Block& block, function_ref<bool(Operation*)> counts) {
  DenseMap<Operation*, int> lengths;
  DenseMap<Value, int> afterValue;
  int afterMeeting = 0;
  for (Operation& op : llvm::reverse(block)) {
    bool meets = meetsOtherStages(&op);
    int chain = meets ? afterMeeting : 0;
    for (Value result : op.getResults()) chain = std::max(chain, afterValue.lookup(result));
    if (counts(&op)) lengths[&op] = chain++;
    if (meets) afterMeeting = chain;
    for (Value value : valuesUsedBy(&op)) {
      afterValue[value] = std::max(afterValue.lookup(value), chain);
    }
  }
  return lengths;
}

void fuseAllreduces(ArrayRef<AllreduceOp> members, Operation* front) {
  AllreduceOp last = members.back();
  if (members.size() == 1) return last->moveBefore(front);
  Type element = getElementTypeOrSelf(last.getType());
  int64_t alignment = exec::kBufferAlignment / elementBytes(element);
  SmallVector<Value> inputs;
  SmallVector<int64_t> offsets;
  int64_t size = 0;
  for (AllreduceOp member : members) {
    inputs.push_back(member.getInput());
    offsets.push_back(static_cast<int64_t>(llvm::alignTo(size, alignment)));
    size = offsets.back() + elementCount(member);
  }
  ImplicitLocOpBuilder builder(last.getLoc(), front);
  auto type = RankedTensorType::get({size}, element);
  Value bucket = builder.create<train::CoalesceTensorOp>(type, inputs, offsets);
  train::Expr reduced(
      builder, builder.create<AllreduceOp>(type, last.getReduction(), bucket, last.getAxis()));
  for (auto [member, offset] : llvm::zip(members, offsets)) {
    Value old = AllreduceOp(member).getResult();
    old.replaceAllUsesWith(reshape(slice(reduced, 0, offset, elementCount(old)), shapeOf(old)));
  }
  for (AllreduceOp member : members) member.erase();
}

SmallVector<AllreduceOp> splitBucket(AllreduceOp bucket) {
  auto slots = bucket.getInput().getDefiningOp<train::CoalesceTensorOp>();
  if (!slots || !slots->hasOneUse() || bucket->use_empty()) return {bucket};
  SmallVector<std::pair<Operation*, size_t>> views;
  for (Operation* user : bucket->getUsers()) {
    std::optional<size_t> slot = slotViewedBy(user, slots);
    if (!slot) return {bucket};
    views.emplace_back(user, *slot);
  }
  ImplicitLocOpBuilder builder(bucket.getLoc(), bucket);
  SmallVector<AllreduceOp> members;
  for (Value input : slots.getInputs()) {
    members.push_back(builder.create<AllreduceOp>(input.getType(), bucket.getReduction(), input,
                                                  bucket.getAxis()));
  }
  for (auto [view, slot] : views) {
    Value old = view->getResult(0);
    train::Expr member(builder, members[slot]);
    for (Operation* user : llvm::make_early_inc_range(old.getUsers())) {
      if (!isa<train::ReshapeOp>(user)) continue;
      user->getResult(0).replaceAllUsesWith(reshape(member, shapeOf(user->getResult(0))));
      user->erase();
    }
    if (!old.use_empty()) old.replaceAllUsesWith(reshape(member, shapeOf(old)));
    view->erase();
  }
  bucket.erase();
  slots.erase();
  return members;
}

}  // namespace stepc
