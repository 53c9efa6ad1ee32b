#include "runtime/cuda/watchdog.h"

#include <chrono>
#include <utility>

#include "runtime/cuda/polling.h"
#include "runtime/support/status.h"

namespace stepc::cuda {

absl::Status Watchdog::setUp(CudaContext& context, Builtins& builtins) {
  STEPC_ASSIGN_OR_RETURN(tick_, builtins.tick());
  return progress_.allocate(context, 1);
}

void Watchdog::start(Inspection inspect, std::function<void()> end) {
  thread_ = std::thread([this, inspect = std::move(inspect), end = std::move(end)] {
    watch(inspect);
    end();
  });
}

void Watchdog::stop() {
  if (!thread_.joinable()) return;
  {
    std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  stopped_.notify_one();
  thread_.join();
}

absl::Status Watchdog::tick(CUstream stream) const {
  return tick_.launch(stream, 1, 1, {{progress_.addressOf(0)}});
}

void Watchdog::watch(const Inspection& inspect) {
  constexpr std::chrono::milliseconds kPeriod{20};
  uint64_t seen = 0;
  Clock::time_point seenAt = Clock::now();
  std::unique_lock lock(mutex_);
  while (failure_.status().ok() && !stopped_.wait_for(lock, kPeriod, [&] { return stopping_; })) {
    if (uint64_t count = progress_[0]; count != seen) {
      seen = count;
      seenAt = Clock::now();
    } else if (count % 2 == 1) {
      failure_.note(inspect(count / 2, Clock::now() - seenAt)).IgnoreError();
    }
  }
}

}  // namespace stepc::cuda
