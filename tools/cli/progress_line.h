// Shows how far long work has come.

#ifndef STEPC_TOOLS_CLI_PROGRESS_LINE_H_
#define STEPC_TOOLS_CLI_PROGRESS_LINE_H_

#include <mutex>
#include <stop_token>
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
  void keepDrawing(const std::stop_token& stop);
  void erase();

  std::string activity_;
  std::mutex mutex_;
  Progress progress_;
  bool isDrawn_ = false;
  std::jthread painter_;
};

}  // namespace stepc::cli

#endif  // STEPC_TOOLS_CLI_PROGRESS_LINE_H_
