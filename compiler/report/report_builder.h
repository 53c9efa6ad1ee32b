// Collects what is known about a step before it runs.

#ifndef STEPC_COMPILER_REPORT_REPORT_BUILDER_H_
#define STEPC_COMPILER_REPORT_REPORT_BUILDER_H_

#include <string>

#include "compiler/report/cast_count.h"
#include "compiler/report/op_census.h"
#include "dialects/exec/ops.h"
#include "llvm/Support/JSON.h"
#include "passes/cost/link_profile.h"
#include "runtime/artifact/artifact_generated.h"

namespace stepc {

class ReportBuilder {
 public:
  /// Takes the module as it was read.
  explicit ReportBuilder(mlir::ModuleOp module);

  /// Call it after each pass.
  void notePass(llvm::StringRef name);
  void noteRemark(const std::string& message) { remarks_.push_back(llvm::json::fixUTF8(message)); }

  /// The JSON object that docs/tools.md describes. A loop may have fewer than `microBatches`, once
  /// the last is peeled, or more, if it came written. `commands` has the op of each of the
  /// artifact's.
  std::string finish(llvm::ArrayRef<exec::ProgramOp> stages,
                     llvm::ArrayRef<mlir::Operation*> commands, const artifact::ArtifactT& artifact,
                     const LinkProfile& link, llvm::StringRef schedule, int64_t microBatches);

 private:
  mlir::ModuleOp module_;
  OpCensus census_;
  CastCounts casts_;
  bool isDifferentiated_ = false;
  llvm::DenseSet<mlir::Attribute> scalingStates_;
  llvm::json::Array passes_;
  llvm::json::Array remarks_;
};

}  // namespace stepc

#endif  // STEPC_COMPILER_REPORT_REPORT_BUILDER_H_
