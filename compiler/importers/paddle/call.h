// One of Paddle's ops, as its lowering sees it.

#ifndef STEPC_COMPILER_IMPORTERS_PADDLE_CALL_H_
#define STEPC_COMPILER_IMPORTERS_PADDLE_CALL_H_

#include <cstdint>
#include <optional>
#include <utility>

#include "compiler/importers/paddle/known_values.h"
#include "compiler/importers/paddle/program.h"
#include "dialects/train/formulas.h"

namespace stepc::paddle {

using train::Expr;
using Exprs = llvm::SmallVector<Expr, 1>;
using Integers = llvm::SmallVector<int64_t>;

/// A tensor, a list of them, or with neither an operand that is left out.
struct Operand {
  Exprs tensors;
  bool isList = false;
};

/// The file may hold anything. The operands are as the lowering's signature says, but their shapes
/// and the attributes are the lowering's to check. A getter that cannot answer refuses the op and
/// gives zero, so it is enough to ask `hasFailed` before relying on a value.
class Call {
 public:
  Call(const Op& op, llvm::SmallVector<Operand> operands, mlir::ImplicitLocOpBuilder& builder,
       const KnownValues& known, llvm::function_ref<Expr()> newRandomKey)
      : newRandomKey(newRandomKey),
        op_(op),
        operands_(std::move(operands)),
        builder_(builder),
        known_(known) {}

  /// Checks the operands, with a letter for each. A capital lets one be left out.
  ///
  ///   t  a tensor          f  of floats        i  of integers        b  of booleans
  ///   s  a tensor with the first one's element type
  ///   p  the same, which also broadcasts against all such operands and the first
  ///   l  a list of tensors with one element type
  ///   k  a tensor or list that is known while importing
  bool matches(llvm::StringRef signature);

  /// Reports the first refusal only. Gives no results, for the lowering to return.
  Exprs refuse(const llvm::Twine& reason);
  /// Gives the condition.
  bool require(bool condition, const llvm::Twine& reason);
  bool hasFailed() const { return hasFailed_; }

  mlir::ImplicitLocOpBuilder& builder() const { return builder_; }
  /// The element type of the first result, unless that is a list.
  mlir::Type element() const { return op_.results.front().element; }
  /// How many tensors the first result has, if it is a list.
  int64_t listedResults() const { return op_.results.front().length; }
  llvm::function_ref<Expr()> newRandomKey;

  /// Null if it is left out.
  Expr operator[](size_t operand) const;
  llvm::ArrayRef<Expr> list(size_t operand) const { return operands_[operand].tensors; }
  /// An operand with one element, as a tensor of rank 0. If it is known it becomes a constant.
  Expr scalar(size_t operand, mlir::Type element);

  // Each of these takes the position of a known operand, or the name of an attribute. An attribute
  // that some version of Paddle lacks needs an `otherwise`.
  Integers integers(size_t operand);
  Integers integers(llvm::StringRef attribute);
  int64_t integer(size_t operand);
  int64_t integer(llvm::StringRef attribute, std::optional<int64_t> otherwise = {});
  double number(size_t operand);
  double number(llvm::StringRef attribute, std::optional<double> otherwise = {});
  bool flag(llvm::StringRef attribute, std::optional<bool> otherwise = {});
  llvm::StringRef text(llvm::StringRef attribute);
  /// An attribute that lists the elements of a tensor.
  Expr tensor(llvm::StringRef attribute, llvm::ArrayRef<int64_t> shape, mlir::Type element);

  /// A negative axis counts from the end.
  int64_t axis(int64_t axis, int64_t rank);
  /// Whether a tensor may have this shape.
  bool allows(llvm::ArrayRef<int64_t> shape);
  /// Whether the tensor broadcasts to this shape.
  bool stretches(Expr tensor, llvm::ArrayRef<int64_t> shape);

 private:
  bool matches(size_t operand, char letter, Shape& joint);
  template <typename Attr>
  Attr get(llvm::StringRef attribute, llvm::StringRef expected, bool isOptional = false);

  const Op& op_;
  llvm::SmallVector<Operand> operands_;
  mlir::ImplicitLocOpBuilder& builder_;
  const KnownValues& known_;
  bool hasFailed_ = false;
};

}  // namespace stepc::paddle

#endif  // STEPC_COMPILER_IMPORTERS_PADDLE_CALL_H_
