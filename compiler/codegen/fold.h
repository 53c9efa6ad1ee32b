// The steps of a fold, for any target: start, add each value, merge, finish.

#ifndef STEPC_COMPILER_CODEGEN_FOLD_H_
#define STEPC_COMPILER_CODEGEN_FOLD_H_

#include <cstdint>

#include "compiler/codegen/builder.h"
#include "dialects/train/kernel_ops.h"

namespace stepc::codegen {

/// Partial results of a fold, one in each lane.
class Accumulator {
 public:
  /// Each lane will take in about `terms` values. If they are many, f32 is summed in f64.
  Accumulator(train::FoldOp fold, int64_t terms);

  mlir::Type elementType() const { return elementType_; }

  mlir::Value start(Builder& builder, int64_t lanes) const;
  /// `next` may have fewer lanes than `partial`.
  mlir::Value add(Builder& builder, mlir::Value partial, mlir::Value next) const;
  /// Combines a power of two of lanes into a scalar, as a tree.
  mlir::Value mergeLanes(Builder& builder, mlir::Value partial) const;
  /// The fold's value in each lane.
  mlir::Value finish(Builder& builder, mlir::Value partial) const;

 private:
  train::Reduction reduction_;
  mlir::Type resultType_;
  mlir::Type elementType_;
};

}  // namespace stepc::codegen

#endif  // STEPC_COMPILER_CODEGEN_FOLD_H_
