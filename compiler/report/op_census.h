// Which ops a module has, for telling what a pass did to it.

#ifndef STEPC_COMPILER_REPORT_OP_CENSUS_H_
#define STEPC_COMPILER_REPORT_OP_CENSUS_H_

#include <cstdint>

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/Hashing.h"
#include "llvm/Support/JSON.h"
#include "mlir/IR/BuiltinOps.h"

namespace stepc {

class OpCensus {
 public:
  explicit OpCensus(mlir::ModuleOp module);

  /// The keys `ops`, `added`, `removed` and `changed` of a pass in the report.
  llvm::json::Object changesSince(const OpCensus& before) const;

 private:
  llvm::json::Object surplusOver(const OpCensus& other) const;

  int64_t total_ = 0;
  llvm::DenseMap<mlir::OperationName, int64_t> counts_;
  /// Of the ops' order, attributes and types. No op's address is in it, so whether two are equal
  /// is the same in every run.
  llvm::hash_code form_{0};
};

}  // namespace stepc

#endif  // STEPC_COMPILER_REPORT_OP_CENSUS_H_
