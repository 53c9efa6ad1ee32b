// Host collectives for ranks that are threads of one process.

#ifndef STEPC_TESTS_PROPERTIES_THREAD_COLLECTIVES_H_
#define STEPC_TESTS_PROPERTIES_THREAD_COLLECTIVES_H_

#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "runtime/include/stepc/runtime.h"

namespace stepc::properties {

/// A buffer that will be written holds NaN from the start until the wait, so an early use shows. A
/// message is read as late as it can be, and a send ends only once its receive has started.
class ThreadCollectives {
 public:
  /// The size of each mesh axis.
  explicit ThreadCollectives(std::vector<int64_t> mesh);

  stepc_host_collectives forRank(int32_t rank);

 private:
  /// An axis, or a message's two ranks and its tag.
  using Channel = std::tuple<int32_t, int32_t, int32_t>;

  struct Started {
    stepc_collective collective;
    /// What it contributes, once that has been read.
    std::optional<std::vector<char>> contents;

    const std::vector<char>& read();
  };
  struct Member {
    ThreadCollectives* job;
    int32_t rank;
    /// All that it has started so far.
    std::map<Channel, std::vector<Started>> started;
    std::map<int32_t, std::pair<Channel, size_t>> byTicket;
  };

  void start(Member& member, const stepc_collective& collective);
  const char* wait(Member& member, int32_t ticket, double seconds);
  /// A sender comes before its receiver.
  std::vector<Member*> partiesOf(int32_t rank, const stepc_collective& collective);

  std::vector<int64_t> mesh_;
  std::vector<Member> members_;
  std::mutex mutex_;
  std::condition_variable started_;
};

}  // namespace stepc::properties

#endif  // STEPC_TESTS_PROPERTIES_THREAD_COLLECTIVES_H_
