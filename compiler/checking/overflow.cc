#include "compiler/checking/overflow.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "dialects/train/loop_ops.h"
#include "dialects/train/step_ops.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

namespace stepc {

using namespace mlir;
using llvm::formatv;

namespace {

constexpr unsigned kNan = 1;
constexpr unsigned kInfinity = 2;
constexpr unsigned kMinusInfinity = 4;

StringRef nameOf(unsigned kinds) {
  return kinds & kNan ? "nan" : kinds & kInfinity ? "inf" : "-inf";
}

/// Such as "-3 to 200".
std::string rangeOf(const HostTensor& tensor) {
  double least = INFINITY;
  double most = -INFINITY;
  for (int64_t i : llvm::seq(tensor.size())) {
    least = std::min(least, tensor.real(i));
    most = std::max(most, tensor.real(i));
  }
  std::string text;
  llvm::raw_string_ostream out(text);
  out << llvm::format("%.4g", least);
  if (most != least) out << llvm::format(" to %.4g", most);
  return text;
}

std::string describeMaker(Operation& op, unsigned made, ValueFinder find) {
  constexpr size_t kMostOperands = 3;
  std::string text = formatv("{0} {1} in {2}", op.getName(),
                             made & kNan ? "gives nan" : ("overflows to " + nameOf(made)).str(),
                             getElementTypeOrSelf(op.getResult(0)));
  StringRef separator = ", from ";
  for (Value operand : op.getOperands().take_front(kMostOperands)) {
    const HostTensor* tensor = find(operand);
    if (tensor == nullptr || tensor->size() == 0) continue;
    text += formatv("{0}[{1}]", std::exchange(separator, " and "), rangeOf(*tensor));
  }
  return text;
}

/// What to call a value that the step does not compute.
std::optional<std::string> nameOfGiven(Value value) {
  if (auto read = value.getDefiningOp<train::ReadOp>())
    return formatv("the state '{0}'", read.getState());
  if (Operation* op = value.getDefiningOp()) {
    return op->hasTrait<OpTrait::ConstantLike>() ? std::optional("a constant") : std::nullopt;
  }
  auto step = dyn_cast<train::StepOp>(value.getParentBlock()->getParentOp());
  if (!step) return std::nullopt;
  Attribute name = step.getInputNames()[cast<BlockArgument>(value).getArgNumber()];
  return formatv("the input '{0}'", cast<StringAttr>(name).getValue());
}

SmallVector<Value> sourcesOf(Value value) {
  auto yielded = [](train::MicroBatchesOp loop, unsigned index) {
    return loop.getBody()->getTerminator()->getOperand(index);
  };
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    auto loop = dyn_cast<train::MicroBatchesOp>(argument.getOwner()->getParentOp());
    if (!loop) return {};
    return {loop.getInitial()[argument.getArgNumber()], yielded(loop, argument.getArgNumber())};
  }
  if (auto loop = value.getDefiningOp<train::MicroBatchesOp>()) {
    return {yielded(loop, cast<OpResult>(value).getResultNumber())};
  }
  return value.getDefiningOp()->getOperands();
}

}  // namespace

OverflowTracer::Kinds OverflowTracer::scan(ValueRange values, ValueFinder find) {
  Kinds all = 0;
  for (Value value : values) {
    const HostTensor* tensor = find(value);
    if (tensor == nullptr || !tensor->isFloat()) continue;
    Kinds kinds = 0;
    for (int64_t i : llvm::seq(tensor->size())) {
      double x = tensor->real(i);
      if (!std::isfinite(x)) kinds |= std::isnan(x) ? kNan : x > 0 ? kInfinity : kMinusInfinity;
    }
    if (kinds != 0) kinds_[value] |= kinds;
    all |= kinds;
  }
  return all;
}

void OverflowTracer::observe(Operation& op, ValueFinder find) {
  Kinds made = scan(op.getResults(), find);
  if (made == 0 && isa<train::Evaluable>(op)) return;
  Kinds taken = scan(op.getOperands(), find);
  bool isNew = taken == 0 ? made != 0 : (made & ~taken & kNan) != 0;
  if (isNew && !makers_.contains(&op)) {
    Blame blame = taken != 0               ? Blame::MadeOfInfinity
                  : made == kMinusInfinity ? Blame::MadeMinusInfinity
                                           : Blame::Made;
    makers_.try_emplace(
        &op, Suspect{blame, makers_.size(), {op.getLoc(), describeMaker(op, made, find)}});
  }
  if (taken == 0) return;
  if (auto commit = dyn_cast<train::CommitOp>(op)) {
    commits_[commit.getValue()] = formatv("the state '{0}'", commit.getState());
  }
  if (!isa<train::ReturnOp>(op)) return;
  if (shapeOf(op.getOperand(0)).empty()) loss_ = op.getOperand(0);
  for (auto [index, result] : llvm::enumerate(op.getOperands())) {
    if (kinds_.contains(result)) results_.try_emplace(result, formatv("result {0}", index));
  }
}

std::optional<OverflowTracer::Suspect> OverflowTracer::suspect(Value value) const {
  Kinds kinds = kinds_.at(value);
  if (std::optional<std::string> name = nameOfGiven(value)) {
    return Suspect{kinds == kMinusInfinity ? Blame::GivenMinusInfinity : Blame::Given,
                   0,
                   {value.getLoc(), formatv("{0} holds {1}", *name, nameOf(kinds))}};
  }
  Operation* op = value.getDefiningOp();
  if (auto maker = makers_.find(op); maker != makers_.end()) return maker->second;
  // Such as a collective, whose result comes after it was observed.
  if (op == nullptr ||
      llvm::any_of(sourcesOf(value), [&](Value source) { return kinds_.contains(source); })) {
    return std::nullopt;
  }
  return Suspect{Blame::Made,
                 makers_.size(),
                 {op->getLoc(), formatv("{0} gives {1}", op->getName(), nameOf(kinds))}};
}

std::optional<OverflowTracer::Suspect> OverflowTracer::traceBack(Value value) const {
  std::optional<Suspect> best;
  llvm::SetVector<Value> behind;
  behind.insert(value);
  for (size_t next = 0; next < behind.size(); ++next) {
    std::optional<Suspect> found = suspect(behind[next]);
    if (found &&
        (!best || std::tie(found->blame, found->turn) < std::tie(best->blame, best->turn))) {
      best = found;
    }
    for (Value source : sourcesOf(behind[next])) {
      if (kinds_.contains(source)) behind.insert(source);
    }
  }
  return best;
}

std::optional<Overflow> OverflowTracer::conclude() const {
  for (const auto& [value, name] :
       llvm::concat<const std::pair<Value, std::string>>(results_, commits_)) {
    std::optional<Suspect> found = traceBack(value);
    if (!found) continue;
    Kinds kinds = kinds_.at(value);
    bool wasGiven = found->blame == Blame::Given || found->blame == Blame::GivenMinusInfinity;
    if (wasGiven && value != loss_ && !(kinds & kNan)) continue;
    found->overflow.description += formatv(", and so {0} has {1}", name, nameOf(kinds));
    return found->overflow;
  }
  return std::nullopt;
}

}  // namespace stepc
