// What the ops' reference semantics share.

#ifndef STEPC_DIALECTS_TRAIN_REFERENCE_H_
#define STEPC_DIALECTS_TRAIN_REFERENCE_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "dialects/train/dialect.h"

namespace stepc::train {

using Tensors = std::vector<HostTensor>;
using Operands = llvm::ArrayRef<HostTensor>;

Tensors single(HostTensor tensor);
HostTensor zerosLike(mlir::Value value);
HostTensor broadcastTo(const HostTensor& tensor, llvm::ArrayRef<int64_t> shape);
/// The operands, each broadcast to the shape of them all.
Tensors broadcastTogether(Operands operands);

/// A tensor seen as the lines of elements that run along one axis.
struct Lines {
  Lines(llvm::ArrayRef<int64_t> shape, int64_t axis)
      : outer(elementCount(shape.take_front(axis))),
        extent(shape[axis]),
        inner(elementCount(shape.drop_front(axis + 1))) {}

  int64_t count() const { return outer * inner; }
  /// The row-major position of an element of a line.
  int64_t at(int64_t line, int64_t index) const {
    return (line / inner * extent + index) * inner + line % inner;
  }

  int64_t outer;
  int64_t extent;
  int64_t inner;
};

std::vector<double> readLine(const HostTensor& tensor, const Lines& lines, int64_t line);

/// Apply the function that suits the element type. Integers are unsigned, so that they wrap.
Tensors mapUnary(Operands operands, llvm::function_ref<double(double)> onReal,
                 llvm::function_ref<uint64_t(uint64_t)> onInteger = nullptr);
Tensors mapBinary(Operands operands, llvm::function_ref<double(double, double)> onReals,
                  llvm::function_ref<uint64_t(uint64_t, uint64_t)> onIntegers = nullptr);

double combineReals(Reduction reduction, double lhs, double rhs);
uint64_t combineIntegers(Reduction reduction, uint64_t lhs, uint64_t rhs);
/// What a reduction of no elements gives, with rank 0.
HostTensor identityOf(Reduction reduction, mlir::Type elementType);
/// Keeps the axes, with size 1.
HostTensor reduceElements(Reduction reduction, const HostTensor& input,
                          llvm::ArrayRef<int64_t> axes);

/// Replaces the values by the logarithms of their softmax.
void logSoftmax(llvm::MutableArrayRef<double> values);

/// The elements of `[..., m, k]` times `[..., k, n]`, with equal batch axes, as double or uint64_t.
template <typename Number>
std::vector<Number> multiplyMatrices(const HostTensor& lhs, const HostTensor& rhs);

/// What `train.dropout` gives.
HostTensor dropElements(HostTensor input, int64_t key, double probability);

/// The one value of a splat or scalar constant, with rank 0. The attribute may be null.
std::optional<HostTensor> splatValue(mlir::Attribute constant);
/// The constant of a tensor or scalar type whose elements are all `value`.
mlir::TypedAttr splatAttr(mlir::Type type, const HostTensor& value);

}  // namespace stepc::train

#endif  // STEPC_DIALECTS_TRAIN_REFERENCE_H_
