// Notes when each command of a rank's steps ran.

#ifndef STEPC_RUNTIME_PROFILE_RECORDER_H_
#define STEPC_RUNTIME_PROFILE_RECORDER_H_

#include <chrono>
#include <deque>

#include "runtime/artifact/artifact_generated.h"
#include "runtime/profile/profile.h"

namespace stepc {

class Recorder {
 public:
  /// Seconds since this was made.
  double now() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

  /// Whether to begin no further step, so that a long run cannot fill the memory.
  bool isFull() const { return marks_.size() >= kMaxMarks; }

  void stepBegan(double time) { marks_.push_back({nullptr, {}, time}); }
  /// A command is taken to begin when the one before it ends.
  void commandEnded(const artifact::CommandT& command, const artifact::Task& task, double time) {
    marks_.push_back({&command, task, time});
  }

  /// `artifact` is the one that holds the commands.
  Profile::Timeline timeline(const artifact::ArtifactT& artifact) const;

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr size_t kMaxMarks = 100'000;

  struct Mark {
    const artifact::CommandT* command;
    artifact::Task task;
    double time;
  };

  Clock::time_point start_ = Clock::now();
  std::deque<Mark> marks_;
};

}  // namespace stepc

#endif  // STEPC_RUNTIME_PROFILE_RECORDER_H_
