// Builds an exec.program while keeping track of where each tensor of the step is.

#ifndef STEPC_PASSES_EXECUTION_PROGRAM_BUILDER_H_
#define STEPC_PASSES_EXECUTION_PROGRAM_BUILDER_H_

#include "dialects/exec/place.h"
#include "llvm/ADT/DenseMap.h"

namespace stepc {

class ProgramBuilder : public mlir::ImplicitLocOpBuilder {
 public:
  explicit ProgramBuilder(exec::ProgramOp program);

  static exec::ViewType viewTypeOf(mlir::Type tensor);

  void bind(mlir::Value tensor, const exec::Place& place) { places_[tensor] = place; }
  void bind(mlir::Value tensor, mlir::Value view) { bind(tensor, exec::placeOf(view)); }

  /// Where the tensor is now, in whatever layout.
  exec::Place placeOf(mlir::Value tensor) const { return places_.at(tensor); }
  /// Where the tensor is in row-major order, which may take a copy.
  exec::Place densePlaceOf(mlir::Value tensor);
  /// Where the elements are that `layout` picks by row-major position, which may take a copy.
  exec::Place placeThrough(const Layout& layout, mlir::Value tensor);

  mlir::Value view(const exec::Place& place) { return exec::buildView(*this, getLoc(), place); }
  /// A new buffer for the tensor, which is bound to it.
  exec::Place allocate(mlir::Value tensor);
  /// A new buffer that holds a copy.
  exec::Place duplicate(const exec::Place& place);
  void copy(const exec::Place& source, const exec::Place& destination);
  /// Copies each source to its destination, as if all were read before any is written.
  void copyAll(llvm::ArrayRef<exec::Place> sources, llvm::ArrayRef<exec::Place> destinations);

  /// The program's one buffer for a state.
  exec::Place state(mlir::FlatSymbolRefAttr name, mlir::Type tensor);

 private:
  exec::ProgramOp program_;
  llvm::DenseMap<mlir::Value, exec::Place> places_;
  llvm::DenseMap<mlir::Attribute, mlir::Value> states_;
};

}  // namespace stepc

#endif  // STEPC_PASSES_EXECUTION_PROGRAM_BUILDER_H_
