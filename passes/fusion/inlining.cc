#include "passes/fusion/inlining.h"

#include "dialects/train/elementwise_ops.h"
#include "dialects/train/indexing_ops.h"
#include "dialects/train/kernel_ops.h"
#include "dialects/train/shape_ops.h"
#include "dialects/train/step_ops.h"
#include "mlir/IR/Matchers.h"
#include "passes/support/ordering.h"

namespace stepc {

using namespace mlir;

namespace {

// Costs are in additions per element.
/// Bounds the size of one expression, and with it the depth of recursion over it.
constexpr int kMaxExpressionCost = 256;
/// About what storing an element and loading it again costs. It admits one tanh, but not the
/// generator behind a dropout mask.
constexpr int kMaxRecomputedCost = 40;
/// A broadcast value is recomputed for every copy, so it must be nearly free, like a causal mask.
constexpr int kMaxRepeatedCost = 8;
constexpr int kLookupCost = 4;

/// How a tensor is used, directly or through views.
struct Uses {
  int fused = 0;
  bool needsMemory = false;
  bool repeated = false;
};

DenseMap<Value, Uses> findUses(Block& block) {
  DenseMap<Value, Uses> uses;
  for (Operation& op : llvm::reverse(block)) {
    if (auto view = dyn_cast<train::Viewing>(op)) {
      Uses through = uses.lookup(op.getResult(0));
      Uses& source = uses[op.getOperand(0)];
      source.fused += through.fused;
      source.needsMemory |= through.needsMemory;
      source.repeated |= through.repeated || !view.getLayout().isInjective();
    } else if (isWidening(&op) && !uses.lookup(op.getResult(0)).needsMemory) {
      Uses through = uses.lookup(op.getResult(0));
      Uses& source = uses[op.getOperand(0)];
      source.fused += through.fused;
      source.repeated |= through.repeated;
    } else if (isFusible(&op)) {
      for (Value operand : llvm::SmallSetVector<Value, 4>(op.operand_begin(), op.operand_end())) {
        Uses& source = uses[operand];
        ++source.fused;
        source.repeated |= elementCount(operand) < elementCount(op.getResult(0));
      }
      if (auto gather = dyn_cast<train::GatherOp>(op)) uses[gather.getInput()].needsMemory = true;
      if (auto amax = dyn_cast<train::AmaxOp>(op)) uses[amax.getInitial()].needsMemory = true;
    } else {
      for (Value value : valuesUsedBy(&op)) uses[value].needsMemory = true;
    }
  }
  return uses;
}

bool isWorthInlining(Value value, const Uses& uses, const Recipe& recipe) {
  if (uses.needsMemory) return false;
  if (isWidening(value.getDefiningOp())) return true;
  if (uses.repeated) return recipe.loads.empty() && recipe.cost <= kMaxRepeatedCost;
  if (uses.fused == 1) return recipe.cost <= kMaxExpressionCost;
  // Smaller tensors, such as a bias or a row's mean, stay in the cache.
  int64_t bytesPerElement = 0;
  for (Value load : recipe.loads) {
    if (elementCount(load) >= elementCount(value)) bytesPerElement += elementBytes(load.getType());
  }
  return bytesPerElement <= elementBytes(value.getType()) && recipe.cost <= kMaxRecomputedCost;
}

}  // namespace

bool isFusible(Operation* op) {
  return isa<train::Pointwise, train::Reducing, train::AmaxOp, train::GatherOp, train::IotaOp>(op);
}

bool isWidening(Operation* op) {
  auto cast = dyn_cast<train::CastOp>(op);
  return cast && isa<FloatType>(getElementTypeOrSelf(cast.getInput())) &&
         elementBytes(cast.getInput().getType()) < elementBytes(cast.getType());
}

Value baseOf(Value value) {
  while (auto view = value.getDefiningOp<train::Viewing>()) value = view->getOperand(0);
  return value;
}

bool picksFromTemporary(Operation* op) {
  constexpr int64_t kFew = 16;
  auto gather = dyn_cast<train::GatherOp>(op);
  Operation* source = gather ? baseOf(gather.getInput()).getDefiningOp() : nullptr;
  return source && !isa<train::ReadOp, train::ConstantOp>(source) &&
         elementCount(gather) * kFew <= elementCount(gather.getInput());
}

Recipe recipeOf(Operation* op, const Recipes& inlined) {
  auto pointwise = dyn_cast<train::Pointwise>(op);
  Recipe recipe{.cost = pointwise ? pointwise.getCost() : kLookupCost, .loads = {}};
  llvm::SmallDenseSet<Value> seen;
  for (Value operand : op->getOperands()) {
    Value base = baseOf(operand);
    if (!seen.insert(operand).second || base.getDefiningOp<train::IotaOp>()) continue;
    if (auto inner = inlined.find(base); inner != inlined.end()) {
      recipe.cost += inner->second.cost;
      recipe.loads.insert_range(inner->second.loads);
    } else if (!matchPattern(base, m_Constant())) {
      recipe.loads.insert(base);
    }
  }
  return recipe;
}

Recipes chooseInlinedValues(Block& block) {
  DenseMap<Value, Uses> uses = findUses(block);
  Recipes inlined;
  for (Operation& op : block) {
    if (!isa<train::Pointwise, train::GatherOp>(op) || picksFromTemporary(&op)) continue;
    Value value = op.getResult(0);
    Recipe recipe = recipeOf(&op, inlined);
    if (isWorthInlining(value, uses.lookup(value), recipe)) inlined[value] = std::move(recipe);
  }
  return inlined;
}

}  // namespace stepc
