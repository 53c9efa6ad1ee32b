// What passes between the ranks: collectives and messages.

#ifndef STEPC_INTERPRETER_NETWORK_H_
#define STEPC_INTERPRETER_NETWORK_H_

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "interpreter/mesh.h"

namespace stepc::interpreter {

/// One rank's part in a collective or a message.
struct Exchange {
  enum class Kind : uint8_t { Allreduce, ReduceScatter, AllGather, Send, Receive };

  mlir::Operation* op;
  Kind kind;
  llvm::StringRef axis;
  train::Reduction reduction = train::Reduction::Sum;
  /// The other end of a message, by its position along the axis.
  int64_t peer = 0;

  std::vector<HostTensor> given = {};
  /// These have their shapes from the start, and their elements once the transfer is complete.
  std::vector<HostTensor> taken = {};
  bool isComplete = false;
};

/// A rank's collectives complete in the order that it starts them, each once it is the first for
/// its whole group. A message completes at both ends once both have started; those from one rank to
/// another pair up in order.
class Network {
 public:
  explicit Network(const Mesh& mesh) : mesh_(mesh), collectives_(mesh.rankCount()) {}

  /// Completes all that then can be. Fails with an error where two ranks' parts do not fit.
  llvm::LogicalResult start(int64_t rank, const std::shared_ptr<Exchange>& transfer);

  /// Fails with an error if a message was sent and never received.
  llvm::LogicalResult checkAllReceived() const;

 private:
  using Queue = std::deque<std::shared_ptr<Exchange>>;
  struct Link {
    Queue sends;
    Queue receives;
  };

  static llvm::LogicalResult deliver(Link& link);
  llvm::LogicalResult completeCollectives(int64_t rank);

  const Mesh& mesh_;
  /// By rank.
  std::vector<Queue> collectives_;
  /// By sender and receiver.
  std::map<std::pair<int64_t, int64_t>, Link> links_;
};

}  // namespace stepc::interpreter

#endif  // STEPC_INTERPRETER_NETWORK_H_
