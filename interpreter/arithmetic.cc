#include "interpreter/arithmetic.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "llvm/ADT/Sequence.h"

namespace stepc::interpreter {
namespace {

using train::Reduction;

double combineReals(Reduction reduction, double a, double b) {
  if (reduction == Reduction::Sum) return a + b;
  if (reduction == Reduction::Product) return a * b;
  if (std::isnan(a) || std::isnan(b)) return NAN;
  return reduction == Reduction::Max ? std::max(a, b) : std::min(a, b);
}

int64_t combineIntegers(Reduction reduction, int64_t a, int64_t b) {
  // Unsigned arithmetic wraps around.
  if (reduction == Reduction::Sum) return static_cast<int64_t>(static_cast<uint64_t>(a) + b);
  if (reduction == Reduction::Product) return static_cast<int64_t>(static_cast<uint64_t>(a) * b);
  return reduction == Reduction::Max ? std::max(a, b) : std::min(a, b);
}

std::vector<double> realsOf(const HostTensor& tensor) {
  std::vector<double> reals(tensor.size());
  for (int64_t i : llvm::seq(tensor.size())) reals[i] = tensor.real(i);
  return reals;
}

}  // namespace

void combineElement(Reduction reduction, HostTensor& target, int64_t position,
                    const HostTensor& source, int64_t sourcePosition) {
  if (target.isFloat()) {
    target.setReal(position,
                   combineReals(reduction, target.real(position), source.real(sourcePosition)));
  } else {
    target.setInteger(position, combineIntegers(reduction, target.integer(position),
                                                source.integer(sourcePosition)));
  }
}

HostTensor multiplyMatrices(const HostTensor& lhs, const HostTensor& rhs,
                            llvm::ArrayRef<HostTensor> addends, llvm::ArrayRef<int64_t> shape) {
  int64_t rows = shape.drop_back().back();
  int64_t columns = shape.back();
  int64_t depth = lhs.shape().back();
  std::vector<double> right = realsOf(rhs);
  HostTensor product(shape, lhs.elementType());
  for (int64_t row : llvm::seq(elementCount(shape.drop_back()))) {
    std::vector<double> sums(columns);
    for (int64_t k : llvm::seq(depth)) {
      double factor = lhs.real(row * depth + k);
      int64_t start = (row / rows * depth + k) * columns;
      for (int64_t column = 0; column < columns; ++column) {
        sums[column] += factor * right[start + column];
      }
    }
    for (auto [column, sum] : llvm::enumerate(sums)) {
      int64_t position = row * columns + column;
      for (const HostTensor& addend : addends) sum += addend.real(position % addend.size());
      product.setReal(position, sum);
    }
  }
  return product;
}

void scatterInto(HostTensor& target, train::ScatterMode mode, int64_t axis,
                 const HostTensor& indices, const HostTensor& updates) {
  int64_t extent = target.shape()[axis];
  if (extent == 0) return;
  int64_t inner = elementCount(updates.shape().drop_front(axis + 1));
  for (int64_t i : llvm::seq(updates.size())) {
    int64_t outer = i / inner / updates.shape()[axis];
    int64_t index = std::clamp<int64_t>(indices.integer(i), 0, extent - 1);
    int64_t position = (outer * extent + index) * inner + i % inner;
    if (mode == train::ScatterMode::Add) {
      combineElement(Reduction::Sum, target, position, updates, i);
    } else {
      target.copyElement(position, updates, i);
    }
  }
}

}  // namespace stepc::interpreter
