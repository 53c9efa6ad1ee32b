#include "interpreter/comparison.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "llvm/ADT/Sequence.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

namespace stepc {

using namespace mlir;

namespace {

using Difference = std::optional<std::string>;

/// A tensor that is zero but for rounding is judged against this.
constexpr double kSmallestScale = 0.1;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

double shareOf(Type element) {
  // Finite differences, not rounding, set the limit for f64.
  if (element.isF64()) return 1e-6;
  if (element.isF32()) return 1e-4;
  if (element.isF16()) return 1e-2;
  return element.isBF16() ? 5e-2 : 0;
}

double scaleOf(const HostTensor& tensor) {
  double scale = kSmallestScale;
  for (int64_t i : llvm::seq(tensor.size())) {
    if (std::isfinite(tensor.real(i))) scale = std::max(scale, std::abs(tensor.real(i)));
  }
  return scale;
}

/// It is 0 only if the bits are equal and not a NaN.
double distance(const HostTensor& expected, const HostTensor& actual, int64_t i) {
  if (!expected.isFloat()) return expected.integer(i) == actual.integer(i) ? 0 : kInfinity;
  double a = expected.real(i);
  double b = actual.real(i);
  if (std::isnan(a) || std::isnan(b)) return kInfinity;
  if (a != b) return std::abs(a - b);
  return std::signbit(a) == std::signbit(b) ? 0 : std::numeric_limits<double>::denorm_min();
}

Shape coordinatesOf(int64_t position, ArrayRef<int64_t> shape) {
  Shape coordinates(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; position /= shape[axis]) {
    coordinates[axis] = position % shape[axis];
  }
  return coordinates;
}

std::string formatReal(double value, int digits) {
  if (std::isnan(value)) return "nan";
  std::string text;
  llvm::raw_string_ostream(text) << llvm::format("%.*g", digits, value);
  return text;
}

/// With enough digits to tell any two apart.
std::string formatExactly(const HostTensor& tensor, int64_t position) {
  if (!tensor.isFloat()) return formatElement(tensor, position);
  return formatReal(tensor.real(position), tensor.elementType().isF64() ? 17 : 9);
}

Difference compareTensors(const HostTensor& expected, const HostTensor& actual,
                          Tolerance tolerance) {
  Type expectedType = RankedTensorType::get(expected.shape(), expected.elementType());
  Type actualType = RankedTensorType::get(actual.shape(), actual.elementType());
  if (expectedType != actualType) {
    return llvm::formatv("expected {0}, got {1}", expectedType, actualType).str();
  }
  double allowed = tolerance.share.value_or(shareOf(expected.elementType())) * scaleOf(expected);
  int64_t wrong = 0;
  int64_t worst = 0;
  for (int64_t i : llvm::seq(expected.size())) {
    double error = distance(expected, actual, i);
    if (error <= allowed) continue;
    if (wrong++ == 0 || error > distance(expected, actual, worst)) worst = i;
  }
  if (wrong == 0) return std::nullopt;
  Shape coordinates = coordinatesOf(worst, expected.shape());
  return llvm::formatv("at [{0}] expected {1}, got {2} ({3} of {4} elements differ)",
                       llvm::iterator_range(coordinates), formatExactly(expected, worst),
                       formatExactly(actual, worst), wrong, expected.size())
      .str();
}

Difference compareRanks(const RankOutcome& expected, const RankOutcome& actual,
                        function_ref<Difference(const HostTensor&, const HostTensor&)> compare) {
  if (expected.fault != actual.fault) {
    return llvm::formatv("fault: expected {0}, got {1}", expected.fault.value_or("none"),
                         actual.fault.value_or("none"))
        .str();
  }
  if (expected.results.size() != actual.results.size()) {
    return llvm::formatv("results: expected {0}, got {1}", expected.results.size(),
                         actual.results.size())
        .str();
  }
  for (auto [index, result] : llvm::enumerate(expected.results)) {
    if (Difference found = compare(result, actual.results[index])) {
      return "result " + std::to_string(index) + ": " + *found;
    }
  }
  for (const auto& [name, state] : expected.state) {
    auto other = actual.state.find(name);
    Difference found =
        other == actual.state.end() ? "it is missing" : compare(state, other->second);
    if (found) return "state " + name + ": " + *found;
  }
  return std::nullopt;
}

}  // namespace

Tolerance Tolerance::ofNarrowestType(ModuleOp module) {
  double share = 0;
  module.walk([&](Operation* op) {
    for (Type type : op->getResultTypes()) {
      share = std::max(share, shareOf(getElementTypeOrSelf(type)));
    }
  });
  return {share};
}

Difference findDifference(ArrayRef<RankOutcome> expected, ArrayRef<RankOutcome> actual,
                          Tolerance tolerance) {
  if (expected.size() != actual.size()) {
    return llvm::formatv("expected {0} ranks, got {1}", expected.size(), actual.size()).str();
  }
  auto compare = [&](const HostTensor& a, const HostTensor& b) {
    return compareTensors(a, b, tolerance);
  };
  for (auto [rank, outcome] : llvm::enumerate(expected)) {
    if (Difference found = compareRanks(outcome, actual[rank], compare)) {
      return "rank " + std::to_string(rank) + ", " + *found;
    }
  }
  return std::nullopt;
}

Difference findDifference(const HostTensor& expected, const HostTensor& actual,
                          Tolerance tolerance) {
  return compareTensors(expected, actual, tolerance);
}

Difference findDifferentBits(const RankOutcome& expected, const RankOutcome& actual) {
  return compareRanks(expected, actual, [](const HostTensor& a, const HostTensor& b) -> Difference {
    if (a.shape() == b.shape() && a.elementType() == b.elementType() &&
        (a.size() == 0 || a.toBytes() == b.toBytes())) {
      return std::nullopt;
    }
    return compareTensors(a, b, Tolerance::exact());
  });
}

std::string formatElement(const HostTensor& tensor, int64_t position) {
  // Adding zero drops the sign of a zero.
  return tensor.isFloat() ? formatReal(tensor.real(position) + 0.0, 7)
                          : std::to_string(tensor.integer(position));
}

}  // namespace stepc
