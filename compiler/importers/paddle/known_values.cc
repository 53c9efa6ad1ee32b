#include "compiler/importers/paddle/known_values.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "dialects/train/dialect.h"

namespace stepc::paddle {

using namespace mlir;

namespace {

/// Enough for the sections of a split.
constexpr int64_t kMostElements = 1024;

bool isSmall(Value value) {
  int64_t elements = 1;
  for (int64_t extent : shapeOf(value)) elements *= std::max<int64_t>(extent, 1);
  return elements <= kMostElements;
}

}  // namespace

void KnownValues::learn(Operation* op) {
  auto evaluable = dyn_cast<train::Evaluable>(op);
  if (!evaluable || !llvm::all_of(op->getResults(), isSmall)) return;
  std::vector<HostTensor> operands;
  for (Value operand : op->getOperands()) {
    const HostTensor* known = lookup(operand);
    if (!known) return;
    operands.push_back(*known);
  }
  std::vector<HostTensor> results = evaluable.evaluate(operands, {});
  for (auto [value, result] : llvm::zip(op->getResults(), results))
    values_[value] = std::move(result);
}

const HostTensor* KnownValues::lookup(Value value) const {
  auto found = values_.find(value);
  return found == values_.end() ? nullptr : &found->second;
}

}  // namespace stepc::paddle
