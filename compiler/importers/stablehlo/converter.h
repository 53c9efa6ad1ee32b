// Follows a StableHLO program op by op, and builds the train ops that compute the same.

#ifndef STEPC_COMPILER_IMPORTERS_STABLEHLO_CONVERTER_H_
#define STEPC_COMPILER_IMPORTERS_STABLEHLO_CONVERTER_H_

#include <cstdint>

#include "compiler/importers/stablehlo/rules.h"
#include "llvm/ADT/DenseMap.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace stepc::stablehlo {

/// A region is converted anew wherever it runs, which inlines calls and unrolls loops. The source
/// is never changed, and must have passed `screen`.
class Converter : mlir::OpBuilder::Listener {
 public:
  /// Builds at the end of `target`.
  Converter(const Rules& rules, mlir::SymbolTable& functions, mlir::Location location,
            mlir::Block& target);
  Converter(const Converter&) = delete;

  mlir::ImplicitLocOpBuilder& builder() { return builder_; }
  mlir::SymbolTable& functions() const { return functions_; }

  /// What a region of one block returns for these arguments.
  mlir::FailureOr<Exprs> run(mlir::Region& region, llvm::ArrayRef<Expr> arguments);
  /// Applies a region on scalars at every point of the arguments, which broadcast against each
  /// other. A result may lack axes that it does not vary along.
  mlir::FailureOr<Exprs> runPointwise(mlir::Region& region, llvm::ArrayRef<Expr> arguments);

 private:
  /// One run of a region.
  struct Frame {
    mlir::Region* region;
    llvm::DenseMap<mlir::Value, mlir::Value> values;
  };

  void notifyOperationInserted(mlir::Operation* op, mlir::OpBuilder::InsertPoint) override;
  mlir::LogicalResult checkEntry(mlir::Region& region, llvm::ArrayRef<Expr> arguments);
  mlir::LogicalResult convert(mlir::Operation* op);
  Exprs applyRule(SourceOp& op);
  mlir::FailureOr<Exprs> operandsOf(mlir::Operation* op);
  bool fits(llvm::ArrayRef<Expr> values, mlir::TypeRange declared) const;

  const Rules& rules_;
  mlir::SymbolTable& functions_;
  mlir::ImplicitLocOpBuilder builder_;
  llvm::SmallVector<Frame> frames_;
  bool isPointwise_ = false;
  /// The ops that have been read or built, and their operands.
  int64_t work_ = 0;
};

/// The file, line and column that a location starts with, or else `fallback`.
mlir::Location positionOf(mlir::Location location, mlir::Location fallback);
/// JAX gives a function no position, but gives one to its return. The function must have a body.
mlir::Location positionOf(mlir::func::FuncOp function);

/// The function that a call or a composite runs, or null.
mlir::func::FuncOp calleeOf(mlir::Operation* op, mlir::SymbolTable& functions);

bool isReturn(mlir::Operation* op);

}  // namespace stepc::stablehlo

#endif  // STEPC_COMPILER_IMPORTERS_STABLEHLO_CONVERTER_H_
