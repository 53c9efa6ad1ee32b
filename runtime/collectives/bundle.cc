#include "runtime/collectives/bundle.h"

#include <algorithm>
#include <cstdint>

#include "runtime/support/status.h"

namespace stepc {
namespace {

/// Up to here, copying a piece twice costs less than a message of its own.
constexpr size_t kSmallPieceBytes = 64 << 10;

}  // namespace

void Bundle::forEachStretch(bool ofWholes, const auto& visitor) const {
  size_t offset = 0;
  for (const Part& part : small_) {
    const Part& joined = parts_.back();
    if (ofWholes) {
      for (int member = 0; member < members_; ++member) {
        visitor(part.shareOf(member, members_), joined.shareOf(member, members_).data() + offset);
      }
    } else {
      visitor(part.data(self_, members_), joined.piece + offset);
    }
    offset += part.shareOf(0, members_).size();
  }
}

absl::Status Bundle::pack(const Collective& collective, int self, int members) {
  gathers_ = collective.kind == Collective::Kind::kAllGather;
  self_ = self;
  members_ = members;
  small_.clear();
  parts_.clear();
  size_t pieceBytes = 0;
  for (const Part& part : collective.parts) {
    size_t bytes = part.shareOf(0, members).size();
    bool isSmall = bytes <= kSmallPieceBytes;
    (isSmall ? small_ : parts_).push_back(part);
    if (isSmall) pieceBytes += bytes;
  }
  if (small_.empty()) return absl::OkStatus();

  size_t wholeBytes = members * pieceBytes;
  if (memory_.size() < wholeBytes + pieceBytes) {
    STEPC_ASSIGN_OR_RETURN(memory_, Memory::allocate(wholeBytes + pieceBytes));
  }
  int64_t width = small_.front().elementBytes;
  parts_.push_back({memory_.data(), memory_.data() + wholeBytes,
                    static_cast<int64_t>(wholeBytes) / width, width});
  // The padding travels too, and is never copied out.
  forEachStretch(/*ofWholes=*/!gathers_, [](std::span<std::byte> original, std::byte* packed) {
    std::ranges::copy(original, packed);
  });
  return absl::OkStatus();
}

void Bundle::unpack() const {
  forEachStretch(/*ofWholes=*/gathers_, [](std::span<std::byte> original, const std::byte* packed) {
    std::copy_n(packed, original.size(), original.data());
  });
}

}  // namespace stepc
