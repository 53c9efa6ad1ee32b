#include "compiler/checking/drift.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "dialects/train/step_ops.h"
#include "interpreter/comparison.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/FormatVariadic.h"

namespace stepc {

using namespace mlir;

namespace {

/// How often each program is run on shaken data, at most.
constexpr int kShakes = 3;
/// How many times the largest effect of a shake a tensor may be off.
constexpr double kNoiseMargin = 8;

/// A result or a state of one rank.
struct Part {
  size_t rank;
  size_t result;
  /// Empty for a result.
  std::string state;
  double error = 0;
  /// What is allowed whatever the noise.
  double leeway = 0;
  double noise = 0;

  const HostTensor& in(ArrayRef<RankOutcome> outcomes) const {
    return state.empty() ? outcomes[rank].results[result] : outcomes[rank].state.at(state);
  }
  const HostTensor* before(ArrayRef<RankData> data) const {
    return state.empty() ? nullptr : &data[rank].state.at(state);
  }
  double allowed() const { return leeway + kNoiseMargin * noise; }
  bool isNear() const { return error <= allowed(); }
};

double epsilonOf(Type type) {
  auto real = dyn_cast<FloatType>(type);
  return real && !isFp8(type) ? std::ldexp(1.0, 1 - static_cast<int>(real.getFPMantissaWidth()))
                              : 0;
}

double largestEpsilonIn(ModuleOp module) {
  double epsilon = 0;
  module.walk([&](Operation* op) {
    for (Type type : op->getResultTypes())
      epsilon = std::max(epsilon, epsilonOf(getElementTypeOrSelf(type)));
  });
  return epsilon;
}

double normOf(int64_t size, function_ref<double(int64_t)> element) {
  double sum = 0;
  for (int64_t i : llvm::seq(size)) sum += std::pow(element(i), 2);
  return std::sqrt(sum);
}

double finiteOrZero(double x) { return std::isfinite(x) ? x : 0; }

/// Equal infinities do not differ, and any two integers that differ do so by 1.
double gap(const HostTensor& a, const HostTensor& b, int64_t i) {
  if (!a.isFloat()) return a.integer(i) == b.integer(i) ? 0 : 1;
  return a.real(i) == b.real(i) ? 0 : a.real(i) - b.real(i);
}

bool haveOneType(const HostTensor& a, const HostTensor& b) {
  return a.shape() == b.shape() && a.elementType() == b.elementType();
}

void measure(Part& part, const Trial& expected, const Trial& actual, double share) {
  const HostTensor& wanted = part.in(expected.outcomes);
  const HostTensor& got = part.in(actual.outcomes);
  part.error = haveOneType(wanted, got)
                   ? normOf(got.size(), [&](int64_t i) { return gap(wanted, got, i); })
                   : NAN;
  if (!wanted.isFloat()) return;
  const HostTensor* before = part.before(expected.data);
  double size = normOf(wanted.size(), [&](int64_t i) { return finiteOrZero(wanted.real(i)); });
  double change = before == nullptr ? size : normOf(wanted.size(), [&](int64_t i) {
    return finiteOrZero(gap(wanted, *before, i));
  });
  part.leeway = share * change + 2 * epsilonOf(wanted.elementType()) * size;
}

std::vector<Part> partsOf(ArrayRef<RankOutcome> outcomes) {
  std::vector<Part> parts;
  for (auto [rank, outcome] : llvm::enumerate(outcomes)) {
    for (size_t result : llvm::seq(outcome.results.size())) parts.push_back({rank, result, ""});
    for (const std::string& name : llvm::make_first_range(outcome.state))
      parts.push_back({rank, 0, name});
  }
  return parts;
}

bool haveOneForm(const RankOutcome& a, const RankOutcome& b) {
  return a.fault == b.fault && a.results.size() == b.results.size() &&
         llvm::all_of(a.state, [&](const auto& state) { return b.state.contains(state.first); });
}

/// Whole numbers stay, since they may be labels. The ranks' parameters stay equal.
std::vector<RankData> shaken(const Trial& trial, double epsilon, int seed) {
  std::vector<RankData> data = trial.data;
  for (RankData& rank : data) {
    std::mt19937 engine(seed);
    auto shake = [&](HostTensor& tensor) {
      for (int64_t i : llvm::seq(tensor.isFloat() ? tensor.size() : 0)) {
        double x = tensor.real(i);
        double factor = engine() % 2 == 0 ? 1 + epsilon : 1 - epsilon;
        if (x != std::trunc(x)) tensor.setReal(i, x * factor);
      }
    };
    for (train::StateOp state : trial.module.get().getOps<train::StateOp>()) {
      if (state.getKind() == train::StateKind::Parameter)
        shake(rank.state.find(state.getSymName())->second);
    }
    llvm::for_each(rank.inputs, shake);
  }
  return data;
}

LogicalResult measureNoise(const Trial& trial, ArrayRef<RankData> data, Observer observer,
                           MutableArrayRef<Part> parts) {
  FailureOr<std::vector<RankOutcome>> outcomes = interpret(trial.module.get(), data, observer);
  if (failed(outcomes)) return failure();
  for (Part& part : parts) {
    const HostTensor& moved = part.in(*outcomes);
    const HostTensor& still = part.in(trial.outcomes);
    const HostTensor* movedBefore = part.before(data);
    const HostTensor* stillBefore = part.before(trial.data);
    part.noise = std::max(part.noise, normOf(still.size(), [&](int64_t i) {
                            double shake =
                                stillBefore != nullptr ? gap(*movedBefore, *stillBefore, i) : 0;
                            return finiteOrZero(gap(moved, still, i) - shake);
                          }));
  }
  return success();
}

std::string describe(const Part& part, const Trial& expected, const Trial& actual) {
  std::string text = llvm::formatv(
      "rank {0}, {1}: {2}", part.rank,
      part.state.empty() ? "result " + std::to_string(part.result) : "state " + part.state,
      findDifference(part.in(expected.outcomes), part.in(actual.outcomes), Tolerance::exact())
          .value_or(""));
  if (!std::isfinite(part.error)) return text;
  return llvm::formatv("{0}; it is off by {1:e1} in norm, and may be by {2:e1}", text, part.error,
                       part.allowed());
}

}  // namespace

FailureOr<std::optional<std::string>> findDrift(const Trial& expected, const Trial& actual,
                                                ModuleOp narrowest, Observer observer) {
  if (!std::ranges::equal(expected.outcomes, actual.outcomes, haveOneForm)) {
    return findDifference(expected.outcomes, actual.outcomes);
  }
  double share = *Tolerance::ofNarrowestType(narrowest).share;
  std::vector<Part> parts = partsOf(expected.outcomes);
  for (Part& part : parts) measure(part, expected, actual, share);
  for (int seed = 0;; ++seed) {
    std::erase_if(parts, [](const Part& part) { return part.isNear(); });
    if (parts.empty()) return std::optional<std::string>();
    if (seed == kShakes) return std::optional(describe(parts.front(), expected, actual));
    for (const Trial* trial : {&expected, &actual}) {
      std::vector<RankData> data = shaken(*trial, largestEpsilonIn(narrowest), seed);
      if (failed(measureNoise(*trial, data, observer, parts))) return failure();
    }
  }
}

}  // namespace stepc
