#include "runtime/cpu/thread_pool.h"

#include <immintrin.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <mutex>
#include <system_error>
#include <utility>

#include "absl/base/no_destructor.h"
#include "absl/debugging/leak_check.h"

namespace stepc::cpu {
namespace {

/// Less work than this is not worth sending to another core.
constexpr int64_t kNanosecondsPerThread = 2'000;
/// Longer work is cut finer, so that the others can make up for a thread that falls behind.
constexpr int64_t kNanosecondsPerPart = 50'000;
constexpr int64_t kMaxPartsPerThread = 8;

/// Longer than the gaps within a step, and short beside what the host does between steps.
constexpr auto kSpinTime = std::chrono::microseconds(300);

/// How many slots a worker looks into; looking into all would not scale.
constexpr int kSlotsPerWorker = 4;

/// Spins for a few microseconds, then offers the core to others. Returns whether `ready` holds.
template <typename Predicate>
bool spinBriefly(const Predicate& ready) {
  for (int i = 0; i < 256; ++i) {
    if (ready()) return true;
    _mm_pause();
  }
  std::this_thread::yield();
  return false;
}

unsigned floatingPointMode() { return _mm_getcsr() & ~_MM_EXCEPT_MASK; }

struct Registry {
  std::mutex mutex;
  std::map<int, std::weak_ptr<ThreadPool>> pools;
};

Registry& registry() {
  static absl::NoDestructor<Registry> instance;
  // The child of a fork has none of the workers, so it starts pools of its own.
  [[maybe_unused]] static int registered =
      pthread_atfork([] { instance->mutex.lock(); }, [] { instance->mutex.unlock(); },
                     [] {
                       instance->pools.clear();
                       instance->mutex.unlock();
                     });
  return *instance;
}

}  // namespace

std::shared_ptr<ThreadPool> ThreadPool::shared(int threads) {
  std::lock_guard lock(registry().mutex);
  std::weak_ptr<ThreadPool>& entry = registry().pools[threads];
  std::shared_ptr<ThreadPool> pool = entry.lock();
  if (!pool) entry = pool = std::make_shared<ThreadPool>(threads);
  return pool;
}

ThreadPool::ThreadPool(int threads) : slots_(threads), process_(getpid()) {
  workers_.reserve(threads - 1);
  try {
    for (int thread = 1; thread < threads; ++thread) {
      workers_.emplace_back([this, thread] { work(thread); });
      pthread_setname_np(workers_.back().native_handle(), "stepc-worker");
    }
  } catch (const std::system_error&) {
    // The system allows no more threads. Their parts fall to the others.
  }
}

ThreadPool::~ThreadPool() {
  if (getpid() != process_) {
    // The workers are in the parent, and can be neither joined nor detached.
    absl::IgnoreLeak(new std::vector(std::move(workers_)));
    return;
  }
  stopping_ = true;
  for (Slot& slot : slots_) wake(slot);
  for (std::thread& worker : workers_) worker.join();
}

int ThreadPool::partsFor(int64_t items, int64_t nanoseconds) const {
  int64_t threads = std::min<int64_t>(size(), nanoseconds / kNanosecondsPerThread);
  if (threads <= 1 || items <= 1) return 1;
  int64_t each =
      std::min({nanoseconds / threads / kNanosecondsPerPart, items / threads, kMaxPartsPerThread});
  return static_cast<int>(std::min(items, threads * std::max<int64_t>(each, 1)));
}

void ThreadPool::runWithThread(int parts, PartFunction body) {
  int threads = std::min(parts, size());
  if (threads <= 1 || inUse_.exchange(true, std::memory_order_acquire)) {
    for (int part = 0; part < parts; ++part) body(part, 0);
    return;
  }
  auto firstOf = [&](int64_t thread) { return static_cast<int32_t>(parts * thread / threads); };
  for (int thread = threads - 1; thread > 0; --thread) {
    deal(slots_[thread], {firstOf(thread), firstOf(thread + 1)}, body);
  }
  if (firstOf(1) > 1) deal(slots_[0], {1, firstOf(1)}, body);
  body(0, 0);
  leftToWorkers_ += parts - 1;
  for (int owner = 0; owner < threads; ++owner) leftToWorkers_ -= drain(owner, 0);
  auto finished = [&] {
    return finishedByWorkers_.load(std::memory_order_acquire) == leftToWorkers_;
  };
  while (!spinBriefly(finished)) {
  }
  inUse_.store(false, std::memory_order_release);
}

void ThreadPool::deal(Slot& slot, Parts parts, PartFunction body) {
  slot.body.emplace(body);
  slot.floatingPointMode = floatingPointMode();
  slot.parts = parts;
  wake(slot);
}

void ThreadPool::work(int thread) {
  while (awaitParts(slots_[thread])) {
    for (int i = 0; i < std::min(size(), kSlotsPerWorker); ++i) {
      if (unsigned count = drain((thread + i) % size(), thread)) {
        finishedByWorkers_.fetch_add(count, std::memory_order_release);
      }
    }
  }
}

bool ThreadPool::awaitParts(Slot& slot) {
  auto ready = [&] { return !slot.parts.load().empty() || stopping_; };
  auto deadline = std::chrono::steady_clock::now() + kSpinTime;
  while (!spinBriefly(ready)) {
    if (std::chrono::steady_clock::now() < deadline) continue;
    slot.asleep = 1;
    if (!ready()) syscall(SYS_futex, &slot.asleep, FUTEX_WAIT_PRIVATE, 1, nullptr);
    slot.asleep = 0;
    // Even if the caller has taken the parts back by now, more are likely to follow.
    deadline = std::chrono::steady_clock::now() + kSpinTime;
  }
  return !stopping_;
}

unsigned ThreadPool::drain(int owner, int thread) {
  Slot& slot = slots_[owner];
  unsigned count = 0;
  for (Parts parts = slot.parts; !parts.empty();) {
    // Others take from the end, so that the owner goes on with what it has prefetched.
    Parts rest = parts;
    int part = owner == thread ? rest.next++ : --rest.end;
    if (!slot.parts.compare_exchange_weak(parts, rest)) continue;
    // Rounding and the flushing of subnormals must not depend on who runs a part.
    if (floatingPointMode() != slot.floatingPointMode) _mm_setcsr(slot.floatingPointMode);
    (*slot.body)(part, thread);
    ++count;
    parts = rest;
  }
  return count;
}

void ThreadPool::wake(Slot& slot) {
  if (slot.asleep && slot.asleep.exchange(0)) {
    syscall(SYS_futex, &slot.asleep, FUTEX_WAKE_PRIVATE, 1);
  }
}

}  // namespace stepc::cpu
