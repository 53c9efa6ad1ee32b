#include "runtime/collectives/mpi_messages.h"

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>

#include "runtime/support/status.h"

namespace stepc {

absl::StatusOr<bool> MpiMessages::poll() {
  while (Transfer* transfer = next()) STEPC_RETURN_IF_ERROR(postSegment(*transfer));
  STEPC_ASSIGN_OR_RETURN(std::span<const int> finished,
                         session_.test(requests_, finished_.data(), statuses_.data()));
  for (int place : finished) endSegment(*std::exchange(owners_[place], nullptr));
  return !finished.empty();
}

absl::Status MpiMessages::postSegment(Transfer& transfer) {
  // MPI counts with an int.
  constexpr size_t kLargestSegment = size_t{1} << 30;
  std::span<std::byte> left = transfer.collective.bytes().subspan(transfer.offset);
  std::span<std::byte> segment = left.first(std::min(left.size(), kLargestSegment));
  transfer.offset += segment.size();
  beginSegment(/*isLast=*/segment.size() == left.size());

  size_t place = std::ranges::find(owners_, nullptr) - owners_.begin();
  if (place == owners_.size()) {
    owners_.emplace_back();
    requests_.push_back(MPI_REQUEST_NULL);
    finished_.emplace_back();
    statuses_.emplace_back();
  }
  owners_[place] = &transfer;
  return transfer.collective.kind == Collective::Kind::kSend
             ? session_.send(segment, transfer.peerRank, kTag, requests_[place])
             : session_.receive(segment, transfer.peerRank, kTag, requests_[place]);
}

}  // namespace stepc
