#include "compiler/codegen/analysis.h"

#include <algorithm>

namespace stepc::codegen {
namespace {

/// In additions: a store, a load, and the room that the value takes in the cache.
constexpr int64_t kCostOfKeeping = 4;
/// Of the result of an op on floats that are narrower than f32.
constexpr int64_t kCostOfRounding = 5;

int64_t costOf(mlir::Value value) {
  auto pointwise = value.getDefiningOp<train::Pointwise>();
  if (!pointwise) return 1;
  bool isRounded = value.getType().isFloat() && elementBytes(value.getType()) < 4;
  return pointwise.getCost() + (isRounded ? kCostOfRounding : 0);
}

/// Visits each value once, and goes on to its operands if `visit` returns true.
void walkBack(llvm::ArrayRef<mlir::Value> goals, llvm::function_ref<bool(mlir::Value)> visit) {
  llvm::SetVector<mlir::Value> values(goals.begin(), goals.end());
  for (size_t next = 0; next < values.size(); ++next) {
    mlir::Operation* op = values[next].getDefiningOp();
    if (visit(values[next]) && op) values.insert_range(op->getOperands());
  }
}

}  // namespace

Analysis::Analysis(const Kernel& kernel) : kernel_(kernel) {
  findAxes();
  findPhases();
  findSharedValues();
}

bool Analysis::readsUnder(const Phase& phase, unsigned result,
                          llvm::ArrayRef<mlir::Value> kept) const {
  const Operand& written = kernel_.operands[kernel_.operandOfResult(result)];
  bool reads = false;
  walkBack(goalsOf(phase), [&](mlir::Value value) {
    if (!variesInRow(value) || llvm::is_contained(kept, value)) return false;
    if (auto argument = llvm::dyn_cast<mlir::BlockArgument>(value)) {
      reads |= kernel_.operands[argument.getArgNumber()].strides == written.strides;
    }
    return true;
  });
  return reads;
}

void Analysis::findAxes() {
  auto axesOf = [](llvm::ArrayRef<int64_t> strides) {
    AxisSet axes;
    for (auto [axis, stride] : llvm::enumerate(strides)) axes[axis] = stride != 0;
    return axes;
  };
  for (auto [argument, operand] : llvm::zip_first(kernel_.body->getArguments(), kernel_.operands)) {
    axes_[argument] = axesOf(operand.strides);
  }
  for (mlir::Operation& op : *kernel_.body) {
    AxisSet axes = axesOf(kernel_.positions.lookup(&op));
    if (llvm::isa<train::FoldOp>(op)) {
      for (int axis : kernel_.keptAxes) axes.set(axis);
    } else {
      for (mlir::Value operand : op.getOperands()) axes |= axes_.at(operand);
    }
    for (mlir::Value result : op.getResults()) axes_[result] = axes;
  }
}

void Analysis::findPhases() {
  // The number of phases that must be over before a value can be computed.
  llvm::DenseMap<mlir::Value, size_t> depths;
  auto phaseAt = [&](size_t depth) -> Phase& {
    phases_.resize(std::max(phases_.size(), depth + 1));
    return phases_[depth];
  };
  for (mlir::Operation& op : *kernel_.body) {
    size_t depth = 0;
    for (mlir::Value operand : op.getOperands()) depth = std::max(depth, depths.lookup(operand));
    if (auto fold = llvm::dyn_cast<train::FoldOp>(op); fold && !kernel_.reducedAxes.empty()) {
      phaseAt(depth++).folds.push_back(fold);
    }
    for (mlir::Value result : op.getResults()) depths[result] = depth;
  }
  bool storesPoints = !kernel_.peaks.empty();
  if (storesPoints) phaseAt(0);
  for (auto [number, result] : llvm::enumerate(kernel_.results)) {
    if (kernel_.isByRow(number)) continue;
    storesPoints = true;
    phaseAt(depths.lookup(result));
  }
  if (storesPoints) phases_.back().storesPoints = true;
}

void Analysis::findSharedValues() {
  llvm::DenseMap<mlir::Value, Phase*> firstPhase;
  llvm::DenseSet<mlir::Value> kept;
  for (Phase& phase : phases_) {
    walkBack(goalsOf(phase), [&](mlir::Value value) {
      if (!variesInRow(value)) {
        if (value.getDefiningOp()) phase.rowValues.insert(value);
        return false;
      }
      Phase* first = firstPhase.try_emplace(value, &phase).first->second;
      if (first != &phase && costToRecompute(value, kept) > kCostOfKeeping) {
        kept.insert(value);
        first->worthKeeping.push_back(value);
      }
      phase.cost += kept.contains(value) ? 1 : costOf(value);
      return !kept.contains(value);
    });
    phase.cost += std::ssize(goalsOf(phase));
  }
  for (Phase& phase : phases_) {
    llvm::stable_sort(phase.worthKeeping, [&](mlir::Value lhs, mlir::Value rhs) {
      return costToRecompute(lhs, {}) > costToRecompute(rhs, {});
    });
  }
}

/// With no reduced axes, whether it varies at all.
bool Analysis::variesInRow(mlir::Value value) const {
  if (kernel_.reducedAxes.empty()) return axes_.at(value).any();
  return llvm::any_of(kernel_.reducedAxes, [&](int axis) { return variesAlong(value, axis); });
}

llvm::SmallVector<mlir::Value> Analysis::goalsOf(const Phase& phase) const {
  llvm::SmallVector<mlir::Value> goals;
  for (const Peak& peak : kernel_.peaks) goals.push_back(peak.value);
  for (train::FoldOp fold : phase.folds) goals.push_back(fold.getInput());
  for (auto [number, result] : llvm::enumerate(kernel_.results)) {
    if (phase.storesPoints && !kernel_.isByRow(number)) goals.push_back(result);
  }
  return goals;
}

int64_t Analysis::costToRecompute(mlir::Value value,
                                  const llvm::DenseSet<mlir::Value>& kept) const {
  int64_t cost = 0;
  walkBack(value, [&](mlir::Value needed) {
    if (!variesInRow(needed)) return false;
    cost += kept.contains(needed) ? 1 : costOf(needed);
    return !kept.contains(needed);
  });
  return cost;
}

}  // namespace stepc::codegen
