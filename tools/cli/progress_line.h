// Shows how far long work has come.

#ifndef STEPC_TOOLS_CLI_PROGRESS_LINE_H_
#define STEPC_TOOLS_CLI_PROGRESS_LINE_H_

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

#include "compiler/session.h"

namespace stepc::cli {

/// One line on standard error, which is redrawn and at last erased. Nothing is shown unless that is
/// a terminal, nor for work that is soon over.
class ProgressLine {
 public:
  explicit ProgressLine(std::string activity);
  ~ProgressLine();

  /// These two must not outlive it. The second prints each diagnostic in the line's place.
  ProgressHandler progress();
  DiagnosticHandler diagnostics();

  /// Erases the line, so that `print` starts on an empty one.
  void interrupt(llvm::function_ref<void()> print);

 private:
  void keepDrawing();
  void erase();

  std::string activity_;
  std::mutex mutex_;
  Progress progress_;
  bool isDrawn_ = false;
  // A std::jthread's stop token would need a newer C++ library than an installed stepc may.
  bool isOver_ = false;
  std::condition_variable over_;
  std::thread painter_;
};

}  // namespace stepc::cli

#endif  // STEPC_TOOLS_CLI_PROGRESS_LINE_H_
