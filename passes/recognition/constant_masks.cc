// Finds what a mask is by computing it, since no two libraries spell a causal one alike.

#include <algorithm>
#include <utility>

#include "dialects/train/attention.h"
#include "dialects/train/collective_ops.h"
#include "dialects/train/loop_ops.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/Sequence.h"
#include "passes/recognition/patterns.h"
#include "passes/support/slices.h"

namespace stepc {

using namespace mlir;
using namespace train;

namespace {

/// Reference semantics are slow. A CPU's attention skips what a larger mask hides anyway.
constexpr int64_t kMaxElements = 1 << 21;
/// As good as minus infinity, beside a key that is seen.
constexpr double kHiding = -1e30;

bool canEvaluate(Operation& op) {
  auto batched = dyn_cast<BatchedOp>(op);
  return isa<Evaluable>(op) && !isa<AxisIndexOp, ShardOp>(op) && !(batched && batched.getMixed()) &&
         llvm::all_of(op.getResults(), [](Value result) {
           return producerOf(result) && elementCount(result) <= kMaxElements;
         });
}

/// The masks that are computed from constants alone.
SmallVector<Value> findConstantMasks(Block& body) {
  DenseSet<Value> constants;
  SmallVector<Value> masks;
  for (Operation& op : body) {
    if (auto attention = dyn_cast<AttentionOp>(op);
        attention && attention.getMask() && constants.contains(attention.getMask())) {
      masks.push_back(attention.getMask());
    } else if (llvm::all_of(op.getOperands(), [&](Value x) { return constants.contains(x); }) &&
               canEvaluate(op)) {
      constants.insert_range(op.getResults());
    }
  }
  return masks;
}

bool areInRange(const HostTensor& indices, const IndexUse& use) {
  return llvm::all_of(llvm::seq(indices.size()), [&](int64_t i) {
    return indices.integer(i) >= 0 && indices.integer(i) < use.extent;
  });
}

/// Leaves out what follows from an index out of range, which must still be a fault.
DenseMap<Value, HostTensor> evaluate(ArrayRef<Value> masks, Block& body) {
  DenseMap<Value, HostTensor> known;
  for (Operation* op : opsBehind(masks, body)) {
    if (!llvm::all_of(op->getOperands(), [&](Value x) { return known.contains(x); })) continue;
    if (auto indexing = dyn_cast<Indexing>(op)) {
      IndexUse use = indexing.getIndexUse();
      if (!areInRange(known.at(use.indices), use)) continue;
    }
    Tensors operands;
    for (Value operand : op->getOperands()) operands.push_back(known.at(operand));
    Tensors results = cast<Evaluable>(op).evaluate(operands, {});
    for (auto [result, tensor] : llvm::zip(op->getResults(), results)) {
      known[result] = std::move(tensor);
    }
  }
  return known;
}

enum class Pattern { Other, Open, Causal };

/// A mask that is broadcast along the queries or keys is never taken for a causal one.
Pattern patternOf(const HostTensor& mask) {
  ArrayRef<int64_t> shape = mask.shape();
  bool isOpen = true;
  bool isCausal = shape.size() >= 2 && std::ranges::min(shape.take_back(2)) > 1;
  for (int64_t i : llvm::seq(mask.size())) {
    bool shows = mask.isFloat() ? mask.real(i) == 0 : mask.integer(i) != 0;
    bool hides = mask.isFloat() ? mask.real(i) <= kHiding : !shows;
    isOpen &= shows;
    isCausal = isCausal && (i % shape.back() <= i / shape.back() % shape.end()[-2] ? shows : hides);
  }
  return isOpen ? Pattern::Open : isCausal ? Pattern::Causal : Pattern::Other;
}

}  // namespace

void recognizeConstantMasks(StepOp step) {
  SmallVector<Value> masks = findConstantMasks(*step.getBody());
  DenseMap<Value, HostTensor> known = evaluate(masks, *step.getBody());
  DenseMap<Value, Pattern> patterns;
  for (Value mask : masks) {
    if (known.contains(mask) && !patterns.contains(mask))
      patterns[mask] = patternOf(known.at(mask));
  }
  for (AttentionOp attention : step.getOps<AttentionOp>()) {
    Pattern pattern = attention.getMask() ? patterns.lookup(attention.getMask()) : Pattern::Other;
    if (pattern == Pattern::Causal) attention.setCausal(true);
    if (pattern != Pattern::Other) attention.getMaskMutable().clear();
  }
}

}  // namespace stepc
