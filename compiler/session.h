// One module on its way through the pipeline, in an MLIR context of its own.

#ifndef STEPC_COMPILER_SESSION_H_
#define STEPC_COMPILER_SESSION_H_

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "llvm/Support/ThreadPool.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "passes/pipeline.h"

namespace stepc {

enum class Severity { Remark, Warning, Error };

/// A message starts with its source position, if it has one, and has a line for each note.
using DiagnosticHandler = std::function<void(Severity, const std::string& message)>;

struct Progress {
  /// A pass's name, or some words.
  std::string phase;
  /// In phases. The total is 0 until it is known.
  int done = 0;
  int total = 0;
};

/// Is called as each phase starts, and again and again during some. False cancels the work.
using ProgressHandler = std::function<bool(const Progress&)>;

struct Source {
  llvm::StringRef text;
  /// What diagnostics call it.
  llvm::StringRef name;
};

class Session {
 public:
  /// A warning or a remark.
  struct Notice {
    Severity severity;
    mlir::Location location;
    std::string message;
  };

  enum class Next { Continue, Stop, Fail };

  enum class Verify {
    EveryPass,
    /// An optimising pass adds nothing that could be refused, and a verified pass always follows.
    AllButOptimisations,
  };

  /// With STEPC_COMPILE_COSTS set, it remarks on the time and memory of each phase as that ends.
  explicit Session(DiagnosticHandler handler, ProgressHandler progress = nullptr);
  ~Session();

  llvm::LogicalResult parse(Source source);
  mlir::ModuleOp module() const { return *module_; }

  /// Runs and verifies one pass after another, and asks after each what to do next.
  llvm::LogicalResult runPipeline(
      const PipelineOptions& options,
      llvm::function_ref<Next(llvm::StringRef name, PipelineStage::Purpose)> after,
      Verify verify = Verify::EveryPass);

  /// Each fails, with an error, if the progress handler cancels.
  llvm::LogicalResult startPhase(llvm::StringRef name);
  llvm::LogicalResult continuePhase();
  bool isCancelled() const { return isCancelled_; }

  /// Sends a diagnostic to the handler.
  void report(Severity severity, llvm::StringRef position, const llvm::Twine& message) const;
  llvm::LogicalResult fail(const llvm::Twine& message) const;
  /// What the passes have said so far.
  const std::vector<Notice>& notices() const { return notices_; }

 private:
  struct Meter {
    std::chrono::steady_clock::time_point phaseStart;
    int64_t bytesAtStart;
  };

  void receive(mlir::Diagnostic& diagnostic);
  void endPhase(llvm::StringRef name);

  DiagnosticHandler handler_;
  ProgressHandler progressHandler_;
  Progress progress_;
  std::chrono::steady_clock::time_point nextProgress_;
  bool isCancelled_ = false;
  std::optional<Meter> meter_;
  llvm::DefaultThreadPool threads_;
  mlir::MLIRContext context_{mlir::MLIRContext::Threading::DISABLED};
  mlir::OwningOpRef<mlir::ModuleOp> module_;
  std::vector<Notice> notices_;
};

}  // namespace stepc

#endif  // STEPC_COMPILER_SESSION_H_
