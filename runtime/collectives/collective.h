// A collective or a message, with the addresses of its data.

#ifndef STEPC_RUNTIME_COLLECTIVES_COLLECTIVE_H_
#define STEPC_RUNTIME_COLLECTIVES_COLLECTIVE_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "runtime/artifact/artifact_generated.h"
#include "runtime/artifact/communication.h"

namespace stepc {

/// A tensor and this rank's piece of it, as artifact::Part defines them.
struct Part {
  std::byte* whole;
  std::byte* piece;
  int64_t count;
  int64_t elementBytes;

  /// What the piece of `member` holds of the whole.
  std::span<std::byte> shareOf(int member, int members) const;
  /// The two ends of `piece`, on the rank that is `member`.
  std::span<std::byte> data(int member, int members) const;
  std::span<std::byte> padding(int member, int members) const;
};

struct Collective {
  enum class Kind {
    kAllreduce,
    /// From the group's first rank.
    kBroadcast,
    kSend,
    kReceive,
    /// These two have `parts`, and leave their padding alone. The others have `buffer`.
    kReduceScatter,
    kAllGather,
  };

  Kind kind = Kind::kAllreduce;
  artifact::ElementType type = artifact::ElementType::F32;
  artifact::Reduction reduction = artifact::Reduction::Sum;
  void* buffer = nullptr;
  /// Of the buffer, or of all the parts' wholes.
  int64_t count = 0;
  /// The member of the group at a message's other end.
  int peer = 0;
  /// None is empty. They last until the collective is done.
  std::span<const Part> parts = {};

  bool isMessage() const { return kind == Kind::kSend || kind == Kind::kReceive; }
  std::span<std::byte> bytes() const;
};

using Resolver = absl::FunctionRef<std::byte*(const artifact::Address&)>;

/// The result's parts are kept in `parts`.
Collective collectiveFor(const artifact::Communication& communication, Resolver resolve,
                         std::vector<Part>& parts);

}  // namespace stepc

#endif  // STEPC_RUNTIME_COLLECTIVES_COLLECTIVE_H_
