// The values that reference semantics compute with. They are meant to be obvious, not fast.

#ifndef STEPC_DIALECTS_SUPPORT_HOST_TENSOR_H_
#define STEPC_DIALECTS_SUPPORT_HOST_TENSOR_H_

#include <cstdint>
#include <vector>

#include "dialects/support/layout.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Types.h"

namespace stepc {

/// A dense row-major tensor. Floats are held as doubles, and integers and booleans as int64_t; each
/// is rounded or wrapped to the element type as it is set.
class HostTensor {
 public:
  HostTensor() = default;
  /// Filled with zeros.
  HostTensor(llvm::ArrayRef<int64_t> shape, mlir::Type elementType);
  static HostTensor fromElements(mlir::DenseElementsAttr elements);
  mlir::DenseElementsAttr toElements() const;
  /// From and to the bytes that the runtime holds such a tensor in.
  static HostTensor fromBytes(llvm::ArrayRef<int64_t> shape, mlir::Type elementType,
                              llvm::ArrayRef<char> bytes);
  std::vector<char> toBytes() const;

  llvm::ArrayRef<int64_t> shape() const { return shape_; }
  mlir::Type elementType() const { return elementType_; }
  int64_t size() const { return std::ssize(elements_); }
  bool isFloat() const { return llvm::isa<mlir::FloatType>(elementType_); }

  /// An integer is converted.
  double real(int64_t position) const;
  int64_t integer(int64_t position) const;
  /// Each converts to the element type as `train.cast` does, but an integer wraps to a boolean.
  void setReal(int64_t position, double value);
  void setInteger(int64_t position, int64_t value);
  /// Copies one element of a tensor with the same element type.
  void copyElement(int64_t position, const HostTensor& source, int64_t sourcePosition);

  /// The elements at a layout's positions, in its shape.
  HostTensor read(const Layout& layout) const;
  /// The same, but with size 1 along each axis that the layout only repeats on.
  HostTensor readOnce(const Layout& layout) const;
  /// Puts the elements of `values`, in order, at a layout's positions.
  void write(const Layout& layout, const HostTensor& values);

 private:
  union Element {
    double real;
    int64_t integer;
  };

  llvm::APInt bitsAt(int64_t position) const;
  void setBits(int64_t position, const llvm::APInt& bits);

  Shape shape_;
  mlir::Type elementType_;
  std::vector<Element> elements_;
};

}  // namespace stepc

#endif  // STEPC_DIALECTS_SUPPORT_HOST_TENSOR_H_
