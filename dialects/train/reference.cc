#include "dialects/train/reference.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>
#include <utility>

#include "dialects/train/verification.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

namespace stepc::train {

using namespace mlir;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

Tensors single(HostTensor tensor) {
  Tensors tensors;
  tensors.push_back(std::move(tensor));
  return tensors;
}

HostTensor zerosLike(Value value) { return {shapeOf(value), getElementTypeOrSelf(value)}; }

HostTensor broadcastTo(const HostTensor& tensor, ArrayRef<int64_t> shape) {
  if (tensor.shape() == shape) return tensor;
  return tensor.read(Layout::dense(tensor.shape()).broadcastTo(shape));
}

Tensors broadcastTogether(Operands operands) {
  Shape shape;
  for (const HostTensor& operand : operands) shape = *broadcastShapes(shape, operand.shape());
  Tensors tensors;
  for (const HostTensor& operand : operands) tensors.push_back(broadcastTo(operand, shape));
  return tensors;
}

std::vector<double> readLine(const HostTensor& tensor, const Lines& lines, int64_t line) {
  std::vector<double> values(lines.extent);
  for (int64_t i : llvm::seq(lines.extent)) values[i] = tensor.real(lines.at(line, i));
  return values;
}

Tensors mapUnary(Operands operands, function_ref<double(double)> onReal,
                 function_ref<uint64_t(uint64_t)> onInteger) {
  HostTensor result = operands[0];
  bool isFloat = result.isFloat();
  if (isFloat ? !onReal : !onInteger) return {};
  for (int64_t i : llvm::seq(result.size())) {
    if (isFloat) {
      result.setReal(i, onReal(result.real(i)));
    } else {
      result.setInteger(i, onInteger(result.integer(i)));
    }
  }
  return single(std::move(result));
}

Tensors mapBinary(Operands operands, function_ref<double(double, double)> onReals,
                  function_ref<uint64_t(uint64_t, uint64_t)> onIntegers) {
  Tensors tensors = broadcastTogether(operands);
  HostTensor& result = tensors[0];
  const HostTensor& rhs = tensors[1];
  bool isFloat = result.isFloat();
  if (isFloat ? !onReals : !onIntegers) return {};
  for (int64_t i : llvm::seq(result.size())) {
    if (isFloat) {
      result.setReal(i, onReals(result.real(i), rhs.real(i)));
    } else {
      result.setInteger(i, onIntegers(result.integer(i), rhs.integer(i)));
    }
  }
  return single(std::move(result));
}

double combineReals(Reduction reduction, double lhs, double rhs) {
  if (reduction == Reduction::Product) return lhs * rhs;
  if (reduction == Reduction::Sum || std::isnan(lhs) || std::isnan(rhs)) return lhs + rhs;
  return reduction == Reduction::Max ? std::max(lhs, rhs) : std::min(lhs, rhs);
}

uint64_t combineIntegers(Reduction reduction, uint64_t lhs, uint64_t rhs) {
  if (reduction == Reduction::Product) return lhs * rhs;
  if (reduction == Reduction::Sum) return lhs + rhs;
  return reduction == Reduction::Max ? std::max<int64_t>(lhs, rhs) : std::min<int64_t>(lhs, rhs);
}

HostTensor identityOf(Reduction reduction, Type elementType) {
  // An infinity saturates to an integer type's limit.
  double value = reduction == Reduction::Product ? 1 : 0;
  if (reduction == Reduction::Min) value = kInfinity;
  if (reduction == Reduction::Max && !elementType.isInteger(1)) value = -kInfinity;
  HostTensor identity({}, elementType);
  identity.setReal(0, value);
  return identity;
}

HostTensor reduceElements(Reduction reduction, const HostTensor& input, ArrayRef<int64_t> axes) {
  Shape order;
  for (int64_t axis : llvm::seq(std::ssize(input.shape()))) {
    if (!llvm::is_contained(axes, axis)) order.push_back(axis);
  }
  llvm::append_range(order, axes);
  HostTensor rows = input.read(Layout::dense(input.shape()).permuted(order));
  int64_t length = elementCount(rows.shape().take_back(axes.size()));

  HostTensor identity = identityOf(reduction, input.elementType());
  HostTensor result(withUnitAxes(input.shape(), axes), input.elementType());
  for (int64_t row : llvm::seq(result.size())) {
    auto positions = llvm::seq(row * length, (row + 1) * length);
    if (input.isFloat()) {
      double total = identity.real(0);
      for (int64_t i : positions) total = combineReals(reduction, total, rows.real(i));
      result.setReal(row, total);
    } else {
      uint64_t total = identity.integer(0);
      for (int64_t i : positions) total = combineIntegers(reduction, total, rows.integer(i));
      result.setInteger(row, total);
    }
  }
  return result;
}

void logSoftmax(MutableArrayRef<double> values) {
  double largest = -kInfinity;
  for (double value : values) largest = combineReals(Reduction::Max, largest, value);
  double sum = 0;
  for (double value : values) sum += std::exp(value - largest);
  double logSum = std::log(sum);
  for (double& value : values) value = value - largest - logSum;
}

template <typename Number>
std::vector<Number> multiplyMatrices(const HostTensor& lhs, const HostTensor& rhs) {
  auto at = [](const HostTensor& tensor, int64_t i) -> Number {
    if constexpr (std::is_floating_point_v<Number>) return tensor.real(i);
    return tensor.integer(i);
  };
  int64_t rows = elementCount(lhs.shape().drop_back());
  int64_t height = lhs.shape().drop_back().back();
  int64_t depth = lhs.shape().back();
  int64_t width = rhs.shape().back();
  std::vector<Number> right(rhs.size());
  for (int64_t i : llvm::seq(rhs.size())) right[i] = at(rhs, i);
  std::vector<Number> sums(rows * width);
  for (int64_t row : llvm::seq(rows)) {
    Number* target = sums.data() + row * width;
    for (int64_t k : llvm::seq(depth)) {
      Number factor = at(lhs, row * depth + k);
      const Number* source = right.data() + (row / height * depth + k) * width;
      for (int64_t column = 0; column < width; ++column) target[column] += factor * source[column];
    }
  }
  return sums;
}

template std::vector<double> multiplyMatrices(const HostTensor&, const HostTensor&);
template std::vector<uint64_t> multiplyMatrices(const HostTensor&, const HostTensor&);

std::optional<HostTensor> splatValue(Attribute constant) {
  if (auto splat = dyn_cast_if_present<SplatElementsAttr>(constant)) {
    constant = splat.getSplatValue<Attribute>();
  }
  if (!isa_and_present<FloatAttr, IntegerAttr>(constant)) return std::nullopt;
  auto type = RankedTensorType::get({}, llvm::cast<TypedAttr>(constant).getType());
  return HostTensor::fromElements(DenseElementsAttr::get(type, constant));
}

TypedAttr splatAttr(Type type, const HostTensor& value) {
  auto element = llvm::cast<TypedAttr>(value.toElements().getSplatValue<Attribute>());
  auto tensor = dyn_cast<ShapedType>(type);
  if (!tensor) return element;
  ArrayRef<Attribute> elements(element);
  return DenseElementsAttr::get(tensor, elements.take_front(tensor.getNumElements()));
}

}  // namespace stepc::train
