// Shows how training is going.

#ifndef STEPC_TOOLS_RUN_PROGRESS_H_
#define STEPC_TOOLS_RUN_PROGRESS_H_

#include <chrono>
#include <cstdint>
#include <optional>

namespace stepc::run {

/// Writes to standard output: on a terminal, one line that is kept up to date; elsewhere, a line
/// for each tenth of the run and at least one every ten seconds.
class Progress {
 public:
  explicit Progress(int64_t steps);
  /// Ends the line, so that an error starts on its own.
  ~Progress() { endLine(); }

  void stepDone(std::optional<double> loss);
  void summarize();

 private:
  using Clock = std::chrono::steady_clock;

  bool isDue(Clock::time_point now) const;
  void endLine();

  const int64_t steps_;
  const bool onTerminal_;
  const Clock::time_point start_ = Clock::now();
  int64_t done_ = 0;
  std::optional<double> firstLoss_, lastLoss_;
  Clock::time_point shownAt_ = start_;
  int64_t shownStep_ = 0;
  bool lineOpen_ = false;
};

}  // namespace stepc::run

#endif  // STEPC_TOOLS_RUN_PROGRESS_H_
