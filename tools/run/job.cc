#include "tools/run/job.h"

#include <signal.h>
#include <unistd.h>
#include <xxhash.h>

#include <atomic>
#include <cerrno>
#include <string_view>
#include <tuple>
#include <vector>

#include "absl/strings/numbers.h"
#include "runtime/collectives/mpi_communicator.h"
#include "runtime/support/environment.h"
#include "runtime/support/status.h"

namespace stepc::run {
namespace {

using namespace std::chrono_literals;

std::atomic<bool> interrupted = false;

/// `timeout` and some launchers deliver one signal twice, which must not cost the training.
void onInterrupt(int number) {
  using Clock = std::chrono::steady_clock;
  static std::atomic<Clock::time_point> first = Clock::time_point::max();
  if (!interrupted.exchange(true)) {
    first = Clock::now();
    constexpr std::string_view kNote =
        "\nstepc-run: stopping after this step; press Ctrl-C again to quit without saving\n";
    int before = errno;
    if (number == SIGINT && isatty(STDERR_FILENO)) {
      std::ignore = write(STDERR_FILENO, kNote.data(), kNote.size());
    }
    errno = before;
  } else if (number == SIGINT && Clock::now() - 1s >= first.load()) {
    signal(SIGINT, SIG_DFL);
    raise(SIGINT);
  }
}

/// What a launcher says, so that a single rank need not load MPI to ask.
int launchedRanks() {
  for (const char* variable : {"PMI_SIZE", "OMPI_COMM_WORLD_SIZE"}) {
    if (int ranks = 0; absl::SimpleAtoi(environmentVariable(variable), &ranks)) return ranks;
  }
  return 1;
}

absl::Status checkWorld(int needed, int launched) {
  if (needed == launched) return absl::OkStatus();
  return failedPrecondition("the step was compiled for ", needed, needed == 1 ? " rank" : " ranks",
                            ", but the job has ", launched, "; start it with `mpiexec -n ", needed,
                            " stepc-run ...`, or compile it with `--ranks ", launched, "`");
}

}  // namespace

absl::StatusOr<Job> Job::join(int ranks, Seconds timeout) {
  Job job;
  job.timeout_ = timeout;
  int launched = launchedRanks();
  if (ranks > 1 || launched > 1) {
    STEPC_ASSIGN_OR_RETURN(job.communicator_, createMpiCommunicator(timeout.count()));
    launched = job.communicator_->worldSize();
  }
  STEPC_RETURN_IF_ERROR(job.settle(checkWorld(ranks, launched)));
  return job;
}

absl::Status Job::settle(const absl::Status& own, Seconds timeout) {
  if (!communicator_) return own;
  auto hash = static_cast<int64_t>(XXH3_64bits(own.message().data(), own.message().size()));
  absl::StatusOr<std::vector<int64_t>> all =
      communicator_->maximum({{!own.ok(), rank() == 0 ? hash : INT64_MIN}}, timeout);
  if (!all.ok()) {
    STEPC_RETURN_IF_ERROR(own);
    return withContext(all.status(), "the allreduce that hears from the other ranks failed");
  }
  bool anyFailed = all->front(), sameAsFirst = hash == all->back();
  if (!anyFailed) return absl::OkStatus();
  if (own.ok() || (rank() > 0 && sameAsFirst)) return absl::CancelledError();
  return rank() == 0 ? own : withContext(own, "rank ", rank());
}

void Job::catchInterrupts() {
  struct sigaction action{};
  sigaction(SIGHUP, nullptr, &action);
  bool isUnderNohup = action.sa_handler == SIG_IGN;
  action = {};
  action.sa_handler = onInterrupt;
  action.sa_flags = SA_RESTART;
  for (int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
  if (!isUnderNohup) sigaction(SIGHUP, &action, nullptr);
  // Ctrl-C also ends the `tee` that the progress goes to.
  signal(SIGPIPE, SIG_IGN);
  lastVote_ = std::chrono::steady_clock::now();
}

absl::StatusOr<bool> Job::shouldStop() {
  if (!communicator_) return interrupted.load();
  if (++stepsSinceVote_ < stepsBetweenVotes_) return false;

  // A vote after every step would slow very short ones, so each vote also sets when the next is.
  auto now = std::chrono::steady_clock::now();
  std::chrono::nanoseconds stepTime = (now - lastVote_) / stepsSinceVote_;
  absl::StatusOr<std::vector<int64_t>> all =
      communicator_->maximum({{interrupted.load(), stepTime.count()}}, timeout_);
  if (!all.ok()) return withContext(all.status(), "the allreduce that ends the step failed");
  stepsBetweenVotes_ = 50ms / std::chrono::nanoseconds(all->back() + 1);
  stepsSinceVote_ = 0;
  lastVote_ = now;
  return all->front() != 0;
}

}  // namespace stepc::run
