#include "runtime/collectives/collective.h"

#include "runtime/artifact/mesh.h"
#include "runtime/artifact/tensors.h"

namespace stepc {
namespace {

Collective::Kind kindOf(artifact::Action action) {
  switch (action) {
    case artifact::Action::Send:
      return Collective::Kind::kSend;
    case artifact::Action::Receive:
      return Collective::Kind::kReceive;
    case artifact::Action::ReduceScatter:
      return Collective::Kind::kReduceScatter;
    case artifact::Action::AllGather:
      return Collective::Kind::kAllGather;
    default:
      return Collective::Kind::kAllreduce;
  }
}

std::span<std::byte> elements(std::byte* data, int64_t begin, int64_t count, int64_t width) {
  return {data + begin * width, static_cast<size_t>(count * width)};
}

}  // namespace

std::span<std::byte> Part::shareOf(int member, int members) const {
  artifact::Piece share = artifact::pieceOf(count, members, member);
  return elements(whole, share.begin, share.count, elementBytes);
}

std::span<std::byte> Part::data(int member, int members) const {
  return {piece, shareOf(member, members).size()};
}

std::span<std::byte> Part::padding(int member, int members) const {
  artifact::Piece share = artifact::pieceOf(count, members, member);
  return elements(piece, share.count, share.size - share.count, elementBytes);
}

std::span<std::byte> Collective::bytes() const {
  return elements(static_cast<std::byte*>(buffer), 0, count, artifact::elementBytes(type));
}

Collective collectiveFor(const artifact::Communication& communication, Resolver resolve,
                         std::vector<Part>& parts) {
  parts.clear();
  for (const artifact::Part& part : communication.parts) {
    if (part.count() == 0) continue;
    parts.push_back({resolve(part.whole()), resolve(part.piece()), part.count(),
                     artifact::elementBytes(communication.type)});
  }
  return {.kind = kindOf(communication.kind),
          .type = communication.type,
          .reduction = communication.reduction,
          .buffer = communication.buffer ? resolve(*communication.buffer) : nullptr,
          .count = communication.count,
          .peer = communication.peer,
          .parts = parts};
}

}  // namespace stepc
