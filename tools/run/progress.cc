#include "tools/run/progress.h"

#include <unistd.h>

#include <cstdio>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace stepc::run {
namespace {

using namespace std::chrono_literals;

std::string speed(int64_t steps, std::chrono::duration<double> time) {
  double seconds = time.count() / static_cast<double>(steps);
  return absl::StrFormat("%.3f ms/step, %.1f steps/s", 1e3 * seconds, 1 / seconds);
}

}  // namespace

Progress::Progress(int64_t steps) : steps_(steps), onTerminal_(isatty(STDOUT_FILENO)) {}

void Progress::stepDone(std::optional<double> loss) {
  if (++done_ == 1) firstLoss_ = loss;
  lastLoss_ = loss;
  Clock::time_point now = Clock::now();
  if (!isDue(now)) return;
  std::string line = absl::StrFormat("step %*d/%d", absl::StrCat(steps_).size(), done_, steps_);
  if (loss) absl::StrAppendFormat(&line, "  loss %#.6g", *loss);
  absl::StrAppend(&line, "  ", speed(done_ - shownStep_, now - shownAt_));
  absl::PrintF("%s%s%s", onTerminal_ ? "\r" : "", line, onTerminal_ ? "\x1b[K" : "\n");
  std::fflush(stdout);
  lineOpen_ = onTerminal_;
  shownAt_ = now;
  shownStep_ = done_;
}

bool Progress::isDue(Clock::time_point now) const {
  if (done_ == 1 || done_ == steps_) return true;
  if (onTerminal_) return now - shownAt_ >= 100ms;
  return now - shownAt_ >= 10s || done_ % ((steps_ - 1) / 10 + 1) == 0;
}

void Progress::summarize() {
  endLine();
  if (done_ == 0) return;
  std::chrono::duration<double> time = Clock::now() - start_;
  absl::PrintF("%s %d step%s in %.2f s (%s)", done_ < steps_ ? "interrupted after" : "ran", done_,
               done_ == 1 ? "" : "s", time.count(), speed(done_, time));
  if (firstLoss_ && lastLoss_) absl::PrintF("; loss %#.6g -> %#.6g", *firstLoss_, *lastLoss_);
  std::puts("");
  std::fflush(stdout);
}

void Progress::endLine() {
  if (std::exchange(lineOpen_, false)) std::puts("");
}

}  // namespace stepc::run
