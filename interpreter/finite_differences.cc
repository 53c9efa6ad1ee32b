#include "interpreter/finite_differences.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "dialects/train/indexing_ops.h"
#include "dialects/train/loop_ops.h"
#include "dialects/train/shape_ops.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/Sequence.h"

namespace stepc::interpreter {
namespace {

using namespace mlir;
using namespace train;

/// Relative to the element. It balances rounding against truncation, near 1e-10 for both.
constexpr double kStep = 1e-5;
/// Work is counted in elements read or written. The limit is some seconds.
constexpr double kMaxWork = 3e8;
constexpr double kWorkPerOp = 30;

bool carriesGradient(Value value) {
  return isa<FloatType>(getElementTypeOrSelf(value)) && !value.getDefiningOp<StopGradientOp>();
}

/// The ops that the loss has a gradient through, in program order.
std::vector<Operation*> opsBehind(GradOp grad) {
  DenseSet<Operation*> behind;
  SmallVector<Value> pending = {grad.getLoss()};
  while (!pending.empty()) {
    Value value = pending.pop_back_val();
    Operation* op = value.getDefiningOp();
    if (op && carriesGradient(value) && behind.insert(op).second) {
      llvm::append_range(pending, op->getOperands());
    }
  }
  std::vector<Operation*> ordered;
  grad->getParentOfType<StepOp>().walk([&](Operation* op) {
    if (behind.contains(op)) ordered.push_back(op);
  });
  return ordered;
}

/// Those of `ops` that a change of `variable` reaches.
std::vector<Operation*> opsAfter(Value variable, ArrayRef<Operation*> ops) {
  DenseSet<Value> changed = {variable};
  std::vector<Operation*> after;
  for (Operation* op : ops) {
    if (llvm::none_of(op->getOperands(), [&](Value value) { return changed.contains(value); })) {
      continue;
    }
    after.push_back(op);
    changed.insert_range(llvm::make_filter_range(op->getResults(), carriesGradient));
  }
  return after;
}

bool isNarrowFloat(Value value) {
  return carriesGradient(value) && !getElementTypeOrSelf(value).isF64();
}

double workOf(Operation* op) {
  double work = kWorkPerOp;
  for (Value value : op->getOperands()) work += static_cast<double>(elementCount(value));
  for (Value value : op->getResults()) work += static_cast<double>(elementCount(value));
  return work;
}

void restorePaddingRow(EmbeddingOp op, const Values& values, HostTensor& table) {
  if (!op.getPaddingIndex()) return;
  Layout row = Layout::dense(table.shape()).sliced(0, *op.getPaddingIndex(), 1);
  table.write(row, values.at(op.getTable()).read(row));
}

/// The loss as a function of one variable.
class Probe {
 public:
  Probe(GradOp grad, Value variable, ArrayRef<Operation*> behindLoss, const Values& values,
        const EvaluationContext& context)
      : loss_(grad.getLoss()),
        variable_(variable),
        ops_(opsAfter(variable, behindLoss)),
        values_(values),
        context_(context) {}

  HostTensor gradient() {
    const HostTensor& point = values_.at(variable_);
    HostTensor gradient(point.shape(), point.elementType());
    for (int64_t i : llvm::seq(point.size())) {
      double x = point.real(i);
      // An infinite element, as in a mask, cannot be moved.
      if (std::isinf(x)) continue;
      double step = kStep * std::max(1.0, std::abs(x));
      gradient.setReal(i, (lossWith(i, x + step) - lossWith(i, x - step)) / (2 * step));
    }
    return gradient;
  }

 private:
  const HostTensor& at(Value value) const {
    auto found = changed_.find(value);
    return found == changed_.end() ? values_.at(value) : found->second;
  }

  double lossWith(int64_t position, double element) {
    (changed_[variable_] = values_.at(variable_)).setReal(position, element);
    for (Operation* op : ops_) {
      std::vector<HostTensor> operands;
      for (Value operand : op->getOperands()) operands.push_back(at(operand));
      if (auto embedding = dyn_cast<EmbeddingOp>(op)) {
        restorePaddingRow(embedding, values_, operands.front());
      }
      std::vector<HostTensor> results = cast<Evaluable>(op).evaluate(operands, context_);
      for (auto [result, tensor] : llvm::zip_equal(op->getResults(), results)) {
        if (carriesGradient(result)) changed_[result] = std::move(tensor);
      }
    }
    return at(loss_).real(0);
  }

  Value loss_;
  Value variable_;
  std::vector<Operation*> ops_;
  const Values& values_;
  const EvaluationContext& context_;
  Values changed_;
};

}  // namespace

std::optional<std::string> whyNoFiniteDifferences(GradOp grad, int64_t ranks) {
  auto notThrough = [](Operation* op) {
    return "finite differences cannot pass through " + op->getName().getStringRef().str();
  };
  std::vector<Operation*> behindLoss = opsBehind(grad);
  auto loop = llvm::find_if(behindLoss, llvm::IsaPred<MicroBatchesOp>);
  if (loop != behindLoss.end()) return notThrough(*loop);

  double work = 0;
  for (Value variable : grad.getVariables()) {
    bool isNarrow = !getElementTypeOrSelf(variable).isF64();
    for (Operation* op : opsAfter(variable, behindLoss)) {
      if (!isa<Evaluable>(op)) return notThrough(op);
      isNarrow |= llvm::any_of(op->getResults(), isNarrowFloat);
      work += 2 * static_cast<double>(ranks * elementCount(variable)) * workOf(op);
    }
    if (isNarrow) return "finite differences need f64 from the variables to the loss";
    if (work > kMaxWork) return "finite differences would take too long";
  }
  return std::nullopt;
}

std::vector<HostTensor> finiteDifferences(GradOp grad, const Values& values,
                                          const EvaluationContext& context) {
  std::vector<Operation*> behindLoss = opsBehind(grad);
  std::vector<HostTensor> gradients;
  for (Value variable : grad.getVariables()) {
    gradients.push_back(Probe(grad, variable, behindLoss, values, context).gradient());
  }
  return gradients;
}

}  // namespace stepc::interpreter
