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

/// Reference semantics are slow. A CPU's attention skips what a larger boolean mask hides anyway.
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

/// Erases each op that repeats an earlier one, since a model may make the same mask in every layer.
void shareEqualOps(SmallVector<Operation*>& ops) {
  using Equivalence = OperationEquivalence;
  DenseMap<llvm::hash_code, Operation*> firsts;
  llvm::erase_if(ops, [&](Operation* op) {
    llvm::hash_code hash =
        Equivalence::computeHash(op, Equivalence::directHashValue, Equivalence::ignoreHashValue,
                                 Equivalence::IgnoreLocations);
    Operation* first = firsts.try_emplace(hash, op).first->second;
    if (first == op || !Equivalence::isEquivalentTo(first, op, Equivalence::IgnoreLocations)) {
      return false;
    }
    op->replaceAllUsesWith(first);
    op->erase();
    return true;
  });
}

/// Nothing after an index out of range, which must still be a fault.
Tensors evaluate(Operation* op, const DenseMap<Value, HostTensor>& known) {
  if (!llvm::all_of(op->getOperands(), [&](Value x) { return known.contains(x); })) return {};
  if (auto indexing = dyn_cast<Indexing>(op)) {
    IndexUse use = indexing.getIndexUse();
    if (!areInRange(known.at(use.indices), use)) return {};
  }
  Tensors operands;
  for (Value operand : op->getOperands()) operands.push_back(known.at(operand));
  return cast<Evaluable>(op).evaluate(operands, {});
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

SmallVector<Value> valuesOf(Operation* op) {
  SmallVector<Value> values(op->getOperands());
  llvm::append_range(values, op->getResults());
  return values;
}

/// Of the masks that the ops compute. Each tensor is dropped after its last use.
DenseMap<Value, Pattern> findPatterns(ArrayRef<Operation*> ops) {
  DenseMap<Value, Operation*> lastUsers;
  for (Operation* op : ops) {
    for (Value value : valuesOf(op)) lastUsers[value] = op;
  }
  DenseMap<Value, HostTensor> known;
  DenseMap<Value, Pattern> patterns;
  for (Operation* op : ops) {
    Tensors results = evaluate(op, known);
    for (auto [result, tensor] : llvm::zip(op->getResults(), results)) {
      if (llvm::any_of(result.getUsers(), llvm::IsaPred<AttentionOp>)) {
        patterns[result] = patternOf(tensor);
      }
      known[result] = std::move(tensor);
    }
    for (Value value : valuesOf(op)) {
      if (lastUsers.at(value) == op) known.erase(value);
    }
  }
  return patterns;
}

}  // namespace

void recognizeConstantMasks(StepOp step) {
  SmallVector<Operation*> ops = opsBehind(findConstantMasks(*step.getBody()), *step.getBody());
  shareEqualOps(ops);
  DenseMap<Value, Pattern> patterns = findPatterns(ops);
  for (AttentionOp attention : step.getOps<AttentionOp>()) {
    Pattern pattern = attention.getMask() ? patterns.lookup(attention.getMask()) : Pattern::Other;
    if (pattern == Pattern::Causal) attention.setCausal(true);
    if (pattern != Pattern::Other) attention.getMaskMutable().clear();
  }
}

}  // namespace stepc
