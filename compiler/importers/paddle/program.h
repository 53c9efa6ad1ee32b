// A program as Paddle 3 saves it in JSON, before its ops are given a meaning.

#ifndef STEPC_COMPILER_IMPORTERS_PADDLE_PROGRAM_H_
#define STEPC_COMPILER_IMPORTERS_PADDLE_PROGRAM_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "dialects/support/shape.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Location.h"

namespace stepc::paddle {

/// The id of an operand that is left out.
inline constexpr int64_t kAbsent = 0;
/// An extent that Paddle does not know.
inline constexpr int64_t kDynamic = -1;

struct Result {
  int64_t id = kAbsent;
  /// Null unless it is a tensor of elements that stepc has.
  mlir::Type element;
  Shape shape;
  /// Paddle's name of the element type, or of the type if it is no tensor.
  std::string typeName;
  /// How many tensors a list has.
  int64_t length = 0;
  bool stopsGradient = false;

  bool isList() const { return typeName == "vec"; }
};

struct Op {
  mlir::Location location;
  /// Those of `pd_op` are bare, as `matmul` is. The others are like `builtin.split`.
  std::string name;
  llvm::SmallVector<int64_t> operands;
  llvm::SmallVector<Result, 1> results;
  /// Booleans, i64, f64, strings and arrays of those. A parameter has `name` and `trainable`.
  mlir::DictionaryAttr attributes;
};

struct Program {
  mlir::Location location;
  std::vector<Op> ops;
  /// See update.h. Empty in what Paddle saves.
  std::string update;
};

/// Gives nothing after an error to the context's handlers. `name` is what that calls the text.
std::optional<Program> readProgram(llvm::StringRef text, llvm::StringRef name,
                                   mlir::MLIRContext& context);

}  // namespace stepc::paddle

#endif  // STEPC_COMPILER_IMPORTERS_PADDLE_PROGRAM_H_
