#include "runtime/profile/profile.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <limits>
#include <span>

#include "nlohmann/json.hpp"
#include "runtime/support/status.h"

namespace stepc {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Profile::Event, kind, name, source, microBatch, begin, end,
                                   flops, bytes)

namespace {

using Bytes = std::vector<uint8_t>;

/// Every rank's bytes. The maximum is the one collective that all transports have for all ranks.
absl::StatusOr<std::vector<Bytes>> allGather(const Bytes& own, Communicator& communicator,
                                             Seconds timeout) {
  std::vector<int64_t> sizes(communicator.worldSize());
  sizes[communicator.rank()] = std::ssize(own);
  STEPC_ASSIGN_OR_RETURN(sizes, communicator.maximum(sizes, timeout));

  size_t wordsEach = std::ranges::max(sizes) / sizeof(int64_t) + 1;
  std::vector<int64_t> words(wordsEach * sizes.size(), std::numeric_limits<int64_t>::min());
  std::memcpy(&words[wordsEach * communicator.rank()], own.data(), own.size());
  STEPC_ASSIGN_OR_RETURN(words, communicator.maximum(words, timeout));

  std::vector<Bytes> all;
  for (size_t rank = 0; rank < sizes.size(); ++rank) {
    const auto* first = reinterpret_cast<const uint8_t*>(&words[wordsEach * rank]);
    all.emplace_back(first, first + sizes[rank]);
  }
  return all;
}

}  // namespace

absl::StatusOr<Profile> Profile::gather(const Timeline& own, Communicator* communicator,
                                        Seconds timeout) {
  if (!communicator || communicator->worldSize() == 1) return Profile{{own}};
  STEPC_ASSIGN_OR_RETURN(std::vector<Bytes> all,
                         allGather(nlohmann::json::to_cbor(own), *communicator, timeout));
  Profile profile;
  for (const Bytes& bytes : all) profile.ranks.push_back(nlohmann::json::from_cbor(bytes));
  return profile;
}

}  // namespace stepc
