// Messages between ranks, as files in a temporary folder. Ranks may be threads or processes.

#ifndef STEPC_TESTS_SIMULATOR_NCCL_MAILBOX_H_
#define STEPC_TESTS_SIMULATOR_NCCL_MAILBOX_H_

#include <nccl.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tests/simulator/machine/operation.h"

namespace stepc::simulator::nccl {

struct Message {
  /// What the ranks must agree on, in words.
  std::string subject;
  Contents contents;
};

class Mailbox {
 public:
  /// Messages of one channel between two ranks arrive in order.
  enum Channel { kCollective, kPointToPoint, kReadyToSend, kReadyToReceive, kChannels };

  /// Stands for one message, sent or still to come.
  using Ticket = std::string;

  static ncclUniqueId makeId();

  Mailbox(const ncclUniqueId& id, int rank, int ranks);
  Mailbox(const Mailbox&) = delete;

  /// The last rank to leave removes the folder.
  ~Mailbox();

  Ticket send(Channel channel, int peer, const Message& message);
  bool isDelivered(const Ticket& ticket) const;

  Ticket expect(Channel channel, int peer);
  std::optional<Message> take(const Ticket& ticket);

 private:
  Ticket next(std::vector<uint64_t>& counts, Channel channel, int peer, int from, int to) const;

  std::string folder_;
  int rank_;
  int ranks_;
  /// By channel and peer.
  std::vector<uint64_t> sent_;
  std::vector<uint64_t> expected_;
};

}  // namespace stepc::simulator::nccl

#endif  // STEPC_TESTS_SIMULATOR_NCCL_MAILBOX_H_
