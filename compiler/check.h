// Finds the pass that changes a program's result, or the op that overflows.

#ifndef STEPC_COMPILER_CHECK_H_
#define STEPC_COMPILER_CHECK_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "compiler/checking/check_data.h"
#include "compiler/checking/drift.h"
#include "compiler/checking/overflow.h"
#include "compiler/session.h"

namespace stepc {

/// Follows a session's program from pass to pass.
///
/// A tolerance wide enough for 16-bit rounding would hide a wrong gradient, and so would a step
/// that is skipped for overflow. So such a program is compared with its floats widened to f32.
class Checker {
 public:
  Checker(Session& session, CheckData given, int64_t microBatches)
      : session_(session), given_(std::move(given)), microBatches_(microBatches) {}

  /// Says what it finds of the pass that has just run, or fails if that broke its promise.
  llvm::FailureOr<std::string> judge(llvm::StringRef pass, PipelineStage::Purpose purpose);

 private:
  /// What a pass must do to the result.
  enum class Duty { None, Keep, KeepButForRounding };

  struct Run {
    Trial trial;
    /// Unless loss scaling deals with it.
    std::optional<Overflow> overflow;
  };

  Duty dutyOf(llvm::StringRef pass, PipelineStage::Purpose purpose) const;
  llvm::LogicalResult prepareData(mlir::ModuleOp module, Duty duty);
  /// Interprets the program as it is.
  llvm::FailureOr<Run> run(llvm::StringRef pass, mlir::OwningOpRef<mlir::ModuleOp> module);
  /// The same in f32, if it has 16-bit floats. The two losses must be near.
  llvm::FailureOr<Trial> widen(llvm::StringRef pass, Trial trial);
  llvm::LogicalResult compare(llvm::StringRef pass, const Trial& trial, Duty duty);
  llvm::LogicalResult failToRun(const llvm::Twine& when) const;
  void warnOnce(mlir::Location location, const llvm::Twine& message);

  Session& session_;
  CheckData given_;
  int64_t microBatches_;
  std::vector<RankData> data_;
  /// What later programs must agree with.
  std::optional<Trial> reference_;
  bool referenceUsedAutodiff_ = false;
  std::optional<mlir::OperationFingerPrint> lastSeen_;
  /// What has kept the passes so far from being compared.
  std::optional<Overflow> earlyOverflow_;
  bool seesWholeBatch_ = false;
  bool hasWarned_ = false;
};

using VerdictHandler = llvm::function_ref<void(llvm::StringRef pass, llvm::StringRef verdict)>;

/// Fails at the first pass that should have kept the result and did not, or at the op that makes a
/// result or a state infinite or NaN.
llvm::LogicalResult check(Source source, const PipelineOptions& options, const CheckData& data,
                          VerdictHandler verdicts, const DiagnosticHandler& handler,
                          const ProgressHandler& progress = nullptr);

}  // namespace stepc

#endif  // STEPC_COMPILER_CHECK_H_
