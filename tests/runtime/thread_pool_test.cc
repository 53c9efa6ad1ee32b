#include "runtime/cpu/thread_pool.h"

#include <immintrin.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <latch>
#include <thread>
#include <vector>

#include "gtest/gtest.h"

namespace stepc::cpu {
namespace {

using namespace std::chrono_literals;

bool runsEachPartOnce(ThreadPool& pool, int rounds) {
  for (int round = 0; round < rounds; ++round) {
    std::vector<int> calls(round % 23);
    pool.run(static_cast<int>(calls.size()), [&](int part) { ++calls[part]; });
    if (std::ranges::count(calls, 1) != std::ssize(calls)) return false;
  }
  return true;
}

/// Returns only if each thread takes a part.
void meetOnAllThreads(ThreadPool& pool, const auto& body) {
  std::latch everyone(pool.size());
  pool.run(pool.size(), [&](int) { everyone.arrive_and_wait(), body(); });
}

TEST(ThreadPool, RunsEachPartOnce) {
  for (int threads : {1, 2, 3, 9}) {
    ThreadPool pool(threads);
    EXPECT_TRUE(runsEachPartOnce(pool, 20'000));
  }
}

TEST(ThreadPool, WakesSleepingWorkers) {
  ThreadPool pool(3);
  std::atomic<int> calls = 0;
  for (int round = 0; round < 100; ++round) {
    std::this_thread::sleep_for(round * 10us);
    meetOnAllThreads(pool, [&] { ++calls; });
  }
  EXPECT_EQ(calls, 300);
}

TEST(ThreadPool, WorkersTakeTheCallersFloatingPointMode) {
  ThreadPool pool(2);
  _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
  meetOnAllThreads(pool, [] { EXPECT_EQ(_MM_GET_FLUSH_ZERO_MODE(), unsigned{_MM_FLUSH_ZERO_ON}); });
  _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_OFF);
}

TEST(ThreadPool, ServesSeveralCallersAtOnce) {
  ThreadPool pool(2);
  std::jthread other([&] { EXPECT_TRUE(runsEachPartOnce(pool, 50'000)); });
  EXPECT_TRUE(runsEachPartOnce(pool, 50'000));
}

TEST(ThreadPool, LeavesSmallWorkOnOneThread) {
  ThreadPool pool(4);
  EXPECT_EQ(pool.partsFor(1000, 1000), 1);
  EXPECT_EQ(pool.partsFor(1, 1'000'000), 1);
  EXPECT_EQ(pool.partsFor(3, 1'000'000), 3);
  EXPECT_GE(pool.partsFor(1000, 1'000'000), 4);
}

TEST(ThreadPool, IsSharedBySize) {
  auto pool = ThreadPool::shared(2);
  EXPECT_EQ(ThreadPool::shared(2), pool);
  EXPECT_NE(ThreadPool::shared(3), pool);
}

TEST(ThreadPool, WorksInTheChildOfAFork) {
  auto pool = ThreadPool::shared(3);
  pid_t child = fork();
  if (child == 0) {
    bool worked = runsEachPartOnce(*pool, 100);
    meetOnAllThreads(*ThreadPool::shared(3), [] {});
    pool.reset();
    _exit(worked ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace stepc::cpu
