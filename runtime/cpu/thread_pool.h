// The one pool of threads that kernels, products and copies share.

#ifndef STEPC_RUNTIME_CPU_THREAD_POOL_H_
#define STEPC_RUNTIME_CPU_THREAD_POOL_H_

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <thread>
#include <vector>

#include "absl/functional/function_ref.h"

namespace stepc::cpu {

/// Fork and join, with the caller taking part. Idle workers spin for a moment and then sleep.
///
/// The caller takes over whatever no worker has begun, so a worker that is asleep, has lost its
/// core or did not survive a fork delays nobody. Likewise, a caller that finds the pool in use
/// does all its parts itself.
class ThreadPool {
 public:
  using PartFunction = absl::FunctionRef<void(int part, int thread)>;

  /// The process's pool of that size, which lasts while someone holds it.
  static std::shared_ptr<ThreadPool> shared(int threads);

  explicit ThreadPool(int threads);
  ~ThreadPool();

  /// Counts the caller.
  int size() const { return static_cast<int>(slots_.size()); }

  /// Into how many parts to cut `items` that would take one thread `nanoseconds`.
  int partsFor(int64_t items, int64_t nanoseconds) const;

  /// Calls `body` once for each part in [0, parts), and returns when all have returned.
  /// `thread` is below `size()`, and differs between the calls that run at the same time.
  void runWithThread(int parts, PartFunction body);

  template <typename Body>
  void run(int parts, const Body& body) {
    runWithThread(parts, [&](int part, int) { body(part); });
  }

  /// Calls `body(begin, end)` on `parts` ranges of nearly equal size that cover [0, items).
  template <typename Body>
  void forRanges(int64_t items, int parts, const Body& body) {
    if (parts == 1) return body(int64_t{0}, items);
    runWithThread(parts, [items, parts, &body](int part, int) {
      body(items * part / parts, items * (part + 1) / parts);
    });
  }

 private:
  /// The parts [next, end) that are left of those dealt to a thread. Dealing the same way each time
  /// keeps a tensor's rows in the cache of the core that made them.
  struct alignas(uint64_t) Parts {
    int32_t next;
    int32_t end;
    bool empty() const { return next == end; }
  };
  /// A fork costs as many trips between cores as a worker needs cache lines, so it needs one.
  struct alignas(128) Slot {
    std::atomic<Parts> parts = Parts{0, 0};
    /// A futex.
    std::atomic<uint32_t> asleep = 0;
    // These may be read by whoever has claimed one of the parts.
    unsigned floatingPointMode = 0;
    std::optional<PartFunction> body;
  };

  void work(int thread);
  /// False when the pool is stopping.
  bool awaitParts(Slot& slot);
  /// Runs the parts that are left in `owner`'s slot on `thread`, and returns how many it ran.
  unsigned drain(int owner, int thread);
  static void deal(Slot& slot, Parts parts, PartFunction body);
  static void wake(Slot& slot);

  std::vector<Slot> slots_;
  std::vector<std::thread> workers_;
  pid_t process_;
  std::atomic<bool> stopping_ = false;

  alignas(128) std::atomic<bool> inUse_ = false;
  /// The parts that have ever been left to workers, and that they have finished. Both wrap around.
  unsigned leftToWorkers_ = 0;
  alignas(128) std::atomic<unsigned> finishedByWorkers_ = 0;
};

}  // namespace stepc::cpu

#endif  // STEPC_RUNTIME_CPU_THREAD_POOL_H_
