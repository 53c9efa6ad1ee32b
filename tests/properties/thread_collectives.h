// Host collectives for ranks that are threads of one process.

#ifndef STEPC_TESTS_PROPERTIES_THREAD_COLLECTIVES_H_
#define STEPC_TESTS_PROPERTIES_THREAD_COLLECTIVES_H_

#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

#include "runtime/include/stepc/runtime.h"

namespace stepc::properties {

/// A buffer holds NaN from the start of its collective until the wait, so an early use shows.
class ThreadCollectives {
 public:
  /// The size of each mesh axis.
  explicit ThreadCollectives(std::vector<int64_t> mesh);

  stepc_host_collectives forRank(int32_t rank);

 private:
  struct Started {
    stepc_collective collective;
    size_t number;
  };
  struct Member {
    ThreadCollectives* job;
    int32_t rank;
    /// What it sent to each collective so far.
    std::vector<std::vector<char>> sent;
    std::map<int32_t, Started> byTicket;
  };

  void start(Member& member, const stepc_collective& collective);
  const char* wait(Member& member, int32_t ticket, double seconds);
  std::vector<const Member*> groupOf(int32_t rank, int32_t axis) const;

  std::vector<int64_t> mesh_;
  std::vector<Member> members_;
  std::mutex mutex_;
  std::condition_variable started_;
};

}  // namespace stepc::properties

#endif  // STEPC_TESTS_PROPERTIES_THREAD_COLLECTIVES_H_
